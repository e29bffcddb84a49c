package faults_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// statement is one of a script that has an effect, with what it makes of the table. $t stands for the table's name.
type statement struct {
	sql   string
	apply func(contents) contents
}

// statements are those of the scenario's script. There are none if a job file does the load, as it does for the old rows.
func (c *cluster) statements(l load) []statement {
	// The query makes the rows of cluster.source itself, as no statement can read a sandbox.
	id := "IF(id % 50 = 2, id - 1, id)"
	if c.mode == contracts.Upsert {
		id = "id"
	}
	query := func(partition string) string {
		return fmt.Sprintf(`
SELECT id, concat('note ', lower(hex(id * 7919))) AS note, IF(id %% 10 = 1, 0, %d) AS batch%s
FROM (SELECT id, id %% 4 AS part FROM (SELECT %s AS id FROM range(%d)))
WHERE %s`, l.batch, partition, id, c.rows, l.where)
	}
	written := c.written(l)
	byName := ""
	if c.system.format != "" { // Such a table keeps its partition column where the job has it.
		byName = " BY NAME"
	}
	insert := statement{map[contracts.WriteMode]string{
		contracts.Append:              "INSERT INTO $t",
		contracts.Overwrite:           "INSERT OVERWRITE $t",
		contracts.OverwritePartitions: "SET spark.sql.sources.partitionOverwriteMode=dynamic;\nINSERT OVERWRITE $t",
	}[l.mode] + byName + query(", part"), written}
	using := cmp.Or(string(c.system.format), "parquet")
	create := statement{"CREATE TABLE $t USING " + using + " PARTITIONED BY (part) AS" + query(", part"), written}
	merge := mergeOf(query(", part"), slices.Collect(c.loaded(l)))
	gone := func(contents) contents { return nil }
	same := func(old contents) contents { return old }
	dropPartition := func(part int) statement {
		return statement{fmt.Sprintf("ALTER TABLE $t DROP PARTITION (part = %d)", part), func(old contents) contents {
			return slices.DeleteFunc(slices.Clone(old), func(r row) bool { return r.part == part })
		}}
	}
	if l.batch < 0 {
		return nil
	}
	switch c.variant {
	case byScript, byProgram:
		return []statement{insert}
	case newByScript:
		return []statement{create}
	case staticByScript:
		return []statement{{"INSERT OVERWRITE $t PARTITION (part = 1)" + query(""), written}}
	case alteredByScript: // Each statement changes back what the one before it has changed.
		addColumn := statement{"ALTER TABLE $t ADD COLUMNS (extra INT)", same}
		return []statement{dropPartition(1), insert, dropPartition(3), addColumn}
	case rebuiltByScript:
		return []statement{{"DROP TABLE $t", gone}, create}
	case renamedByScript:
		back := statement{"ALTER TABLE $t_away RENAME TO $t", func(contents) contents { return c.holds }}
		return []statement{{"ALTER TABLE $t RENAME TO $t_away", gone}, back, insert}
	case merged:
		return []statement{merge}
	case updated:
		return []statement{updateSome}
	case deleted:
		return []statement{deleteSome}
	case optimized:
		return []statement{insert, {"OPTIMIZE $t", same}}
	case vacuumed:
		return []statement{merge, {"SET spark.databricks.delta.retentionDurationCheck.enabled=false;\nVACUUM $t RETAIN 0 HOURS", same}}
	default:
		return nil
	}
}

// written is what the load's rows make of the table, in its mode.
func (c *cluster) written(l load) func(contents) contents {
	return func(old contents) contents { return old.after(l.mode, slices.Collect(c.loaded(l))) }
}

// mergeOf deletes, updates and inserts, in such a way that doing it twice would show.
func mergeOf(query string, source []row) statement {
	sql := "MERGE INTO $t t USING (" + query + `) s ON t.id = s.id
WHEN MATCHED AND s.id % 7 = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET batch = t.batch + 100
WHEN NOT MATCHED THEN INSERT *`
	return statement{sql, func(old contents) contents {
		rows := slices.Clone(old)
		for _, s := range source {
			at := slices.IndexFunc(rows, func(r row) bool { return r.id == s.id })
			switch {
			case at < 0:
				rows = append(rows, s)
			case s.id%7 == 0:
				rows = slices.Delete(rows, at, at+1)
			default:
				rows[at].batch += 100
			}
		}
		return rows
	}}
}

// These change the same rows, and leave alone those of an otherClient. The update moves them to other partitions.
var (
	isChanged  = func(r row) bool { return r.part == 2 || r.part == 1 && r.id%5 == 0 }
	updateSome = statement{"UPDATE $t SET part = part + 1, batch = batch + 100" + whereChanged, func(old contents) contents {
		rows := slices.Clone(old)
		for i, r := range rows {
			if isChanged(r) {
				rows[i].part++
				rows[i].batch += 100
			}
		}
		return rows
	}}
	deleteSome = statement{"DELETE FROM $t" + whereChanged, func(old contents) contents {
		return slices.DeleteFunc(slices.Clone(old), isChanged)
	}}
)

const whereChanged = " WHERE id >= 0 AND (part = 2 OR part = 1 AND id % 5 = 0)"

// nameInScript is the table's name with all that a script needs to find it.
func (c *cluster) nameInScript() string {
	switch target := c.target.(type) {
	case clickHouseTarget:
		return "target." + strings.TrimPrefix(c.connection.Path, "/") + "." + c.table
	case databaseTarget:
		return "target." + target.schema + "." + c.table
	case warehouseTarget:
		return "target.main." + c.table
	case *versionedTarget:
		if target.client == nil {
			return target.pathName(c.table)
		}
	}
	return c.qualifier + c.table
}

func (c *cluster) script(statements []statement) string {
	var text strings.Builder
	for _, s := range statements {
		text.WriteString(s.sql + ";\n")
	}
	return strings.ReplaceAll(text.String(), "$t", c.nameInScript())
}

// afterStatements is what the table holds once the statements that a run reports as done have taken effect.
func (c *cluster) afterStatements(statements []statement, run contracts.Run) (holds contents, done int) {
	holds = c.holds
	for _, step := range run.Steps {
		if step.Outcome != nil && done < len(statements) {
			holds = statements[done].apply(holds)
			done++
		}
	}
	return holds, done
}
