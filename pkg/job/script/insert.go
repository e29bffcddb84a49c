package script

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// insert plans the next part of an INSERT. As in Spark, each part sees what those before it have written.
func (e *execution) insert(insert *statement.Insert) (*plan.Batch, error) {
	current := &e.state.Current
	if current.Inserted == 0 && e.settings.get(engine) == "" {
		// A fault in a later part is found before the first has written anything.
		for _, into := range insert.Into[1:] {
			if _, err := e.insertion(into, sequel{}); err != nil {
				return nil, err
			}
			current.Waiting = nil
		}
	}
	for ; current.Inserted < len(insert.Into); current.Inserted++ {
		then := sequel{Inserts: true, More: current.Inserted < len(insert.Into)-1}
		if batch, err := e.insertion(insert.Into[current.Inserted], then); batch != nil || err != nil {
			return batch, err
		}
	}
	return nil, nil
}

// destination is where an INSERT writes.
type destination struct {
	relation
	columns     []contracts.CatalogColumn
	partitionBy []string
	// defaulted lists the columns to which a database gives a default of its own.
	defaulted []string
	write     contracts.Write
}

// insertion returns the batch for one part of an INSERT, or nil if it has nothing to do.
func (e *execution) insertion(into statement.Insertion, then sequel) (*plan.Batch, error) {
	if into.Directory != nil {
		return e.insertDirectory(into, then)
	}
	to, err := e.destination(into, "INSERT")
	if err != nil {
		return nil, err
	}
	due := true
	if to.isVersioned() {
		err = e.chooseVersionedMode(into, &to)
	} else {
		due, err = e.choosePlainMode(into, &to)
	}
	if !due || err != nil {
		return nil, err
	}
	if insert := to.write.Insert; to.write.Mode == contracts.Overwrite && len(insert.Static) == 0 && !insert.KeepsFiles {
		then.Emptied = map[string]emptying{to.key: cleared}
	}
	into.AnyCast = to.isDelta()
	into.Defaulted = to.defaulted
	into.AddsColumns = to.isDelta() && e.settings.enabled(autoMerge)
	return e.withQuery(into.Query, func(b *builder, source statement.Source) (*plan.Batch, error) {
		into.Query = source
		rows, err := b.translator().Insert(into, to.columns)
		if err != nil {
			return nil, err
		}
		to.write.Insert.OmitsColumns = len(rows.Schema) < len(to.columns)
		for _, added := range columnsOf(rows.Schema[min(len(to.columns), len(rows.Schema)):]) {
			if err := checkVersionedColumn(added); err != nil {
				return nil, err
			}
			to.write.OnSchemaChange = contracts.Evolve
		}
		if err := b.checkNotRead(to, rows); err != nil {
			return nil, err
		}
		return b.write(to.qualifier[len(to.qualifier)-1], source, rows, to.write, e.wasEmptied(to.relation), then)
	})
}

// choosePlainMode settles the write to a destination that is not versioned. It reports whether there is to be one.
func (e *execution) choosePlainMode(into statement.Insertion, to *destination) (due bool, err error) {
	spec, err := e.insertedPartition(into, *to)
	if err != nil {
		return false, err
	}
	if err := e.chooseMode(into, to, spec); err != nil {
		return false, err
	}
	keeps, err := e.keepsOldFiles(*to, spec)
	if err != nil {
		return false, err
	}
	to.write.Insert.KeepsFiles = keeps
	to.write.Insert.ClearsNewPartitions = e.usesHiveWriter(to.table)
	if !into.IfNotExists || to.table == nil || keeps {
		return true, nil
	}
	existing, err := e.matchingPartitions(to.table, spec)
	return len(existing) == 0, err
}

func (e *execution) destination(into statement.Insertion, command string) (to destination, err error) {
	if to.relation, err = e.relation(into.Table); err != nil {
		return to, err
	}
	if to.relation, err = e.tableBehind(to.relation); err != nil {
		return to, err
	}
	if len(into.Options) > 0 {
		return to, refuse("INSERT options", "options after the table's name are not supported; give them to the table")
	}
	columns, err := e.columns(to.relation)
	if err != nil {
		return to, err
	}
	to.columns = slices.Clone(columns)
	switch files := to.fileSet(); {
	case to.foreign != nil:
		to.write = to.foreign.write()
		if deferred := e.described[to.key].Deferred; deferred != nil {
			to.defaulted = deferred.Defaulted
		}
		for _, value := range into.Partition { // Only the other system knows its partitions.
			to.partitionBy = append(to.partitionBy, value.Column)
		}
	case files != nil:
		to.partitionBy = files.PartitionBy
		to.write = e.filesWrite(*files)
	case to.isView():
		return to, notATable(to.relation, command).at(into.Table.Position)
	case to.table.Unsupported != "":
		return to, unsupportedTable(to.table)
	default:
		to.partitionBy = to.table.PartitionBy
		to.write = writeTo(to.table)
	}
	for i := range to.columns { // Spark enforces it for no table of plain files.
		to.columns[i].NotNull = to.columns[i].NotNull && to.isVersioned()
	}
	return to, nil
}

// catalogWrite is an append to a table, which need not exist.
func catalogWrite(table *contracts.CatalogTable) contracts.Write {
	write := contracts.Write{Connection: table.Connection(), Mode: contracts.Append, Insert: &contracts.TableInsert{}}
	if table.Name == "" {
		write.Insert.Files = filesAt(table)
	} else {
		write.Table = table.TableName.String()
	}
	return write
}

// writeTo is an append to a table that exists.
func writeTo(table *contracts.CatalogTable) contracts.Write {
	write := catalogWrite(table)
	write.Insert.Target = table
	return write
}

// shortName is what a table is called in the names of steps.
func shortName(table *contracts.CatalogTable) string {
	return cmp.Or(table.Name, path.Base(table.Location))
}

func (e *execution) filesWrite(files contracts.FileSet) contracts.Write {
	return contracts.Write{Mode: contracts.Append, Insert: &contracts.TableInsert{Files: e.withSettings(files)}}
}

// insertedPartition checks the PARTITION of an INSERT, and returns its static values.
func (e *execution) insertedPartition(into statement.Insertion, to destination) (partitionSpec, error) {
	spec, err := e.partitionSpec(into.Partition, to.columns, to.partitionBy)
	if err != nil || into.Partition == nil {
		return nil, err
	}
	if len(into.Partition) != len(to.partitionBy) {
		return nil, invalid("", "PARTITION must name all the partition columns of %s: %s",
			to.relation, strings.Join(to.partitionBy, ", "))
	}
	if !spec.isPrefixOf(to.partitionBy) {
		return nil, invalid("", "the partition columns that have a value must be the first of %s",
			strings.Join(to.partitionBy, ", "))
	}
	if into.IfNotExists && len(spec) < len(to.partitionBy) {
		return nil, invalid("", "IF NOT EXISTS needs a value for each partition column")
	}
	return spec, nil
}

// usesHiveWriter reports whether Spark would write a table with Hive's code, which has rules of its own.
func (e *execution) usesHiveWriter(table *contracts.CatalogTable) bool {
	if table == nil || !table.Hive {
		return false
	}
	converts := convertUnpartitioned
	if table.PartitionBy != nil {
		converts = convertPartitioned
	}
	return table.Storage.Format != contracts.ParquetFiles || !e.settings.enabled(convertParquet) ||
		!e.settings.enabled(converts)
}

// checkHiveDynamic applies Hive's settings to a write with dynamic partitions, and so many static ones.
func (e *execution) checkHiveDynamic(static int) error {
	switch {
	case !e.settings.enabled(dynamicPartitions):
		return invalid("", "dynamic partitions are turned off; SET %s=true, or give each a value", dynamicPartitions)
	case static == 0 && e.settings.is(dynamicPartitionsMode, "strict"):
		return invalid("", "Hive's strict mode needs a value for the first partition column; give it one, "+
			"or SET %s=nonstrict", dynamicPartitionsMode)
	default:
		return nil
	}
}

// chooseMode says what becomes of the rows that the destination has.
func (e *execution) chooseMode(into statement.Insertion, to *destination, static partitionSpec) error {
	hasDynamic := len(static) < len(to.partitionBy)
	if hasDynamic && e.usesHiveWriter(to.table) {
		if err := e.checkHiveDynamic(len(static)); err != nil {
			return err
		}
	}
	if to.foreign == nil {
		to.write.Insert.Static = static
	}
	if !into.Overwrite {
		return nil
	}
	onlyFilled := e.overwritesDynamically(to.relation)
	if to.foreign != nil && (len(static) > 0 || onlyFilled && !hasDynamic) {
		return refuse("partitions of a connection", "to replace some partitions of %s, SET %s=dynamic and name the "+
			"columns without values, as in PARTITION (day); to replace all its rows, keep that setting static",
			to.relation, overwriteMode)
	}
	to.write.Mode = contracts.Overwrite
	if hasDynamic && onlyFilled {
		to.write.Mode = contracts.OverwritePartitions
		to.write.PartitionBy = to.partitionBy
	}
	return nil
}

// overwritesDynamically reports whether an overwrite leaves the partitions that get no rows.
func (e *execution) overwritesDynamically(target relation) bool {
	var options map[string]string
	switch {
	case target.table != nil && target.table.Hive:
		return true
	case target.table != nil:
		options = target.table.Storage.Options
	case target.fileSet() != nil:
		options = target.fileSet().Storage.Options
	}
	own, _ := sparkfile.Option(options, "partitionOverwriteMode")
	return strings.EqualFold(cmp.Or(own, e.settings.get(overwriteMode)), "dynamic")
}

// checkNotRead refuses, where Spark does, to overwrite files that the query reads.
func (b *builder) checkNotRead(to destination, rows spark.Query) error {
	if to.write.Mode != contracts.Overwrite || to.foreign != nil || to.isVersioned() || b.usesHiveWriter(to.table) {
		return nil
	}
	for _, name := range rows.MainInputs { // Spark does not look into subqueries.
		if !b.inputs[name].reads(to.locations()[0], b.state.Caches) {
			continue
		}
		class := "UNSUPPORTED_OVERWRITE.TABLE"
		if to.table == nil {
			class = "UNSUPPORTED_OVERWRITE.PATH"
		}
		return invalid(class, "%s is read by the query that would overwrite it; write the rows to another table first",
			to.relation)
	}
	return nil
}

// reads reports whether an input's rows come from the files at a location.
func (in input) reads(location string, caches map[string]*cache) bool {
	from := in.relation.locations()
	if cached := caches[in.relation.key]; cached != nil && in.kept != nil {
		from = cached.Reads
	}
	return slices.ContainsFunc(from, func(read string) bool { return catalog.SameLocation(read, location) })
}

// wasEmptied reports whether the script has got rid of the rows that a relation had before it began.
func (e *execution) wasEmptied(target relation) bool {
	how := e.state.Emptied[target.key]
	if target.table == nil {
		return how != notEmptied
	}
	how = cmp.Or(how, e.state.Emptied[e.inCatalog(target.table.Catalog).databaseKey(target.table.Database)])
	ownsRows := target.table.Kind == contracts.ManagedTable || target.table.CommitsInCatalog
	return how == cleared || how == remade && ownsRows
}

// write ends the batch with a query and the write of its rows.
func (b *builder) write(
	target string, source statement.Source, rows spark.Query, write contracts.Write, emptied bool, then sequel,
) (*plan.Batch, error) {
	write.From = b.addQuery("rows_for_"+target, source, rows)
	write.AllowEmpty = true
	write.Insert.Settings = b.tableSettings()
	if err := b.limitRecords(write.Insert); err != nil {
		return nil, err
	}
	step := contracts.Step{Name: b.stepName("write_" + target), Label: b.label, Write: &write}
	batch, err := b.batch(plan.Batch{Steps: []contracts.Step{step}, Emptied: emptied}, then)
	if err != nil || b.unfilled != nil {
		return batch, err
	}
	b.state.changed(written(write)...)
	return batch, nil
}

// limitRecords says how many rows a file may have, if the target's options or the session do.
func (e *execution) limitRecords(insert *contracts.TableInsert) error {
	var options map[string]string
	if table := cmp.Or(insert.Create, insert.Target); table != nil {
		options = table.Storage.Options
	}
	if insert.Files != nil {
		options = insert.Files.Storage.Options
	}
	own, _ := sparkfile.Option(options, "maxRecordsPerFile")
	limit := cmp.Or(own, e.settings.get(maxRecords))
	if problem := checkWholeNumber(limit); problem != nil {
		return problem
	}
	if limit != "0" {
		insert.Settings[maxRecords] = limit
	}
	return nil
}

// written lists the keys and the locations of what a write changes.
func written(write contracts.Write) []string {
	switch insert := write.Insert; {
	case insert.Files != nil:
		return insert.Files.Locations
	case insert.Load != nil:
		return []string{insert.Target.String(), insert.Target.Location, insert.Load.Location}
	case insert.Target != nil:
		return []string{insert.Target.String(), insert.Target.Location}
	case insert.Create != nil:
		return []string{insert.Create.String(), insert.Create.Location}
	default:
		return []string{foreignKey(write.Connection, write.Table)}
	}
}
