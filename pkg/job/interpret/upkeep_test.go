package interpret_test

import (
	"regexp"
	"testing"
)

func TestUpkeepStatements(t *testing.T) {
	for _, format := range []string{"delta", "iceberg"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			newShell(t).play(versionedTranscript(t, "upkeep", format))
		})
	}
}

func TestIcebergsProcedures(t *testing.T) {
	t.Parallel()
	newShell(t).play(versionedTranscript(t, "calls", ""))
}

func TestATableDescribesItsHistoryAndItsDetail(t *testing.T) {
	t.Parallel()
	const at = `\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[.\d]*`
	got := newShell(t).add(`CREATE TABLE t USING delta PARTITIONED BY (k) AS SELECT 1 AS n, 'a' AS k;
		INSERT INTO t VALUES (2, 'b'), (3, 'b'); DESCRIBE HISTORY t LIMIT 1; DESCRIBE DETAIL t;`)
	want := `^1\t` + at + `\tWRITE\t\{.*"numOutputRows":"2".*\}\ndelta\tdefault.t\tNULL\tfile:.*/t\t` + at + `\t\["k"\]\t2\t\d+\t\{.*\}\n$`
	if !regexp.MustCompile(want).MatchString(got.Output) {
		t.Errorf("got %q%s", got.Output, got.Failure)
	}
}

func TestRestoreBringsBackTheRowsOfAVersion(t *testing.T) {
	t.Parallel()
	newShell(t).play(`> CREATE TABLE t USING delta PARTITIONED BY (k) LOCATION '${dir}/t' AS SELECT 1 AS n, 'a' AS k
> CREATE TEMPORARY VIEW v USING delta OPTIONS (path '${dir}/t')
> SET spark.sql.sources.partitionOverwriteMode = dynamic
> INSERT INTO t VALUES (2, 'b')
> SELECT count(*) FROM v
2
> RESTORE TABLE t TO VERSION AS OF 0
> SELECT * FROM v
1	a
> RESTORE t VERSION AS OF 9
ERROR no version 9
> ALTER TABLE t ADD COLUMN m INT
> RESTORE t TO VERSION AS OF 1
ERROR had other columns`)
}
