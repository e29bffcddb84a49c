package interpret_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestStatementsChangeTheRowsOfVersionedTables(t *testing.T) {
	for name, formats := range map[string][]string{"changes": {"delta", "iceberg"}, "time_travel": {"delta"}} {
		for _, format := range formats {
			t.Run(name+"/"+format, func(t *testing.T) {
				t.Parallel()
				newShell(t).play(versionedTranscript(t, name, format))
			})
		}
	}
}

func TestAPreviewSeesTheRowsThatWouldBeChanged(t *testing.T) {
	for table, using := range map[string]string{"t": "USING delta", "warehouse.main.t": ""} {
		s := newShell(t)
		s.params["t"] = table
		create := "CREATE TABLE IF NOT EXISTS ${t} " + using + " AS SELECT id, id AS v FROM range(3);\n"
		const changes = `INSERT INTO ${t} VALUES (3, 3);
			MERGE WITH SCHEMA EVOLUTION INTO ${t} t USING (SELECT id, 'x' AS note FROM range(3, 5)) s ON t.id = s.id
			WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
			UPDATE ${t} SET v = v + 10 WHERE note IS NULL;
			DELETE FROM ${t} WHERE v = 10;
			SELECT id, nvl(v, -1), nvl(note, '-') FROM ${t} ORDER BY id`
		const want = "1 11 -\n2 12 -\n3 3 x\n4 -1 x\n"
		expect(t, s.preview(create+changes), want)
		s.must(create)
		expect(t, s.preview(create+changes), want)
		expect(t, s.must("SELECT sum(v) FROM ${t}"), "3\n")

		s.must("INSERT INTO ${t} SELECT id, id FROM range(3, 20000)")
		expect(t, s.preview("DELETE FROM ${t} WHERE id = 5;\nSELECT count(*) FROM ${t}"), "it needs what an earlier statement would make, which only a run can tell")
	}
}

func TestARetryAfterAConflictReadsAgainAndRepeatsNothing(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE t USING delta PARTITIONED BY (day) AS SELECT id, id AS day, 1 AS v FROM range(2)")
	source := s.script("MERGE INTO t USING range(2) s ON t.day = 1 AND t.id = s.id WHEN MATCHED THEN UPDATE SET v = v * 10")
	// attempt plans the statement in a run, and lets another statement come before its write.
	attempt := func(run string, state []byte, meanwhile string) ([]byte, error) {
		source.Run = run
		session, err := source.Open(state, s.world)
		connectortest.Must(t, err)
		batch, err := session.Next(s.ctx, source.Text())
		connectortest.Must(t, err)
		s.must(meanwhile)
		_, err = s.perform(*batch)
		return session.State(), err
	}
	state, err := attempt("first", nil, "UPDATE t SET v = 2 WHERE day = 1")
	if err == nil || !strings.Contains(err.Error(), "changed") {
		t.Fatalf("a change of the same partition gave %v", err)
	}
	state, err = attempt("second", state, "UPDATE t SET v = 3 WHERE day = 0")
	connectortest.Must(t, err)

	source.Run = "third"
	session, err := source.Open(state, s.world)
	connectortest.Must(t, err)
	session.Finish(nil)
	if batch, err := session.Next(s.ctx, source.Text()); batch != nil || err != nil {
		t.Fatalf("the finished statement gave %v and %v", batch, err)
	}
	expect(t, s.must("SELECT v FROM t ORDER BY id"), "3\n20\n")
}
