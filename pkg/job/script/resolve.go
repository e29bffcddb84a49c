package script

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

func (b *builder) resolver(in scope) spark.Resolver {
	return func(name statement.Name) (spark.Table, error) {
		named, found, err := b.findReadable(name, in)
		if err != nil {
			return spark.Table{}, err
		}
		if !found {
			return spark.Table{}, b.notFound(name, in)
		}
		if named.temporary != nil && b.temporary == "" {
			b.temporary = named.key
		}
		return b.resolveCached(named)
	}
}

// resolveCached is resolve, except that it takes the rows from a cache that has them.
func (b *builder) resolveCached(named relation) (spark.Table, error) {
	cached := b.state.Caches[named.key]
	switch {
	case cached == nil || cached.Unkept:
	case cached.Rows != nil:
		for _, read := range cached.Reads {
			b.reads[read] = true
		}
		return b.keptTable(named, cached.Columns, cached.Rows), nil
	case b.unfilled == nil:
		b.unfilled = &named
	}
	return b.resolve(named)
}

func (b *builder) keptTable(named relation, columns []contracts.CatalogColumn, rows *contracts.Output) spark.Table {
	step := b.inputStep(input{relation: named, kept: rows})
	size := func() int64 { return rows.Bytes }
	return spark.Table{Qualifier: named.qualifier, Columns: columns, Step: step, Bytes: size}
}

// inputStep returns the name under which a query reads an input.
func (b *builder) inputStep(in input) string {
	key := in.relation.key
	if b.steps[key] == "" {
		name := b.stepName(in.relation.qualifier[len(in.relation.qualifier)-1])
		b.inputs[name] = in
		b.steps[key] = name
	}
	return b.steps[key]
}

func (b *builder) resolve(named relation) (spark.Table, error) {
	b.reads[named.key] = true
	for _, location := range named.locations() {
		b.reads[location] = true
	}
	columns, err := b.columns(named)
	if err != nil {
		return spark.Table{}, err
	}
	resolved := spark.Table{Qualifier: named.qualifier, Columns: columns}
	switch table := named.table; {
	case named.temporary != nil && named.temporary.Query != nil:
		resolved.View = b.temporaryView(named)
		return resolved, nil
	case named.temporary != nil && named.temporary.frame != nil:
		return b.frameTable(named.temporary)
	case named.temporary != nil && named.temporary.rows != nil:
		return b.keptTable(named, columns, named.temporary.rows), nil
	case named.metadata != nil:
		resolved.View, err = b.metadataView(named)
		return resolved, err
	case named.fileSet() != nil && len(columns) == 0:
		return resolved, nil // Its files are empty.
	case table == nil:
	case table.Unsupported != "":
		return resolved, unsupportedTable(table)
	case table.View != nil:
		resolved.View, err = b.storedView(table)
		return resolved, err
	}
	resolved.Step = b.inputStep(input{relation: named})
	resolved.Bytes = func() int64 {
		described, _ := b.describe(named) // An error is reported when the batch is made.
		return plan.OutputOf(described, contracts.Object{}).Bytes
	}
	resolved.FileNames = b.fileNamesOf(named)
	return resolved, nil
}

// fileNamesOf says what Spark tells a query of the files of a relation that is no query.
func (e *execution) fileNamesOf(named relation) spark.FileNames {
	isHive := named.table != nil && named.table.Hive
	switch {
	case named.table == nil && named.fileSet() == nil:
		return spark.NoFileNames
	case e.state.isCached(named):
		return spark.NoFileNames // Spark's cache does not hold them.
	case isHive && named.table.Storage.Format == contracts.ParquetFiles && !e.settings.enabled(convertParquet):
		return spark.NoFileNames // Spark would spell them as for Hive's text.
	case isHive || named.temporary != nil && e.call == nil:
		return spark.OnlyInputFileName
	default:
		return spark.FileMetadata
	}
}

func unsupportedTable(table *contracts.CatalogTable) *Problem {
	return refuse("table: "+table.Unsupported, "%s can be neither read nor written, since %s", table, table.Unsupported)
}

func (b *builder) temporaryView(named relation) *spark.View {
	view := named.temporary
	in := view.scope()
	in.views = named.views
	made := &spark.View{
		Query: *view.Query, Settings: view.Settings, QueryColumns: view.QueryColumns, Resolve: b.resolver(in),
	}
	if named.key != view.key() {
		made.Version = " (" + named.key + ")"
	}
	if view.Columns == nil { // Only an engine could tell them.
		made.Mode = statement.Evolution
	}
	return made
}

func (b *builder) storedView(table *contracts.CatalogTable) (*spark.View, error) {
	view := table.View
	settings, err := b.settings.ofView(view.Settings)
	if err != nil {
		return nil, fmt.Errorf("the view %s was made with a setting that cannot be followed: %w", table, err)
	}
	in := scope{database: cmp.Or(view.Database, table.Database), sees: func(string) bool { return false }}
	return &spark.View{
		Query: statement.Source{Text: view.Text}, Stored: true, Settings: settings, QueryColumns: view.QueryColumns,
		Mode: statement.SchemaMode(view.SchemaMode), Resolve: b.resolver(in),
	}, nil
}

func (r relation) fileSet() *contracts.FileSet {
	if r.temporary != nil {
		return r.temporary.Files
	}
	return r.files
}

// locations are where the relation's own files lie.
func (r relation) locations() []string {
	switch {
	case r.fileSet() != nil:
		return r.fileSet().Locations
	case r.table != nil && r.table.Location != "":
		return []string{r.table.Location}
	default:
		return nil
	}
}

func (e *execution) columns(named relation) ([]contracts.CatalogColumn, error) {
	switch {
	case named.temporary != nil:
		return named.temporary.Columns, nil
	case named.table != nil:
		return named.table.Columns, nil
	case named.metadata != nil:
		return columnsOf(named.metadata.schema()), nil
	default:
		described, err := e.describe(named)
		return columnsOf(described.Schema), err
	}
}

// readOf is the read step of a relation that is no query.
func (e *execution) readOf(named relation) contracts.Read {
	switch {
	case named.temporary != nil && named.temporary.read != nil:
		return *named.temporary.read
	case named.table != nil && named.table.Name == "":
		return contracts.Read{Files: filesAt(named.table), Settings: e.tableSettings(), AsOf: named.asOf}
	case named.table != nil:
		return contracts.Read{
			Connection: named.table.Connection(), Table: named.table.TableName.String(), Settings: e.tableSettings(),
			AsOf: named.asOf,
		}
	case named.foreign != nil:
		return contracts.Read{Connection: named.foreign.connection, Table: named.foreign.table()}
	default:
		return contracts.Read{Files: e.withSettings(*named.fileSet()), Settings: e.tableSettings()}
	}
}

// tableSettings are those that decide how the files of a table are read and written.
func (e *execution) tableSettings() map[string]string {
	settings := e.settings.ofFiles()
	settings[parquetCodec] = e.settings.get(parquetCodec)
	settings["user.timezone"] = cmp.Or(e.options.Timezone, "UTC") // Hive's text ignores the session's zone.
	if !e.settings.enabled(convertParquet) {
		settings[convertParquet] = "false"
	}
	return settings
}

// withSettings adds the settings that decide how files are read and written to their options.
func (e *execution) withSettings(files contracts.FileSet) *contracts.FileSet {
	options := e.settings.ofFiles()
	_, given := sparkfile.Option(files.Storage.Options, "mergeSchema")
	if !given && files.Storage.Format == contracts.ParquetFiles && e.settings.enabled(mergeSchema) {
		options["mergeSchema"] = "true"
	}
	maps.Copy(options, files.Storage.Options)
	files.Storage.Options = options
	return &files
}

func (e *execution) describe(named relation) (contracts.Manifest, error) {
	if named.temporary != nil && named.temporary.Described != nil {
		return *named.temporary.Described, nil
	}
	if described, asked := e.described[named.key]; asked {
		return described, nil
	}
	described, err := e.world.Describe(e.ctx, e.readOf(named), e.settings.region())
	if err != nil {
		return described, fmt.Errorf("read %s: %w", named, err)
	}
	if named.table != nil && !slices.EqualFunc(described.Schema, named.table.Schema(), sameColumn) {
		return described, fmt.Errorf("the columns of %s have just been changed by another program; run again", named)
	}
	e.described[named.key] = described
	return described, nil
}

func sameColumn(a, b contracts.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }
