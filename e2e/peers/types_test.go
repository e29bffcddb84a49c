package peers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// greatest has conditions that only the sample's row 1 meets, on the columns whose bounds writers cut or round.
var greatest = []string{
	"text = '" + strings.Repeat("😀", 80) + "'", "instant >= TIMESTAMP '2024-02-29 12:00:00.123999Z'",
	"fine >= 99999999999999999999.999999999999999999", "whole >= " + strings.Repeat("9", 30),
}

func TestEveryTypePassesBothWays(t *testing.T) {
	for _, f := range formats {
		for _, partitioned := range []bool{false, true} {
			t.Run(fmt.Sprint(f.name, "/partitioned=", partitioned), func(t *testing.T) {
				t.Parallel()
				exchangeSample(newUser(t, f), partitioned)
			})
		}
	}
}

func exchangeSample(u user, partitioned bool) {
	ask := func(operation, table, file string, ids ...int) message {
		u.Helper()
		return u.ask(u.T, message{Operation: operation, Table: u.dir + "/" + table, File: u.dir + "/" + file, Partitioned: partitioned, IDs: ids})
	}
	partitionBy := ask("create sample", "theirs", "sample.parquet").Columns
	u.run("job.yaml", fmt.Sprintf(`name: exchange
timezone: Asia/Kolkata
steps:
  - {name: sample, read: {path: sample.parquet, connection: lake}}
  - {name: store, write: {from: sample, connection: lake, path: ours, mode: append, format: %s, partition_by: [%s]}}
  - {name: theirs, read: {path: theirs, connection: lake}}
  - {name: copy, write: {from: theirs, connection: lake, path: copy, mode: append}}
`, u.name, strings.Join(partitionBy, ", ")))
	ask("check file", "theirs", "copy", 0, 1, 2, 3)
	ask("check sample", "ours", "", 0, 1, 2, 3)

	script := "SET TIME ZONE 'America/St_Johns';\n"
	for i, condition := range greatest {
		script += fmt.Sprintf("SELECT 'found', %d, id FROM %s WHERE %s;\n", i, u.table("theirs"), condition)
	}
	script += fmt.Sprintf(`UPDATE %[1]s SET id = id + 10 WHERE id < 2;
DELETE FROM %[1]s WHERE id = 2;
MERGE INTO %[1]s t USING parquet.`+"`sample.parquet`"+` s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
`, u.table("theirs"))
	if found := labelled(u.run("change.sql", script), "found"); !slices.Equal(found, []string{"0\t1", "1\t1", "2\t1", "3\t1"}) {
		u.Errorf("the conditions found %q", found)
	}
	ask("check sample", "theirs", "", 0, 1, 2, 3, 10, 11)
}
