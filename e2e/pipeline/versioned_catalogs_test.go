package pipeline_test

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// icebergPeer is one PyIceberg, which also serves a REST catalog.
type icebergPeer struct {
	host   string
	input  io.Writer
	output *bufio.Reader
}

func startIcebergPeer(t *testing.T) icebergPeer {
	command := exec.CommandContext(t.Context(), must(servers.PyIceberg()), "testdata/catalog_peer.py", t.TempDir())
	command.Stderr = os.Stderr
	peer := icebergPeer{input: must(command.StdinPipe()), output: bufio.NewReader(must(command.StdoutPipe()))}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	peer.host = "127.0.0.1:" + strings.TrimSpace(must(peer.output.ReadString('\n')))
	return peer
}

// start has the peer run Python, and returns a function that waits for what it prints.
func (p icebergPeer) start(t *testing.T, code string) (expect func(want string)) {
	must(fmt.Fprintf(p.input, "%s\n", must(json.Marshal(code))))
	return func(want string) {
		t.Helper()
		var printed string
		if err := json.Unmarshal(must(p.output.ReadBytes('\n')), &printed); err != nil || strings.TrimSpace(printed) != want {
			t.Fatalf("PyIceberg printed %s, %v; want %s", printed, err, want)
		}
	}
}

func (u user) script(text, want string) {
	u.Helper()
	u.write("etl.sql", text)
	if got := strings.TrimSpace(u.do("run", "etl.sql")); got != want {
		u.Fatalf("%s\nprinted:\n%s\nwant:\n%s", text, got, want)
	}
}

func TestIcebergCatalogs(t *testing.T) {
	peer := startIcebergPeer(t)
	t.Run("metastore", func(t *testing.T) {
		shareWithPyIceberg(t, peer, metastore().URL, fmt.Sprintf(`type="hive", uri=%q, **{"hive.hive2-compatible": "true", `+
			`"lock-check-min-wait-time": "0.01", "lock-check-max-wait-time": "0.1", "lock-check-retries": "1000"}`, metastore().URL))
	})
	t.Run("REST", func(t *testing.T) {
		shareWithPyIceberg(t, peer, "http://etl:s3cret@"+peer.host+"/api?warehouse=sales",
			fmt.Sprintf(`type="rest", uri="http://%s/api", warehouse="sales", token="token-of-etl"`, peer.host))
	})
	t.Run("REST by settings, with faults", func(t *testing.T) { restWithFaults(t, peer) })
	t.Run("REST keeps secrets", func(t *testing.T) {
		for _, address := range []string{"http://etl:wrong-secret@%s/api?warehouse=sales", "http://%s/api?warehouse=sales&token=wrong-secret"} {
			u := user{T: t, dir: t.TempDir()}.with("MILLRACE_CONNECTION_CATALOG=" + fmt.Sprintf(address, peer.host))
			output, problems, status := u.try("connection", "test", "catalog")
			if said := output + problems; status == 0 || !strings.Contains(said, "401") || strings.Contains(said, "wrong-secret") {
				t.Errorf("status %d: %s", status, said)
			}
		}
	})
}

// shareWithPyIceberg has each side make tables, and change those of the other.
func shareWithPyIceberg(t *testing.T, peer icebergPeer, address, pythonOptions string) {
	database := "shared_" + strings.ToLower(rand.Text())
	u := user{T: t, dir: t.TempDir()}.with("MILLRACE_CONNECTION_CATALOG=" + address)
	use := "USE " + database + ";\n"
	u.script("CREATE DATABASE "+database+" COMMENT 'both';\n"+use+`
		CREATE TABLE ours (id BIGINT NOT NULL, day DATE, gone INT, name STRING) USING iceberg PARTITIONED BY (day) TBLPROPERTIES (a = '1', b = '2');
		INSERT INTO ours VALUES (1, DATE '2024-01-01', 0, 'a');
		ALTER TABLE ours DROP COLUMN gone;
		ALTER TABLE ours UNSET TBLPROPERTIES (a);
		CREATE TABLE made USING iceberg PARTITIONED BY (bucket(4, id)) AS SELECT id FROM range(3);
		ALTER TABLE made RENAME TO renamed;
		CREATE TABLE made USING iceberg AS SELECT 'other' AS word`, "")
	peer.start(t, fmt.Sprintf(`
import datetime
from pyiceberg.exceptions import CommitFailedException
catalog, db = load_catalog("c", %s), %q
rows = lambda name: sorted(tuple(map(str, row.values())) for row in catalog.load_table((db, name)).scan().to_arrow().to_pylist())
ours = catalog.load_table((db, "ours"))
ours.append(pa.Table.from_pylist([{"id": 2, "day": datetime.date(2024, 1, 2), "name": "b"}], ours.schema().as_arrow()))
given = pa.table({"id": [1, 2], "name": ["x", "y"]})
catalog.create_table((db, "Theirs"), given.schema).append(given)
print(rows("ours"), rows("renamed"), rows("made"), "a" in ours.properties, ours.properties["b"])`, pythonOptions, database))(
		"[('1', '2024-01-01', 'a'), ('2', '2024-01-02', 'b')] [('0',), ('1',), ('2',)] [('other',)] False 2")

	u.write("new.csv", "id,name\n2,z\n3,w\n")
	u.write("job.yaml", fmt.Sprintf(`
name: by_name
steps:
  - {name: new, read: {file: new.csv}}
  - {name: upsert, write: {from: new, connection: catalog, table: %s.theirs, mode: upsert, key: [id]}}
  - {name: old, read: {connection: catalog, table: %[1]s.ours}}
  - {name: copy, write: {from: old, connection: catalog, table: %[1]s.copy, format: iceberg, mode: overwrite, partition_by: [day]}}`, database))
	u.run("job.yaml")

	// Both sides append to one table at once.
	expect := peer.start(t, `
for id in range(10, 18):
    while True:
        try:
            catalog.load_table((db, "Theirs")).append(pa.table({"id": [id], "name": ["race"]}))
            break
        except CommitFailedException:
            pass`)
	u.script(use+strings.Repeat("INSERT INTO theirs VALUES (100, 'race');\n", 4)+`
		CREATE OR REPLACE TABLE renamed USING iceberg AS SELECT name FROM copy;
		DROP TABLE made PURGE;
		SHOW TABLES`, "copy\nours\nrenamed\ntheirs")
	expect("")
	peer.start(t, `print([row for row in rows("Theirs") if row[1] != "race"], len(rows("Theirs")), rows("renamed"))`)(
		"[('1', 'x'), ('2', 'z'), ('3', 'w')] 15 [('a',), ('b',)]")
	u.script("DROP DATABASE "+database+" CASCADE; SHOW DATABASES LIKE '"+database+"'", "")
}

// restWithFaults fails each kind of request once after the catalog has carried it out.
func restWithFaults(t *testing.T, peer icebergPeer) {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse("http://" + peer.host)))
	var commits, failures atomic.Int32
	var failed sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind := r.Method + r.URL.Path
		if r.Method == http.MethodPost && strings.HasSuffix(kind, "/tables/t") {
			kind = fmt.Sprint(kind, commits.Add(1))
		}
		if _, again := failed.LoadOrStore(kind, true); again || r.Method == http.MethodGet || strings.HasSuffix(kind, "/tables") {
			proxy.ServeHTTP(w, r)
			return
		}
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		failures.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer server.Close()
	user{T: t, dir: t.TempDir()}.script(`
		SET spark.sql.catalog.prod=org.apache.iceberg.spark.SparkCatalog;
		SET spark.sql.catalog.prod.type=rest;
		SET spark.sql.catalog.prod.uri=`+server.URL+`/api;
		SET spark.sql.catalog.prod.warehouse=sales;
		SET spark.sql.catalog.prod.token=token-of-etl;
		CREATE NAMESPACE prod.faults;
		USE prod.faults;
		CREATE TABLE t AS SELECT 1 AS n;
		INSERT INTO t VALUES (2);
		ALTER TABLE t ADD COLUMN m INT;
		ALTER TABLE t RENAME TO u;
		SELECT * FROM prod.faults.u ORDER BY n;
		DROP TABLE u`, "1\tNULL\n2\tNULL")
	if commits.Load() != 3 || failures.Load() != 6 {
		t.Errorf("%d commits and %d failures", commits.Load(), failures.Load())
	}
}
