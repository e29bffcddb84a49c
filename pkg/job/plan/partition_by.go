package plan

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
)

// checkPartitionBy looks for the columns that a write's `partition_by` names. Only a table's own system can tell what
// else an expression may have.
func (s *Steps) checkPartitionBy(i int, from string) error {
	const key = "write.partition_by"
	write := *s.file.Job.Steps[i].Write
	if write.Path != "" && write.Format == string(contracts.IcebergTable) {
		return s.checkColumns(i, key, from, ofRows(write, lake.PartitionColumns(write.PartitionBy, s.Schemas[from])...))
	}
	onlyColumns := write.Path != "" || write.Format == string(contracts.DeltaTable)
	var columns []string
	for _, term := range partitionby.Parse(write.PartitionBy, s.Schemas[from]) {
		if onlyColumns && !term.IsColumn() {
			return s.file.StepError(i, key, "of a lake's tables, only Iceberg's are partitioned by an expression such as "+
				"%.200s; compute it as a column in the query, and name that", term.Text)
		}
		if onlyColumns && !slices.Contains(write.PartitionBy, term.Text) {
			return s.file.StepError(i, key, "list a lake table's partition columns in square brackets, as in [year, region]")
		}
		switch {
		case len(ofRows(write, term.Column)) == 0:
		case term.IsColumn():
			columns = append(columns, term.Column)
		case term.Column != "" && s.Schemas[from].Index(term.Column) < 0:
			return s.checkColumns(i, key, from, []string{term.Column})
		}
	}
	return s.checkColumns(i, key, from, columns)
}
