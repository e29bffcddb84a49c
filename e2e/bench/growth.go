package main

import (
	"context"
	"fmt"
	"strconv"
)

const (
	growthGoal    = 1.2     // the cost may grow this much faster than the size
	defaultMemory = 2 << 30 // a job's `memory` where it names none
)

// growth is one job at two sizes.
type growth struct {
	unit         string
	small, large int
	into         target
	// at returns the job's input and its steps after the read, which is named "input". The last writes the result.
	at func(size int) (dataset, []string)
}

var (
	moreRows = growth{"rows", 500_000, 5 * million, clickHouse, func(size int) (dataset, []string) {
		return ordersAsCSV(fmt.Sprint(size, "-rows.csv"), size), []string{clickHouse.overwrite("input")}
	}}
	moreColumns = growth{"columns", 100, 1000, clickHouse, func(size int) (dataset, []string) {
		data, _ := columnsAsCSV(fmt.Sprint(size, "-columns.csv"), 50_000, size)
		return data, []string{clickHouse.overwrite("input")}
	}}
	moreFiles = growth{"files", 500, 5000, clickHouse, func(size int) (dataset, []string) {
		return ordersInFiles(fmt.Sprint(size, "-files"), size), []string{clickHouse.overwrite("input")}
	}}
	moreSteps = growth{"steps", 19, 190, lake, func(size int) (dataset, []string) {
		var steps []string
		last := "input"
		for i := range size {
			name := fmt.Sprint("step_", i)
			steps = append(steps, sqlStep(name, "SELECT order_id, status, price, note, quantity + 1 AS quantity FROM "+last))
			last = name
		}
		return ordersAsCSV("orders.csv", 200_000), append(steps, lake.overwrite(last))
	}}
)

// moreWrites goes up to the most steps that a job may have.
func moreWrites(into target) growth {
	return growth{"writes", 19, 199, into, func(size int) (dataset, []string) {
		var steps []string
		for i := range size - 1 {
			steps = append(steps, into.writeStep("input", fmt.Sprint("copy_", i), "mode: overwrite"))
		}
		return ordersAsCSV("orders.csv", 1000), append(steps, into.overwrite("input"))
	}}
}

func (g growth) run(ctx context.Context, t *trial) error {
	if err := t.prepare(ctx, g.into); err != nil {
		return err
	}
	var contenders []contender
	for i, size := range []int{g.small, g.large} {
		data, steps := g.at(size)
		if err := t.link(ctx, data); err != nil {
			return err
		}
		name := []string{"small", "large"}[i]
		run := t.runJob(name, job(append([]string{fileStep("input", data.name)}, steps...)...))
		contenders = append(contenders, contender{
			name: fmt.Sprintf("%s: %d %s at scale 1", name, size, g.unit),
			run:  t.writingAll(run, data, g.into),
		})
	}
	costs, err := t.race(ctx, 2, contenders...)
	if err != nil {
		return err
	}
	factor := float64(g.large) / float64(g.small)
	t.record(fmt.Sprintf("processor time, large / small, for %.3g times the %s", factor, g.unit),
		ratio(costs[1].processor(), costs[0].processor()), atMost(growthGoal*factor))
	return nil
}

// writingAll makes a run fail unless the result has as many rows as the data.
func (t *trial) writingAll(run runFunc, data dataset, into target) runFunc {
	return run.giving(t.rowCount(into, result), strconv.Itoa(t.scaled(data.rows)))
}

// wideRows is a load of rows that each hold one long text, on default resources.
type wideRows struct {
	count, bytes int
	into         target
}

func (w wideRows) run(ctx context.Context, t *trial) error {
	// The text is a run of hashes, so that it does not compress to nothing.
	query := fmt.Sprintf(`SELECT i AS id, concat('page ', i, ' ', text) AS body FROM range(getvariable('rows')) AS t(i),
		(SELECT string_agg(md5(n::VARCHAR), '' ORDER BY n) AS text FROM range(%d // 32) AS t(n))`, w.bytes)
	data := copied("wide.csv", w.count, query, "FORMAT csv")
	if err := t.link(ctx, data); err != nil {
		return err
	}
	run := t.runJob("job", job(fileStep("input", data.name), w.into.overwrite("input")))
	name := fmt.Sprintf("%d rows of %.0f MB", t.scaled(w.count), megabytes(int64(w.bytes)))
	costs, err := t.race(ctx, 1, contender{name: name, run: t.writingAll(run, data, w.into)})
	if err != nil {
		return err
	}
	t.record("peak MB", megabytes(costs[0].peak), atMost(megabytes(defaultMemory)))
	return nil
}

// noNewRows repeats an incremental load, which then finds no new file.
func noNewRows(ctx context.Context, t *trial) error {
	if err := t.link(ctx, ordersCSV); err != nil {
		return err
	}
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	var contenders []contender
	for _, way := range []struct {
		name string
		into target
		keys string
	}{
		{"clickhouse-append", clickHouse, "mode: append"},
		{"clickhouse-upsert", clickHouse, "mode: upsert, key: order_id"},
		{"lake-append", lake, "mode: append"},
	} {
		text := job(readStep("input", "file: orders.csv, incremental: true"), way.into.writeStep("input", result, way.keys))
		run := t.writingAll(t.runJob(way.name, text), ordersCSV, way.into)
		contenders = append(contenders,
			contender{name: way.name + ", the first load", run: run},
			contender{name: way.name + ", no new rows", run: run, continues: true})
	}
	_, err := t.race(ctx, 2, contenders...)
	return err
}
