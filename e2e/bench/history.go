package main

import (
	"context"
	"fmt"
)

const (
	historyKeys = million
	// Of the keys, one in historyChanges changes in the third snapshot, and the last load changes the first historyFew.
	historyChanges = 100
	historyFew     = 100

	numberedStaff = "CREATE VIEW numbered AS SELECT row_number() OVER () - 1 AS id, * FROM hiring;"
	changedStaff  = "SELECT * REPLACE (if(id %% %d = 0, 'Changed', current_status) AS current_status) FROM numbered"
	fewStaff      = "SELECT * REPLACE ('Again' AS current_status) FROM numbered WHERE id < %d"
)

// history compares the nights of an scd2 dimension with an overwrite of the same rows.
func history(ctx context.Context, t *trial) error {
	staff := func(name, query string) dataset {
		return copiedFrom(hiringView+numberedStaff, name, historyKeys, query, "FORMAT csv")
	}
	all := staff("staff.csv", "FROM numbered")
	changed := staff("changed-staff.csv", fmt.Sprintf(changedStaff, historyChanges))
	few := staff("few-staff.csv", fmt.Sprintf(fewStaff, historyFew))
	if err := t.link(ctx, all, changed, few); err != nil {
		return err
	}
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	keys := t.scaled(historyKeys)
	changes := (keys + historyChanges - 1) / historyChanges
	night := func(day int, data dataset, closed int) runFunc {
		dated := sqlStep("dated", fmt.Sprintf("SELECT *, date_add(:run_date, %d) AS day FROM staff", day))
		write := clickHouse.writeStep("dated", result, "mode: scd2, key: id, changed_at: day")
		counts := t.answerOf("SELECT count() - count(valid_to), count(valid_to) FROM " + result)
		return t.runJob(fmt.Sprint("night", day), job(fileStep("staff", data.name), dated, write)).
			giving(counts, fmt.Sprintf("%d\t%d", keys, closed))
	}
	plain := t.runJob("plain", job(fileStep("staff", all.name), clickHouse.overwrite("staff")))
	_, err := t.race(ctx, 2,
		contender{name: fmt.Sprintf("an overwrite with %d rows", keys), run: plain},
		contender{name: "the first snapshot", run: night(1, all, 0)},
		contender{name: "a snapshot with no change", run: night(2, all, 0), continues: true},
		contender{name: fmt.Sprintf("a snapshot with %d changes", changes), run: night(3, changed, changes), continues: true},
		contender{
			name: fmt.Sprintf("%d changed rows alone", historyFew), run: night(4, few, changes+min(historyFew, keys)),
			continues: true,
		})
	return err
}
