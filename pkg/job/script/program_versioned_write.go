package script

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file plans the writes of DataFrames to Delta and Iceberg tables.

// Replacing makes an overwrite replace only the rows that meet a condition.
type Replacing struct {
	// Translate gives the rows that change, with new columns for the table if it evolves.
	Translate func(evolves bool) TranslateChange
	// Checked is the DataFrame, which fails at a row that does not meet the condition. It fills a new table.
	Checked Frame
}

// creation is the statement that would create the write's table.
func (s saving) creation(name statement.Name) *statement.CreateTable {
	create := &statement.CreateTable{
		Name: name, PartitionedBy: s.PartitionBy, Partitioning: s.Partitioning, Query: new(s.selecting("*")),
		Storage: statement.Storage{Using: s.askedFormat}, Properties: map[string]string{},
	}
	maps.Copy(create.Properties, s.Properties)
	for key, value := range s.Options {
		if isDeltaProperty(key) {
			create.Properties[key] = value
		}
	}
	where, _ := sparkfile.Option(s.Options, "path")
	create.Storage.Location = cmp.Or(where, takeOption(create.Properties, "location"))
	return create
}

// versionedFiles is save in the format delta or iceberg.
func (s saving) versionedFiles(format contracts.StorageFormat, where string) (*plan.Batch, error) {
	name, err := s.versionedName(format, where)
	if err != nil {
		return nil, err
	}
	if !isPath(name) && (s.Mode == Append || s.Mode == Overwrite) { // Iceberg creates no table in these modes.
		if _, err := s.relation(name); err != nil {
			return nil, err
		}
	}
	create := s.creation(name)
	create.Storage.Location = "" // The path has given the name.
	table, existing, err := s.versionedTable(create)
	switch {
	case err != nil:
		return nil, err
	case table == nil:
		return nil, invalid("", "%s is in a connection that holds no Iceberg tables; use saveAsTable", name)
	case existing != nil && s.Mode == ErrorIfExists && isPath(name):
		return nil, invalid("PATH_ALREADY_EXISTS", `%s exists already; write with mode("overwrite") to replace it`, existing)
	case existing != nil && existing.Partitioning != nil && format == contracts.IcebergTable && s.Mode == Overwrite &&
		s.settings.is(overwriteMode, "dynamic") && !s.asksForDynamic():
		return nil, refuse("dynamic save of iceberg", "Spark would replace all the rows of %s, whatever %s says; "+
			"use writeTo with overwritePartitions() or overwrite(lit(True))", existing, overwriteMode)
	}
	return s.saveVersioned(create, table, existing)
}

// versionedTable returns the table that a statement would create, or nil unless that is versioned, and the one that is
// in its place.
func (s saving) versionedTable(create *statement.CreateTable) (table, existing *contracts.CatalogTable, err error) {
	if table, err = s.versionedTarget(create); table == nil || err != nil {
		return nil, nil, err
	}
	existing, err = s.existingAs(table)
	return table, existing, cmp.Or(err, s.takeOptions(table.Storage.Format))
}

// saveAsVersioned is saveAsTable for a table from versionedTable.
func (s saving) saveAsVersioned(
	create *statement.CreateTable, table, existing *contracts.CatalogTable, next *afterSave,
) (*plan.Batch, error) {
	if err := s.takeClauses(table, create); err != nil {
		return nil, err
	}
	isDelta := table.Storage.Format == contracts.DeltaTable
	switch {
	case existing != nil && table.Location != "" && !sameLocation(existing, table):
		return nil, invalid("", "%s lies at %s; leave out the option path", existing, existing.Location)
	case existing != nil && s.Mode == Overwrite && !isDelta && !s.asksForDynamic():
		create.Replace = true
		return s.createVersioned(create, table)
	case existing != nil || !isDelta || table.Location == "" || s.Mode != Append && s.Mode != Overwrite:
		return s.saveVersioned(create, table, existing)
	}
	unnamed, err := s.findAt(contracts.DeltaTable, table.Location)
	if err != nil {
		return nil, err
	}
	if unnamed == nil {
		return s.saveVersioned(create, table, nil)
	}
	// The table at the path gets the rows, and then its name.
	next.statement = &statement.CreateTable{
		Name: create.Name, Storage: statement.Storage{Using: string(contracts.DeltaTable), Location: table.Location},
	}
	create.Name = statement.Name{Parts: []string{string(contracts.DeltaTable), table.Location}}
	batch, err := s.saveVersioned(create, new(tableAt(contracts.DeltaTable, table.Location)), unnamed)
	if batch != nil {
		batch.More = true
	}
	return batch, err
}

// saveVersioned is a write of df.write, which creates its table if there is none.
func (s saving) saveVersioned(
	create *statement.CreateTable, table, existing *contracts.CatalogTable,
) (*plan.Batch, error) {
	switch {
	case existing == nil && s.Mode == Overwrite && s.Replacing != nil:
		create.Query = new(s.selectingFrom(checkedView, "*"))
		return s.createVersioned(create, table)
	case existing == nil || s.Mode == ErrorIfExists:
		return s.createVersioned(create, table)
	case s.Mode == Ignore:
		return nil, nil
	case existing.View != nil || existing.Storage.Format != table.Storage.Format:
		return nil, refuse("another format", "%s is no table in the format %s, and is not made one by a write; "+
			"drop it first", existing, table.Storage.Format)
	case s.Mode == Overwrite && s.Replacing == nil && isEnabled(s.Options, "overwriteSchema"):
		if s.PartitionBy != nil && s.settings.is(overwriteMode, "dynamic") {
			return nil, invalid("DELTA_OVERWRITE_SCHEMA_WITH_DYNAMIC_PARTITION_OVERWRITE",
				"overwriteSchema replaces all rows, and the dynamic mode would keep some; choose one")
		}
		create.Replace = true
		create.Comment = &existing.Comment
		create.Properties = withProperties(existing.Properties, create.Properties, create.Comment)
		return s.createWithDefaults(create, table, nil)
	case s.PartitionBy != nil && !slices.EqualFunc(s.PartitionBy, identityColumns(existing), strings.EqualFold):
		return nil, invalid("", "%s is partitioned by [%s]; give exactly those to partitionBy, or leave it out",
			existing, strings.Join(partitioningText(existing), ", "))
	}
	mode := s.Mode
	if mode == Overwrite && s.Replacing != nil && s.asksForDynamic() {
		return nil, invalid("DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE",
			"replaceWhere and the dynamic partitionOverwriteMode both say which rows to replace; choose one")
	}
	if mode == Overwrite && s.Replacing == nil && s.settings.is(overwriteMode, "dynamic") {
		mode = OverwritePartitions
	}
	return s.storeByName(create.Name, mode)
}

// asksForDynamic reports whether the write's own options keep the partitions that get no rows.
func (s saving) asksForDynamic() bool {
	return strings.EqualFold(optionSettings(s.Options)[overwriteMode], "dynamic")
}

// storeByName writes to a versioned table that exists, with the columns matched by name.
func (s saving) storeByName(name statement.Name, mode SaveMode) (*plan.Batch, error) {
	into := statement.Insertion{Position: s.start, Table: name, ByName: true, Query: s.selecting("*")}
	to, err := s.destination(into, "a write")
	if err != nil {
		return nil, err
	}
	if !to.isVersioned() {
		return nil, refuse("view over a table", "the temporary view %s hides the table of its name; drop the view", name)
	}
	columns, evolves, err := s.columnsAfter(to.table)
	if err != nil {
		return nil, err
	}
	if mode == Overwrite && s.Replacing != nil {
		change := statement.RowChange{Kind: statement.Replace, Table: name, Text: into.Query}
		return s.changeRows(&change, s.Replacing.Translate(evolves))
	}
	if evolves {
		to.write.OnSchemaChange = contracts.Evolve
	}
	isDelta := to.table.Storage.Format == contracts.DeltaTable
	var then sequel
	switch {
	case mode == Overwrite, mode == OverwritePartitions && isDelta && to.table.Partitioning == nil:
		to.write.Mode = contracts.Overwrite
		then.Emptied = map[string]emptying{to.key: cleared}
	case mode == OverwritePartitions:
		to.overwritePartitions()
	}
	into.FillsFields = isDelta || evolves
	b := s.newBuilder()
	rows, err := b.translator().Insert(into, columns)
	if err != nil {
		return nil, err
	}
	return b.write(shortName(to.table), into.Query, rows, to.write, s.wasEmptied(to.relation), then)
}

// WriteTo is df.writeTo.
func (p *Program) WriteTo(ctx context.Context, call Call, name statement.Name, save Save) error {
	if save.Mode == ErrorIfExists {
		return p.SaveTable(ctx, call, name, save)
	}
	return p.save(ctx, call, save, func(s saving) (*plan.Batch, error) {
		if s.Mode == Replace || s.Mode == CreateOrReplace {
			return s.replaceTable(name)
		}
		named, err := s.relation(name)
		switch {
		case err != nil:
			return nil, err
		case !named.isVersioned():
			return nil, refuse("writeTo", "writeTo is not supported on %s, which is no Delta or Iceberg table; "+
				"use write.saveAsTable or write.insertInto", named)
		}
		if err := s.takeOptions(named.table.Storage.Format); err != nil {
			return nil, err
		}
		return s.storeByName(name, s.Mode)
	})
}

func (s saving) replaceTable(name statement.Name) (*plan.Batch, error) {
	create := s.creation(name)
	create.Replace = true
	create.OrCreate = s.Mode == CreateOrReplace
	table, _, err := s.versionedTable(create)
	switch {
	case err != nil:
		return nil, err
	case table == nil:
		return s.createTable(create)
	default:
		return s.createVersioned(create, table)
	}
}

// takeInsertOptions is takeOptions for insertInto.
func (s saving) takeInsertOptions(name statement.Name) error {
	named, err := s.relation(name)
	switch {
	case err != nil || !named.isVersioned():
		s.followRecords()
		return err
	case s.Replacing != nil && s.Mode == Overwrite:
		return refuse("replaceWhere of insertInto", "replaceWhere is not supported with insertInto; use saveAsTable")
	case s.mayEvolve(named.table) && len(s.columns) > len(named.table.Columns):
		return refuse("mergeSchema of insertInto", "insertInto adds no columns to a table; use saveAsTable")
	default:
		return s.takeOptions(named.table.Storage.Format)
	}
}

// Recount answers with the counts of a statement that an earlier attempt has run.
func (p *Program) Recount(
	ctx context.Context, call Call, change statement.RowChange, did contracts.WriteOutcome,
) error {
	_, err := p.drive(ctx, call, func(e *execution) (*plan.Batch, error) {
		named, found, err := e.find(change.Table, e.scope()) // The program may have dropped the table since.
		isDelta := named.isVersioned() && named.table.Storage.Format == contracts.DeltaTable
		if err != nil || found && !isDelta || change.Kind == statement.Replace {
			return nil, err
		}
		return nil, e.give(counts(change.Kind, did))
	})
	return err
}
