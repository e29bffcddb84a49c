package script

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file plans OPTIMIZE, VACUUM and RESTORE.

const retentionCheck = "spark.databricks.delta.retentionDurationCheck.enabled"

// upkept is what a statement needs to give its answer once its change is made.
type upkept struct {
	Kind contracts.ChangeKind `json:"kind"`
	// Procedure is set for a CALL.
	Procedure statement.Procedure `json:"procedure,omitempty"`
	Location  string              `json:"location"`
}

// versionedTable returns the table of a statement that takes only Delta's and Iceberg's.
func (e *execution) versionedTable(name statement.Name, command string) (*contracts.CatalogTable, error) {
	table, err := e.table(name, command)
	switch {
	case err != nil:
		return nil, err
	case !table.Versioned():
		return nil, invalid("DELTA_MISSING_DELTA_TABLE", "%s takes a Delta or an Iceberg table, and %s is neither; "+
			"leave the statement out", command, table).at(name.Position)
	case table.Unsupported != "":
		return nil, invalid("", "%s cannot be used, since %s", table, table.Unsupported).at(name.Position)
	default:
		return table, nil
	}
}

func (e *execution) lookAfter(
	table *contracts.CatalogTable, wanted contracts.Upkeep, procedure statement.Procedure,
) (*plan.Batch, error) {
	change := contracts.CatalogChange{Kind: contracts.OptimizeTable, Before: table, Upkeep: &wanted}
	if wanted.Vacuum != nil {
		change.Kind = contracts.VacuumTable
	}
	batch, err := e.change(change, nil)
	if err == nil {
		e.state.Current.Waiting.Upkept = &upkept{Kind: change.Kind, Procedure: procedure, Location: table.Location}
	}
	return batch, err
}

// answer has the first columns of Delta's or Iceberg's own.
func (u upkept) answer(files contracts.WriteOutcome) answer {
	added, removed := strconv.FormatInt(files.Added, 10), strconv.FormatInt(files.Removed, 10)
	switch {
	case u.Procedure == statement.RewriteDataFiles:
		return typedAnswer("rewritten_data_files_count int, added_data_files_count int").with(removed, added)
	case u.Procedure != "":
		return typedAnswer("deleted_files_count bigint").with(removed)
	case u.Kind == contracts.VacuumTable:
		return newAnswer("path").with(u.Location)
	default:
		metrics := fmt.Sprintf(`{"numFilesAdded":%s,"numFilesRemoved":%s}`, added, removed)
		return typedAnswer("path string, metrics struct<numFilesAdded:bigint,numFilesRemoved:bigint>").
			with(u.Location, metrics)
	}
}

func (e *execution) optimize(optimize *statement.Optimize) (*plan.Batch, error) {
	table, err := e.versionedTable(optimize.Table, "OPTIMIZE")
	if err != nil {
		return nil, err
	}
	wanted, err := e.compaction(optimize.Table, table, optimize.Where, optimize.ZOrderBy)
	if err != nil {
		return nil, err
	}
	return e.lookAfter(table, contracts.Upkeep{Optimize: &wanted}, "")
}

// compaction settles which files are rewritten, and in which order their rows are to lie.
func (e *execution) compaction(
	name statement.Name, table *contracts.CatalogTable, where *statement.Source, sortBy []string,
) (wanted contracts.Compaction, err error) {
	partitions := identityColumns(table)
	isDelta := table.Storage.Format == contracts.DeltaTable
	for _, column := range sortBy {
		at := columnIndex(table.Columns, column)
		if at < 0 {
			return wanted, noSuchColumn("DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST", column, table.Columns)
		}
		if isDelta && slices.Contains(partitions, table.Columns[at].Name) {
			return wanted, invalid("DELTA_ZORDERING_ON_PARTITION_COLUMN",
				"%s is a partition column, by which the files are divided already; leave it out", column)
		}
		wanted.SortBy = append(wanted.SortBy, table.Columns[at].Name)
	}
	if where != nil {
		err = e.chooseFiles(name, table, *where, &wanted)
	}
	return wanted, err
}

// chooseFiles takes the files that a query with the same condition would read.
func (e *execution) chooseFiles(
	name statement.Name, table *contracts.CatalogTable, where statement.Source, wanted *contracts.Compaction,
) error {
	query := "SELECT 1 FROM " + name.String() + " WHERE (" + where.Text + "\n)"
	chosen, err := e.newBuilder().translator().Select(statement.SourceAt(e.start, query))
	if err != nil {
		return err
	}
	if len(chosen.Inputs) != 1 {
		return invalid("", "the condition that chooses files cannot read another table")
	}
	step := chosen.Inputs[0]
	wanted.Partitions = spark.ConditionOn(chosen.Filters[step], identityColumns(table))
	wanted.Rows = chosen.Conditions[step]
	wanted.Timezone = e.settings.region()
	if wanted.Partitions == "" && wanted.Rows == nil {
		return refuse("condition of OPTIMIZE", "files cannot be chosen by this condition; "+
			"compare partition columns with constants, or leave it out")
	}
	for _, column := range chosen.Uses[step] {
		if table.Storage.Format == contracts.DeltaTable && !slices.Contains(identityColumns(table), column) {
			return invalid("DELTA_NON_PARTITION_COLUMN_REFERENCE",
				"OPTIMIZE chooses whole partitions, and %s is no partition column of %s", column, table)
		}
	}
	return nil
}

func (e *execution) vacuum(vacuum *statement.Vacuum) (*plan.Batch, error) {
	table, err := e.versionedTable(vacuum.Table, "VACUUM")
	if err != nil {
		return nil, err
	}
	least := upkeep.DefaultRetention(*table)
	kept := contracts.Retention{Period: least}
	if vacuum.Retain != nil {
		kept.Period = *vacuum.Retain
	}
	if err := e.checkRetention(kept.Period, least); err != nil {
		return nil, err
	}
	if vacuum.DryRun {
		return nil, e.listUnneeded(table, kept, "path")
	}
	return e.lookAfter(table, contracts.Upkeep{Vacuum: &kept}, "")
}

func (e *execution) checkRetention(period, least time.Duration) error {
	if period >= least || !e.settings.enabled(retentionCheck) {
		return nil
	}
	return invalid("DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT", "keeping files for less than %g hours may remove those "+
		"that other programs are still reading or writing; if none is at work, first run SET %s = false",
		least.Hours(), retentionCheck)
}

func (e *execution) listUnneeded(table *contracts.CatalogTable, kept contracts.Retention, column string) error {
	inspector, err := e.world.Inspect(*table)
	if err != nil {
		return err
	}
	locations, err := inspector.Unneeded(e.ctx, kept)
	if err != nil {
		return err
	}
	listed := newAnswer(column)
	for _, location := range locations {
		listed = listed.with(location)
	}
	return e.give(listed)
}

// restore overwrites a table with its own earlier rows. To name their files again would spare copying them, but a
// VACUUM could be deleting those at that moment.
func (e *execution) restore(restore *statement.Restore) (*plan.Batch, error) {
	table, err := e.versionedTable(restore.Table, "RESTORE")
	if err != nil {
		return nil, err
	}
	source := statement.SourceAt(e.start, "SELECT * FROM "+restore.Table.String()+" "+restore.Version.Text)
	to, err := e.destination(statement.Insertion{Table: restore.Table}, "RESTORE")
	if err != nil {
		return nil, err
	}
	b := e.newBuilder()
	earlier, err := b.translator().Select(source)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(earlier.Schema, table.Schema(), sameColumn) {
		return nil, refuse("RESTORE of other columns", "%s had other columns then, and RESTORE brings back only rows; "+
			"write CREATE OR REPLACE TABLE … AS %s", table, source.Text)
	}
	to.write.Mode = contracts.Overwrite
	then := sequel{Emptied: map[string]emptying{to.key: cleared}}
	return b.write(shortName(table), source, earlier.Query, to.write, e.wasEmptied(to.relation), then)
}
