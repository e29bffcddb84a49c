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
	want := `^1\t` + at + `\tWRITE\t\{"mode":"Append".*\}\t\{.*"numOutputRows":"2".*\}\n` +
		`delta\tdefault.t\tNULL\tfile:.*/t\t` + at + `\t\["k"\]\t2\t\d+\t\{.*\}\n$`
	if !regexp.MustCompile(want).MatchString(got.Output) {
		t.Errorf("got %q%s", got.Output, got.Failure)
	}
}

func TestIcebergsMetadataTables(t *testing.T) {
	t.Parallel()
	newShell(t).play(`> CREATE TABLE t (n INT) USING iceberg
> SELECT count(*) FROM default.t.snapshots
0
> INSERT INTO t VALUES (1), (2)
> CREATE VIEW operations AS SELECT operation FROM default.t.snapshots
> DELETE FROM t WHERE n = 1
> SELECT operation, summary['total-records'], h.parent_id IS NULL, is_current_ancestor, committed_at = made_current_at, year(committed_at) > 2020 ` +
		`FROM spark_catalog.default.t.history h JOIN default.t.SNAPSHOTS USING (snapshot_id) ORDER BY 1
append	2	true	true	true	true
overwrite	1	false	true	true	true
> SELECT name, type, operation, min_snapshots_to_keep FROM default.t.refs JOIN default.t.snapshots s ON refs.snapshot_id = s.snapshot_id
main	BRANCH	overwrite	NULL
> SELECT count(*) FROM operations
2
> SELECT branch_main.n FROM default.t.branch_main
2
> SELECT * FROM default.t.tag_none
ERROR no snapshot, branch or tag
> SELECT * FROM default.t.files
ERROR there are snapshots, history, refs
> DELETE FROM default.t.branch_main
ERROR REQUIRES_SINGLE_PART_NAMESPACE
> CREATE TEMPORARY VIEW branch AS SELECT * FROM default.t.branch_main
> DELETE FROM branch
ERROR branch
> CREATE TABLE d (n INT) USING delta
> SELECT * FROM default.d.history
ERROR REQUIRES_SINGLE_PART_NAMESPACE`)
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
