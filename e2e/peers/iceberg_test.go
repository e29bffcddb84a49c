package peers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func (u user) expectLines(got []string, want ...string) {
	u.Helper()
	if !slices.Equal(got, want) {
		u.Fatalf(" got %q\nwant %q", got, want)
	}
}

// TestHiddenPartitionsAgreeWithPyIceberg also has the types that only Iceberg has: uuid, time and fixed.
func TestHiddenPartitionsAgreeWithPyIceberg(t *testing.T) {
	for _, table := range []string{"buckets", "ranges"} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			changeHidden(newUser(t, iceberg), table)
		})
	}
}

func changeHidden(u user, table string) {
	u.ask(u.T, message{Operation: "create hidden", Table: u.dir + "/" + table})
	script := "SET TIME ZONE 'Pacific/Chatham';\n"
	var found []string
	for i, condition := range slices.Concat(greatest[:3], []string{
		"id = 1", "day = DATE '9999-12-31'", "wall > TIMESTAMP_NTZ '9999-12-31 23:59:59'", "point.x = 1", "code = X'FFFF'",
		"key = 'ffffffff-ffff-ffff-ffff-ffffffffffff'", "clock = '23:59:59.999999'",
	}) {
		script += fmt.Sprintf("SELECT 'found', %d, id FROM {t} WHERE %s;\n", i, condition)
		found = append(found, fmt.Sprint(i, "\t1"))
	}
	script += "MERGE INTO {t} t USING (SELECT id + 10 AS next, * FROM {t}) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = next;"
	u.expectLines(labelled(u.run("change.sql", strings.ReplaceAll(script, "{t}", u.table(table))), "found"), found...)
	ids := [][]*string{{new("10")}, {new("11")}, {new("12")}, {new("13")}}
	u.ask(u.T, message{Operation: "check hidden", Table: u.dir + "/" + table, Columns: []string{"id"}, Rows: ids})
}

func TestATableThatPyIcebergHasEvolvedIsReadAndChanged(t *testing.T) {
	t.Parallel()
	u := newUser(t, iceberg)
	u.ask(t, message{Operation: "create evolved", Table: u.dir + "/t"})
	printed := u.run("change.sql", strings.ReplaceAll(`SELECT 'now', * FROM {t} WHERE id < 4;
SELECT 'early', * FROM {t} VERSION AS OF 'early';
UPDATE {t} SET remark = 'new' WHERE id IN (1, 3);
ALTER TABLE {t} RENAME COLUMN score TO points;`, "{t}", u.table("t")))
	u.expectLines(labelled(printed, "now"), "1\ta\t0.5\tNULL", "2\tb\t1.5\tNULL", "3\tc\t0.1\tz")
	u.expectLines(labelled(printed, "early"), "1\ta\t0.5\tx", "2\tb\t1.5\ty")
	got := u.ask(t, message{Operation: "read", Table: u.dir + "/t"})
	u.expectLines(got.Columns, "id", "title", "points", "remark")
	u.expectLines(lines(got.Rows, len(got.Columns)), "1\ta\t0.5\tnew", "2\tb\t1.5\tNULL", "3\tc\t0.1\tnew", "4\tc\t0.1\tz")
}
