package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/millrace-etl/millrace/pkg/duck"
)

const (
	upsertPartitions = 50
	upsertShare      = 1000 // one row in so many is upserted

	// writeUpsertFiles numbers the hiring file's rows, and changes every twentieth of one partition.
	writeUpsertFiles = `CREATE VIEW numbered AS SELECT id, id * %[1]d // %[2]d AS batch, * EXCLUDE (id)
			FROM (SELECT row_number() OVER () - 1 AS id, * FROM read_csv(%[3]s, all_varchar = true));
		COPY numbered TO %[4]s (HEADER);
		COPY (SELECT * REPLACE ('Changed' AS current_status) FROM numbered WHERE batch = 7 AND id %% %[6]d = 0)
			TO %[5]s (HEADER)`

	upsertJob = `name: staff
steps:
  - {name: rows, read: {file: %s}}
  - {name: load, write: {from: rows, connection: warehouse, table: staff, order_by: id, partition_by: batch, %s}}
`
)

// upsert compares a full load with an upsert into one of its partitions.
func (b bench) upsert(ctx context.Context, rows int) error {
	dir := filepath.Join(b.dir, "upsert")
	if _, err := b.layOutHiring(ctx, dir, rows); err != nil {
		return err
	}
	session, err := duck.Open(ctx, duck.Config{Scratch: dir})
	if err != nil {
		return err
	}
	file := func(name string) string { return duck.Literal(filepath.Join(dir, name)) }
	_, err = session.ExecContext(
		ctx,
		fmt.Sprintf(writeUpsertFiles, upsertPartitions, rows, file("hiring.csv"), file("all.csv"), file("changed.csv"),
			upsertShare/upsertPartitions),
	)
	full, changes := filepath.Join(dir, "full.yaml"), filepath.Join(dir, "changes.yaml")
	err = errors.Join(err, session.Close(),
		os.WriteFile(full, fmt.Appendf(nil, upsertJob, "all.csv", "mode: overwrite"), 0o600),
		os.WriteFile(changes, fmt.Appendf(nil, upsertJob, "changed.csv", "mode: upsert, key: id"), 0o600))
	if err != nil {
		return err
	}
	upsert := func(ctx context.Context) (cost, error) {
		spent, err := b.runJob(changes, b.database.Native.String())(ctx)
		if err != nil {
			return spent, err
		}
		got, err := b.database.Query(ctx,
			"SELECT count(), uniqExact(id), uniqExact(_partition_id), countIf(current_status = 'Changed') FROM staff")
		if want := fmt.Sprintf("%[1]d\t%[1]d\t%d\t%d", rows, upsertPartitions, rows/upsertShare); err == nil && got != want {
			return spent, fmt.Errorf("the table's rows, keys, partitions and changed rows number %q, not %q", got, want)
		}
		_, undropped := b.database.Query(ctx, "DROP TABLE staff SYNC")
		return spent, errors.Join(err, undropped)
	}
	costs, err := race(ctx, b.runs,
		contender{"the full load", b.runJob(full, b.database.Native.String())},
		contender{fmt.Sprintf("an upsert of %d rows into one partition", rows/upsertShare), upsert})
	if err != nil {
		return err
	}
	return report(fmt.Sprintf("%d rows in %d partitions, median of %d", rows, upsertPartitions, b.runs), costs)
}
