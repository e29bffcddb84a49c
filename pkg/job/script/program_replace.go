package script

import (
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// Spark overwrites a table by dropping it, and then creates the new one, so a query that fails loses the table. Here
// one write does both.

// replace plans the write that makes a table, in place of the existing one unless that is nil.
func (s saving) replace(existing, table *contracts.CatalogTable, next *afterSave) (*plan.Batch, error) {
	if table.Hive && table.PartitionBy != nil {
		if err := s.checkHiveDynamic(0); err != nil {
			return nil, err
		}
	}
	b := s.newBuilder()
	source := s.selecting("*")
	rows, err := b.rowsFor(table, source)
	if err != nil {
		return nil, err
	}
	write := catalogWrite(table)
	write.Insert.Create = table
	external := table.Kind == contracts.ExternalTable
	// Spark deletes the files at the path in append mode too. The writer refuses that.
	if s.Mode == Overwrite && (existing != nil || external) {
		write.Mode = contracts.Overwrite
		write.Insert.AdoptsFolder = external
	}
	if write.Mode == contracts.Overwrite && external && table.PartitionBy != nil &&
		s.overwritesDynamically(tableRelation(table)) {
		write.Mode = contracts.OverwritePartitions
		write.PartitionBy = table.PartitionBy
	}
	if existing != nil {
		if err := b.takePlace(existing, &write, rows); err != nil {
			return nil, err
		}
	}
	var then sequel
	switch {
	case write.Mode != contracts.OverwritePartitions:
		then.Emptied = map[string]emptying{table.String(): cleared}
	case write.Insert.Create != nil: // The folders of the other partitions stay, and Spark registers all that it finds.
		next.statement = &statement.Repair{Table: statement.Name{Parts: []string{table.Database, table.Name}}, Add: true}
	}
	batch, err := b.write(table.Name, source, rows, write, true, then)
	if err == nil && next.statement != nil {
		batch.More = true
	}
	return batch, err
}

// takePlace makes the write of a new table replace an existing one. If they are alike, only the rows are replaced.
func (b *builder) takePlace(existing *contracts.CatalogTable, write *contracts.Write, rows spark.Query) error {
	isExisting := func(step string) bool { return b.inputs[step].relation.key == existing.String() }
	if slices.ContainsFunc(rows.MainInputs, isExisting) {
		return invalid("UNSUPPORTED_OVERWRITE.TABLE", "%s is read by the DataFrame that would overwrite it; "+
			"call localCheckpoint() on that first", existing)
	}
	insert := write.Insert
	if insert.Create.Location == "" {
		database, err := b.database(existing.Database)
		if err != nil {
			return err
		}
		insert.Create.Location = catalog.TableLocation(*database, existing.Name)
	}
	if sameDefinition(existing, insert.Create) {
		*insert = contracts.TableInsert{Target: existing}
		return nil
	}
	insert.Replaces = existing
	b.state.changed(existing.Location)
	return nil
}

func sameLocation(a, b *contracts.CatalogTable) bool {
	return catalog.SameLocation(a.Location, b.Location)
}

func sameDefinition(a, b *contracts.CatalogTable) bool {
	sameColumns := slices.EqualFunc(a.Columns, b.Columns, func(a, b contracts.CatalogColumn) bool {
		return sameColumn(a.Column, b.Column) && a.Declared == b.Declared && a.Comment == b.Comment &&
			a.Default == b.Default
	})
	return sameColumns && a.Kind == b.Kind && a.Unsupported == "" && a.Hive == b.Hive && sameLocation(a, b) &&
		slices.Equal(a.PartitionBy, b.PartitionBy) && catalog.SameStorage(a.Storage, b.Storage) &&
		a.Comment == b.Comment && maps.Equal(ownProperties(a), ownProperties(b))
}

// ownProperties leaves out the time that a metastore notes by itself.
func ownProperties(table *contracts.CatalogTable) map[string]string {
	properties := maps.Clone(table.Properties)
	delete(properties, "transient_lastDdlTime")
	return properties
}
