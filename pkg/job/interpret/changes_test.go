package interpret_test

import "testing"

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
