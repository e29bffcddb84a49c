package databases_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const awkward = `it's \' "; DROP TABLE t; -- :n ? $1`

var params = map[string]contracts.Param{
	"text": {Type: contracts.Of(contracts.String), Text: awkward}, "empty": {Type: contracts.Of(contracts.String)},
	"n": {Type: contracts.Of(contracts.Int), Text: "2"}, "yes": {Type: contracts.Of(contracts.Boolean), Text: "true"},
	"run_date": {Type: contracts.Of(contracts.Date), Text: "2024-02-29"}, "exact": {Type: contracts.DecimalOf(22, 2), Text: "12345678901234567890.12"},
}

func TestParametersAreValues(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		err := f.Exec(t.Context(), "CREATE TABLE t (id int, s text, d date); -- a; b\n"+
			"INSERT INTO t VALUES (1, :text, :run_date), (:n, ':text;', NULL), (3, :empty, NULL);", params, "Europe/Berlin")
		if err != nil {
			t.Fatal(err)
		}
		reading := request(t, contracts.Read{SplitBy: "id", Query: "SELECT id, s, d, :exact AS e FROM t WHERE :yes AND (s = :text OR id >= :n) ORDER BY id LIMIT :n"})
		reading.Params = params
		f.read(t, reading).want(t, "1|"+awkward+"|2024-02-29|12345678901234567890.12", "2|:text;|∅|12345678901234567890.12")
		reading.Read = contracts.Read{Query: "SELECT :run_date AS d, :n AS n, :text AS s, s AS e FROM t WHERE id = 3"}
		f.read(t, reading).want(t, "2024-02-29|2|"+awkward+"|")
	})
}

func TestExecStopsAtTheFirstFailure(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		exec := func(script string) error { return f.Exec(t.Context(), script, params, "") }
		wantError(t, exec("CREATE TABLE t (n int); SELECT :nn"), "unknown parameter :nn")
		wantError(t, exec("CREATE TABLE t (n int); INSERT INTO t VALUES (1);\nINSERT INTO absent VALUES (1); INSERT INTO t VALUES (2)"),
			"statement 3 of 4, at line 2", "absent")
		wantError(t, exec("BEGIN; INSERT INTO t VALUES (3)"), "COMMIT")
		if err := exec(f.either("KILL connection_id()", "SELECT pg_terminate_backend(pg_backend_pid())")); err == nil || retryable.Is(err) {
			t.Errorf("got %v, want a final error", err)
		}
		if err := exec(f.either("CREATE PROCEDURE p(m int) BEGIN SELECT 1; INSERT INTO t VALUES (m); END",
			"CREATE PROCEDURE p(m int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t VALUES (m); END $$") + "; BEGIN; CALL p(:n); COMMIT"); err != nil {
			t.Error(err)
		}
		f.read(t, request(t, contracts.Read{Table: "t"})).want(t, "1", "2")
		if f.system == postgreSQL {
			wantError(t, exec("COPY t FROM stdin"), "use INSERT")
		} else { // the failure follows a result
			wantError(t, exec("CREATE PROCEDURE q(m int) BEGIN SELECT 1; INSERT INTO absent VALUES (m); END; CALL q(:n)"), "absent")
		}
	})
}

func TestAQueryCannotChangeTheDatabase(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		f.run(t, "CREATE TABLE t (n int)"+f.either(" ENGINE = MyISAM", "")+"; INSERT INTO t VALUES (1); CREATE FUNCTION wipe() RETURNS int "+
			f.either("DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END", "LANGUAGE sql AS 'DELETE FROM t RETURNING 1'"))
		for query, want := range map[string]string{
			"DELETE FROM t": "exec step", "SELECT 1; DROP TABLE t": "one statement", "SELECT wipe() AS w": "exec step",
			"WITH gone AS (DELETE FROM t RETURNING n) SELECT * FROM gone": "error", "SELECT n INTO other FROM t": "error",
		} {
			wantError(t, f.failure(t, contracts.Read{Query: query}), want)
		}
		f.read(t, request(t, contracts.Read{Table: "t"})).want(t, "1")
	})
}

func TestMistakesNameTheirCause(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		f.run(t, "CREATE TABLE orders (id int, doc json)")
		wantError(t, f.failure(t, contracts.Read{Table: "ordres"}), `"ordres" does not exist`, "orders")
		wantError(t, f.failure(t, contracts.Read{Table: "a.b.c"}), "SCHEMA.TABLE")
		wantError(t, f.failure(t, contracts.Read{Table: "orders", SplitBy: "idd"}), `no column "idd"`)
		wantError(t, f.failure(t, contracts.Read{Table: "orders", SplitBy: "doc"}), "cannot be cut")
		wantError(t, f.failure(t, contracts.Read{Query: "SELECT id, doc AS id FROM orders"}), "name of its own")
		reading := request(t, contracts.Read{Table: "orders"})
		described := must(f.Describe(t.Context(), reading))
		f.run(t, "ALTER TABLE orders DROP doc, "+f.either("MODIFY id text", "ALTER id TYPE text"))
		for column, want := range map[string]string{"id": "changed from int to string", "doc": "lost its column"} {
			_, err := f.Extract(t.Context(), reading, described, connector.Need{Columns: []string{column}})
			wantError(t, err, want)
		}
	})
}

func TestConnectionErrorsNameTheirCauseAndNoPassword(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		if version, err := f.Ping(t.Context()); err != nil || !strings.HasPrefix(version, f.system+" ") {
			t.Errorf("got %q, %v", version, err)
		}
		password, _ := f.server.URL.User.Password()
		for want, change := range map[string]func(*url.URL){
			"password is wrong": func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), password+"x") },
			"database's name":   func(u *url.URL) { u.Path = "/absent" },
			"nothing listens":   func(u *url.URL) { u.Host = fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0]) },
			"TLS":               func(u *url.URL) { u.RawQuery = f.either("tls=true", "sslmode=verify-full") },
		} {
			_, err := f.at(change).Ping(t.Context())
			wantError(t, err, want)
			if strings.Contains(fmt.Sprint(err), password) || retryable.Is(err) != (want == "nothing listens") {
				t.Errorf("%v holds the password or has the wrong mark", err)
			}
		}
	})
}

func (f fixture) awaitRunning(t *testing.T, word, want string) {
	for deadline := time.Now().Add(time.Minute); must(f.server.Value(t.Context(), f.activity(word, "count(*)", "count(*)"))) != want; {
		time.Sleep(20 * time.Millisecond)
		if time.Now().After(deadline) {
			t.Errorf("the statements that run never came to %s", want)
			return
		}
	}
}

func TestCancellingStopsTheServer(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() { ended <- f.Exec(ctx, "SELECT "+f.either("sleep", "pg_sleep")+"(600) AS dozing", nil, "") }()
		f.awaitRunning(t, "dozing", "1")
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		f.awaitRunning(t, "dozing", "0")
	})
}

type printout struct{ strings.Builder }

func (p *printout) Columns(schema contracts.Schema) error {
	p.WriteString(schema.DDL() + ":")
	return nil
}

func (p *printout) Row(cells []*string) error {
	for _, cell := range cells {
		p.WriteString(" " + *cmp.Or(cell, new("∅")))
	}
	return nil
}

func TestQueryPrintsValues(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		f.run(t, "CREATE TABLE t (n int, d decimal(5,2), at "+f.either("timestamp(3)", "timestamptz")+", b "+f.either("blob", "bytea")+"); "+
			f.either("SET time_zone = '+00:00'", "SET TIME ZONE UTC")+"; INSERT INTO t VALUES (NULL, 1.5, '2024-01-31 10:00:00', 'j')")
		const columns = "n int, d decimal(5,2), at timestamp, b binary:"
		for query, want := range map[string]string{
			"SELECT * FROM t;": columns + " ∅ 1.50 2024-01-31 10:00:00 6A", "SELECT * FROM t WHERE false": columns, "UPDATE t SET n = NULL": ":",
		} {
			var got printout
			if err := f.Query(t.Context(), query, &got); err != nil || got.String() != want {
				t.Errorf("%s gave %q, %v", query, got.String(), err)
			}
		}
	})
}
