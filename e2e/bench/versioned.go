package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

//go:embed versioned.py
var deltaRSProgram string

const (
	versionedRows = 10 * million
	mergedShare   = 1000 // one row in so many is merged
	readGoal      = 1.2
	commits       = 10_000

	mergeOrders = "MERGE INTO %s AS stored USING parquet.`%s` AS changed ON stored.order_id = changed.order_id " +
		"WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
)

var (
	manyOrders = copied("many.parquet", versionedRows, "FROM orders", "FORMAT parquet")
	// A tenth of the changed orders are new.
	spreadChanges = changedOrders("spread.parquet", fmt.Sprintf("order_id %% %d = 0", mergedShare))
	recentChanges = changedOrders("recent.parquet",
		fmt.Sprintf("order_id >= 1000000 + getvariable('rows') - getvariable('rows') // %d", mergedShare))
)

func changedOrders(name, condition string) dataset {
	query := `SELECT * REPLACE ('changed' AS status,
		if(dice(order_id, 21, 10) = 0, order_id + getvariable('rows'), order_id) AS order_id) FROM orders WHERE ` + condition
	return copied(name, versionedRows, query, "FORMAT parquet")
}

// versionedTable is the name in a script of the table that loadOrders makes.
func (t *trial) versionedTable(format contracts.StorageFormat) string {
	return fmt.Sprintf("%s.`%s`", format, t.path("out/lake/"+string(format)))
}

// loadOrders writes the orders into a table in each format, and returns what puts a copy of them back after a reset.
func (t *trial) loadOrders(ctx context.Context, formats ...contracts.StorageFormat) (func() error, error) {
	steps := []string{fileStep("orders", manyOrders.name)}
	for _, format := range formats {
		steps = append(steps, lake.writeStep("orders", string(format), "mode: overwrite", "format: "+string(format)))
	}
	if err := t.reset(ctx); err != nil {
		return nil, err
	}
	if _, err := t.runJob("load", job(steps...))(ctx); err != nil {
		return nil, err
	}
	if err := os.RemoveAll(t.path("loaded")); err != nil {
		return nil, err
	}
	restore := func() error { return os.CopyFS(t.path("out/lake"), os.DirFS(t.path("loaded"))) }
	return restore, os.Rename(t.path("out/lake"), t.path("loaded"))
}

// after makes a run start with some work that is not timed.
func (run runFunc) after(prepare func() error) runFunc {
	return func(ctx context.Context) (cost, error) {
		if err := prepare(); err != nil {
			return cost{}, err
		}
		return run(ctx)
	}
}

func (t *trial) runScript(name, text string) runFunc {
	return func(ctx context.Context) (cost, error) {
		if err := t.write(name+".sql", text); err != nil {
			return cost{}, err
		}
		return t.measure(ctx, t.environment, t.millrace, "run", name+".sql")
	}
}

func (t *trial) sparkAnswerOf(query string) answerFunc {
	return func(ctx context.Context) (string, error) {
		if err := t.write("answer.sql", query); err != nil {
			return "", err
		}
		printed, err := t.command(ctx, t.environment, t.millrace, "run", "answer.sql").Output()
		return strings.TrimSpace(string(printed)), err
	}
}

func (t *trial) deltaRS(arguments ...string) runFunc {
	return func(ctx context.Context) (cost, error) {
		python, err := servers.OptimisedDeltaRS()
		if err != nil {
			return cost{}, err
		}
		return t.measure(ctx, nil, append([]string{python, "-c", deltaRSProgram}, arguments...)...)
	}
}

// merging compares a MERGE of the changes, in each format, with that of delta-rs.
func merging(changes dataset) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		if err := t.link(ctx, manyOrders, changes); err != nil {
			return err
		}
		restore, err := t.loadOrders(ctx, contracts.DeltaTable, contracts.IcebergTable)
		if err != nil {
			return err
		}
		var first string
		checked := func(name string, format contracts.StorageFormat, run runFunc) contender {
			checksum := "SELECT count(*), count_if(status = 'changed'), sum(hash(*)) FROM " + t.versionedTable(format)
			return contender{name: name, run: run.after(restore).agreeing(t.sparkAnswerOf(checksum), &first)}
		}
		byScript := func(format contracts.StorageFormat) runFunc {
			return t.runScript("merge", fmt.Sprintf(mergeOrders, t.versionedTable(format), changes.name))
		}
		upsert := job(fileStep("changed", changes.name),
			lake.writeStep("changed", "delta", "format: delta", "mode: upsert", "key: order_id"))
		contenders := []contender{
			checked("MERGE into Delta", contracts.DeltaTable, byScript(contracts.DeltaTable)),
			checked("MERGE into Iceberg", contracts.IcebergTable, byScript(contracts.IcebergTable)),
			checked("An upsert into Delta", contracts.DeltaTable, t.runJob("job", upsert)),
		}
		ours := len(contenders)
		if t.withPeers {
			peer := t.deltaRS("merge", t.path("out/lake/delta"), changes.name)
			contenders = append(contenders, checked("delta-rs", contracts.DeltaTable, peer))
		}
		costs, err := t.race(ctx, 3, contenders...)
		if err != nil || !t.withPeers {
			return err
		}
		for i := range ours {
			t.record(contenders[i].name+": wall time / delta-rs's", ratio(costs[i].elapsed, costs[ours].elapsed), atMost(1))
		}
		return nil
	}
}

// readingFormats has one query go through every column of the same rows in each format.
func readingFormats(ctx context.Context, t *trial) error {
	formats := []contracts.StorageFormat{contracts.ParquetFiles, contracts.DeltaTable, contracts.IcebergTable}
	if err := t.link(ctx, manyOrders); err != nil {
		return err
	}
	restore, err := t.loadOrders(ctx, formats...)
	if err != nil {
		return err
	}
	const query = `SELECT status, country, count(*) AS orders, max(order_id) AS a, max(customer_id) AS b,
		max(reference) AS c, max(product) AS d, sum(quantity * price) AS e, max(ordered_on) AS f, max(updated_at) AS g,
		max(note) AS h FROM orders GROUP BY status, country`
	var first string
	var contenders []contender
	for _, format := range formats {
		text := job(readStep("orders", "connection: lake, path: "+string(format)), sqlStep("totals", query),
			lake.overwrite("totals"))
		run := t.runJob("job", text).after(restore).agreeing(t.duckDBChecksum(lake, result), &first)
		contenders = append(contenders, contender{name: string(format), run: run})
	}
	costs, err := t.race(ctx, 5, contenders...)
	if err != nil {
		return err
	}
	for i := 1; i < len(formats); i++ {
		t.record(contenders[i].name+": wall time / Parquet's", ratio(costs[i].elapsed, costs[0].elapsed), atMost(readGoal))
	}
	return nil
}

// longLog looks up one row of a Delta table to which each of many commits has added a file.
func longLog(ctx context.Context, t *trial) error {
	count := t.scaled(commits)
	var contenders []contender
	for _, checkpoints := range []string{"with", "without"} {
		folder := t.path(checkpoints)
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		if _, err := t.deltaRS("commits", folder, strconv.Itoa(count), checkpoints)(ctx); err != nil {
			return err
		}
		query := fmt.Sprintf("SELECT assert_true(count(*) = 1) FROM delta.`%s` WHERE id = %d", folder, count/2)
		name := fmt.Sprintf("%d commits, %s a checkpoint", count, checkpoints)
		contenders = append(contenders, contender{name: name, run: t.runScript("open", query)})
	}
	costs, err := t.race(ctx, 5, contenders...)
	for i, spent := range costs {
		t.record(contenders[i].name+": seconds", spent.elapsed.Seconds(), atMost(1))
	}
	return err
}
