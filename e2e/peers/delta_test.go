package peers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestEachSideReadsTheOthersCheckpoints removes the older files of the log, which a reader could otherwise fall back on.
func TestEachSideReadsTheOthersCheckpoints(t *testing.T) {
	t.Parallel()
	u := newUser(t, delta)
	sample := message{Table: u.dir + "/t", File: u.dir + "/sample.parquet", Partitioned: true, IDs: []int{0, 1, 2, 3}}
	ask := func(operation string) {
		t.Helper()
		sample.Operation = operation
		u.ask(t, sample)
	}
	keepOnlyNewest := func() {
		for _, pattern := range []string{"*.json", "*.checkpoint.parquet"} {
			files := must(filepath.Glob(u.dir + "/t/_delta_log/" + pattern))
			for _, file := range files[:len(files)-1] {
				if err := os.Remove(file); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	ask("create sample")
	// The update replaces the files, since delta-rs's own bounds would hide rows from its filters.
	u.run("own.sql", fmt.Sprintf(`UPDATE %s SET id = id;
ALTER TABLE %[1]s SET TBLPROPERTIES ('delta.checkpointInterval' = '1', 'delta.checkpoint.writeStatsAsStruct' = 'true')`, u.table("t")))
	keepOnlyNewest()
	ask("check sample")

	u.ask(t, message{Operation: "delete", Table: sample.Table, Columns: []string{"id"}, Rows: [][]*string{{new("3")}}})
	keepOnlyNewest()
	// The row that has gone had NULL for its partitions, so delta-rs has damaged a column of its tombstone.
	if got := u.run("count.sql", "SELECT count(*) FROM "+u.table("t")); got[0] != "3" {
		t.Fatalf("counted %q", got)
	}
	ask("recode")
	u.run("theirs.sql", "UPDATE "+u.table("t")+" SET id = 11 WHERE "+strings.Join(greatest, " AND "))
	keepOnlyNewest()
	sample.IDs = []int{0, 2, 11}
	ask("check sample")
}

func TestThePeerReadsTheChangeFeedOfOurWrites(t *testing.T) {
	t.Parallel()
	u := newUser(t, delta)
	u.run("changes.sql", fmt.Sprintf(`CREATE TABLE %s USING delta PARTITIONED BY (k) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')
AS SELECT * FROM VALUES (1, 'a', 10), (2, 'a', 20), (3, 'a', 30), (4, 'a', 40) AS s (id, k, v);
MERGE INTO %[1]s t USING (VALUES (1, 'b'), (2, NULL), (5, 'a')) s (id, k) ON t.id = s.id
WHEN MATCHED AND s.k IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET k = s.k WHEN NOT MATCHED THEN INSERT (id, k) VALUES (s.id, s.k);`, u.table("t")))
	u.run("upsert.yaml", `name: upsert
steps:
  - {name: fresh, sql: "SELECT * FROM VALUES (3, 'a', 31), (6, 'b', 60) AS s (id, k, v)"}
  - {name: store, write: {from: fresh, connection: lake, path: t, format: delta, mode: upsert, key: [id]}}
  - {name: reloaded, sql: "SELECT 7 AS id, 'a' AS k, 70 AS v"}
  - {name: replace, write: {from: reloaded, connection: lake, path: t, format: delta, mode: replace_where, where: k = 'a' AND v > 35}}
`)
	reply := u.ask(t, message{Operation: "read", Table: u.dir + "/t", Version: "changes"})
	got := strings.ReplaceAll(strings.Join(lines(reply.Rows, len(reply.Columns)), ", "), "\t", " ")
	want := []string{
		"1 1 a 10 update_preimage", "1 1 b 10 update_postimage", "1 2 a 20 delete", "1 5 a NULL insert",
		"2 3 a 30 update_preimage", "2 3 a 31 update_postimage", "2 6 b 60 insert", "3 4 a 40 delete", "3 7 a 70 insert",
	}
	if !slices.Equal(strings.Split(got, ", "), want) {
		t.Errorf("got %s", got)
	}
}
