package main

import (
	"context"
	"fmt"
)

const (
	upsertPartitions = 50
	upsertEvery      = 20 // of one partition's rows, one in so many is upserted

	// numberHiring gives the hiring rows an id and a partition.
	numberHiring = `CREATE VIEW numbered AS SELECT id, id * %d // getvariable('rows') AS batch, * EXCLUDE (id)
		FROM (SELECT row_number() OVER () - 1 AS id, * FROM hiring);`
	changedRows = `SELECT * REPLACE ('Changed' AS current_status) FROM numbered WHERE batch = 0 AND id %% %d = 0`
)

// upsert compares a full load with an upsert into one of its partitions.
func upsert(ctx context.Context, t *trial) error {
	views := hiringView + fmt.Sprintf(numberHiring, upsertPartitions)
	all := copiedFrom(views, "all.csv", hiringRows, "FROM numbered", "FORMAT csv")
	changed := copiedFrom(views, "changed.csv", hiringRows, fmt.Sprintf(changedRows, upsertEvery), "FORMAT csv")
	if err := t.link(ctx, all, changed); err != nil {
		return err
	}
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	run := func(name string, data dataset, keys string) runFunc {
		write := clickHouse.writeStep("staff", result, keys, "order_by: id", "partition_by: batch")
		return t.runJob(name, job(fileStep("staff", data.name), write))
	}
	rows := t.scaled(hiringRows)
	const share = upsertPartitions * upsertEvery
	changes := (rows + share - 1) / share
	counts := t.answerOf(
		"SELECT count(), uniqExact(id), uniqExact(_partition_id), countIf(current_status = 'Changed') FROM " + result)
	want := fmt.Sprintf("%[1]d\t%[1]d\t%d\t%d", rows, upsertPartitions, changes)
	_, err := t.race(ctx, 3,
		contender{
			name: fmt.Sprintf("the full load of %d rows in %d partitions", rows, upsertPartitions),
			run:  run("full", all, "mode: overwrite"),
		},
		contender{
			name:      fmt.Sprintf("an upsert of %d rows into one partition", changes),
			run:       run("changes", changed, "mode: upsert, key: id").giving(counts, want),
			continues: true,
		})
	return err
}
