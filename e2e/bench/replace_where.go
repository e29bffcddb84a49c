package main

import (
	"context"
	"fmt"
)

const (
	factDays = 731 // from 2022-03-02 to 2024-03-01
	// dateHiring spreads the hiring rows over those days.
	dateHiring = `CREATE VIEW dated AS
		SELECT DATE '2024-03-01' - CAST((row_number() OVER () - 1) %% %d AS INTEGER) AS day, * FROM hiring;`
	lastDays = "day >= '2024-02-28'"
)

// lastThreeDays compares a full load with a reload of three days, which lie in two partitions.
func lastThreeDays(ctx context.Context, t *trial) error {
	views := hiringView + fmt.Sprintf(dateHiring, factDays)
	all := copiedFrom(views, "days.csv", hiringRows, "FROM dated", "FORMAT csv")
	recent := copiedFrom(views, "last-days.csv", hiringRows,
		"SELECT * REPLACE ('Changed' AS current_status) FROM dated WHERE "+lastDays, "FORMAT csv")
	if err := t.link(ctx, all, recent); err != nil {
		return err
	}
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	run := func(name string, data dataset, keys string) runFunc {
		write := clickHouse.writeStep("facts", result, keys, "order_by: day", "partition_by: [toYYYYMM(day)]")
		return t.runJob(name, job(fileStep("facts", data.name), write))
	}
	rows := t.scaled(hiringRows)
	counts := t.answerOf("SELECT count(), countIf((current_status = 'Changed') != (" + lastDays + ")) FROM " + result)
	reload := func(name, where string) contender {
		load := run(name, recent, fmt.Sprintf("mode: replace_where, where: %q", where))
		return contender{name: "replace_where: " + where, run: load.giving(counts, fmt.Sprint(rows, "\t0")), continues: true}
	}
	_, err := t.race(ctx, 3,
		contender{name: fmt.Sprintf("the full load of %d rows in 25 months", rows), run: run("full", all, "mode: overwrite")},
		reload("compared", lastDays), reload("judged", "datediff('2024-03-01', day) < 3"))
	return err
}
