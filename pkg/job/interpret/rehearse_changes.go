package interpret

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// noteEvolution follows the columns that a ChangeRows write gives its target.
func (r *rehearsal) noteEvolution(batch plan.Batch, step contracts.Step) {
	write := step.Write
	if write.OnSchemaChange != contracts.Evolve {
		return
	}
	schema := changedColumns(batch)
	if write.Insert.Target == nil { // From here on it is described as a table that was made anew.
		target := targetOf(write.Connection, step.Target())
		r.made[target] = schema
		r.dropped[target] = true
		return
	}
	table := *write.Insert.Target
	table.Columns = make([]contracts.CatalogColumn, len(schema))
	copy(table.Columns, write.Insert.Target.Columns)
	for i, column := range schema {
		if !column.Type.Equal(table.Columns[i].Type) {
			table.Columns[i].Column = column
			table.Columns[i].Declared = ""
		}
	}
	r.logs[logKey(table)] = table
}

// changedRead is the step that reads the target of a batch's ChangeRows write.
func changedRead(batch plan.Batch) (_ contracts.Step, found bool) {
	at := slices.IndexFunc(batch.Steps, func(step contracts.Step) bool { return step.Read != nil && step.Read.ForChange })
	if at < 0 {
		return contracts.Step{}, false
	}
	return batch.Steps[at], true
}

// changedColumns are those that the target of a batch's ChangeRows write has after it.
func changedColumns(batch plan.Batch) contracts.Schema {
	read, _ := changedRead(batch)
	write := batch.Steps[len(batch.Steps)-1].Write
	columns := slices.Clone(withoutChangeColumns(batch.Sources[read.Name].Schema))
	for _, column := range withoutChangeColumns(batch.Queries[write.From].Schema) {
		if at := columns.Index(column.Name); at >= 0 {
			columns[at] = column
		} else {
			columns = append(columns, column)
		}
	}
	return columns
}

func withoutChangeColumns(schema contracts.Schema) contracts.Schema {
	return schema[:schema.Index(contracts.RowIDColumn)]
}
