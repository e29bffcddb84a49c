package script

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// SaveMode says what a write of a DataFrame does if its target exists.
type SaveMode string

// The modes, by PySpark's names.
const (
	ErrorIfExists SaveMode = "error"
	Ignore        SaveMode = "ignore"
	Append        SaveMode = "append"
	Overwrite     SaveMode = "overwrite"
	// Only writeTo has these.
	OverwritePartitions SaveMode = "overwritePartitions"
	Replace             SaveMode = "replace"
	CreateOrReplace     SaveMode = "createOrReplace"
)

// Save is what df.write is given.
type Save struct {
	Rows Frame
	Mode SaveMode
	// Format is "" for the session's default.
	Format string
	// Options include path.
	Options     map[string]string
	PartitionBy []string
	// Partitioning has all the items of partitionedBy, if one of them is no plain column.
	Partitioning []statement.Transform
	// Replacing is nil unless the write has a condition.
	Replacing *Replacing
	// Properties are those of a new table.
	Properties map[string]string
	// OneFile asks for one file in each folder, whatever its size.
	OneFile bool
}

// These are the names under which a write's queries read its DataFrame, and Replacing.Checked.
const (
	savedView   = "the dataframe"
	checkedView = "the checked dataframe"
)

// saving plans the write of a DataFrame.
type saving struct {
	*execution
	Save
	// askedFormat is "" where Format is the default.
	askedFormat string
	// columns are the DataFrame's.
	columns []contracts.CatalogColumn
}

func (p *Program) save(ctx context.Context, call Call, save Save, next func(saving) (*plan.Batch, error)) error {
	frames := map[string]Frame{savedView: save.Rows}
	if save.Replacing != nil {
		frames[checkedView] = save.Replacing.Checked
	}
	defer p.lend(frames)()
	_, err := p.drive(ctx, call, func(e *execution) (*plan.Batch, error) {
		s := saving{execution: e, Save: save, askedFormat: save.Format}
		s.Format = e.formatOrDefault(s.Format)
		selection, err := e.newBuilder().translator().Select(s.selecting("*"))
		if err != nil {
			return nil, err
		}
		s.columns = selection.Columns
		batch, err := next(s)
		if batch != nil && save.OneFile {
			if write := batch.Steps[len(batch.Steps)-1].Write; write != nil {
				write.Insert.OneFile = true
			}
		}
		return batch, err
	})
	return err
}

// selecting is a query of the DataFrame.
func (s saving) selecting(items ...string) statement.Source {
	return s.selectingFrom(savedView, items...)
}

func (s saving) selectingFrom(view string, items ...string) statement.Source {
	return statement.SourceAt(s.start, "SELECT "+strings.Join(items, ", ")+" FROM "+contracts.QuoteName(view))
}

// byName is a query for some of the DataFrame's columns, under the names as they are spelled here.
func (s saving) byName(names []string) (statement.Source, error) {
	items := make([]string, len(names))
	for i, name := range names {
		if columnIndex(s.columns, name) < 0 {
			return statement.Source{}, noSuchColumn("", name, s.columns)
		}
		items[i] = contracts.QuoteName(name) + " AS " + contracts.QuoteName(name)
	}
	return s.selecting(items...), checkDistinct(s.columns)
}

// InsertInto writes a DataFrame to a table that exists, with the columns matched by position.
func (p *Program) InsertInto(ctx context.Context, call Call, name statement.Name, save Save) error {
	return p.save(ctx, call, save, func(s saving) (*plan.Batch, error) {
		if s.PartitionBy != nil {
			return nil, invalid("", "insertInto takes its partitions from the table; leave out partitionBy")
		}
		if err := s.takeInsertOptions(name); err != nil {
			return nil, err
		}
		return s.insertion(statement.Insertion{
			Position: s.start, Table: name, Overwrite: s.Mode == Overwrite, Query: s.selecting("*"),
		}, sequel{})
	})
}

// SaveFiles writes a DataFrame to the folder in the option path. The rows are computed before anything is deleted, so
// the query may read that folder.
func (p *Program) SaveFiles(ctx context.Context, call Call, save Save) error {
	return p.save(ctx, call, save, saving.files)
}

func (s saving) files() (*plan.Batch, error) {
	where, given := sparkfile.Option(s.Options, "path")
	switch {
	case versionedFormat(s.Format) != "":
		return s.versionedFiles(versionedFormat(s.Format), where)
	case strings.EqualFold(s.Format, "hive"):
		return nil, invalid("", "the format hive is that of a table; use saveAsTable")
	case !given:
		return nil, cmp.Or(checkProvider(s.Format), invalid("", "the write has no path; give one"))
	}
	files, err := filesOf(s.Format, where, s.Options, s.options.Dir)
	if err != nil {
		return nil, err
	}
	source, err := s.arrange(files)
	if err != nil {
		return nil, err
	}
	if s.Mode == ErrorIfExists || s.Mode == Ignore {
		exists, err := s.exists(*files)
		if exists && s.Mode == ErrorIfExists {
			err = invalid("PATH_ALREADY_EXISTS", `%s exists already; write with mode("overwrite") to replace it`,
				files.Locations[0])
		}
		if exists || err != nil {
			return nil, err
		}
	}
	write := s.filesWrite(*files)
	if s.Mode == Overwrite {
		write.Mode = contracts.Overwrite
		if files.PartitionBy != nil && s.overwritesDynamically(relation{files: files}) {
			write.Mode = contracts.OverwritePartitions
			write.PartitionBy = files.PartitionBy
		}
	}
	b := s.newBuilder()
	selection, err := b.translator().Select(source)
	if err != nil {
		return nil, err
	}
	// A folder that had to be missing holds only this program's rows.
	return b.write(path.Base(files.Locations[0]), source, selection.Query, write, s.Mode != Append, sequel{})
}

// arrange gives files the DataFrame's columns, with those of the partitions last, and returns the query for those.
func (s saving) arrange(files *contracts.FileSet) (statement.Source, error) {
	for _, name := range s.PartitionBy {
		if columnIndex(s.columns, name) < 0 {
			return statement.Source{}, noSuchColumn("", name, s.columns)
		}
	}
	layout := &contracts.CatalogTable{
		Columns: slices.Clone(s.columns), PartitionBy: slices.Clone(s.PartitionBy), Storage: files.Storage,
	}
	if err := arrangeColumns(layout); err != nil {
		return statement.Source{}, err
	}
	if err := checkTableColumns(layout); err != nil {
		return statement.Source{}, err
	}
	for _, column := range layout.DataColumns() {
		hasVoid := !column.Type.Equal(column.Type.ReplaceVoid(contracts.String))
		if hasVoid && files.Storage.Format == contracts.ParquetFiles { // It would be read back as a string.
			return statement.Source{}, refuse("column type", "the column %.100q has a NULL of no type, which a folder "+
				"of Parquet files cannot hold; cast it, as in lit(None).cast(\"string\")", column.Name)
		}
	}
	files.Columns = layout.Schema()
	files.PartitionBy = s.PartitionBy
	for i, name := range s.PartitionBy { // The folders spell it as partitionBy does.
		files.Columns[len(layout.DataColumns())+i].Name = name
	}
	return s.byName(files.Columns.Names())
}

var globSign = regexp.MustCompile(`[*?\[\]{}\\]`)

// exists reports whether there is a file or a folder at the place of a write.
func (s saving) exists(files contracts.FileSet) (bool, error) {
	literal := globSign.ReplaceAllString(files.Locations[0], `\$0`)
	files.Locations = []string{literal}
	_, err := s.describe(relation{key: literal, files: &files})
	if err == nil {
		return true, nil
	}
	switch class := problemOf(err, s.start).Class; {
	case isTransient(err) || class == "":
		return false, err
	default: // Any other fault is one of the files that are there.
		return class != "PATH_NOT_FOUND", nil
	}
}

// SaveTable is saveAsTable. A temporary view does not hide the table of its name.
func (p *Program) SaveTable(ctx context.Context, call Call, name statement.Name, save Save) error {
	var next afterSave
	err := p.save(ctx, call, save, func(s saving) (*plan.Batch, error) { return s.table(name, &next) })
	if err != nil || next.statement == nil {
		return err
	}
	return p.Execute(ctx, call, next.statement, nil)
}

// afterSave is what saveAsTable leaves for the time when its write has ended.
type afterSave struct{ statement statement.Statement }

func (s saving) table(name statement.Name, next *afterSave) (*plan.Batch, error) {
	create := s.creation(name)
	if s.askedFormat == "" && s.Mode == Append { // A versioned table takes it in its own format.
		named, _, _ := s.find(name, s.scope()) // A fault of the name is found again below.
		if named.isVersioned() {
			create.Storage.Using = string(named.table.Storage.Format)
		}
	}
	table, existing, err := s.versionedTable(create)
	switch {
	case err != nil:
		return nil, err
	case table != nil:
		return s.saveAsVersioned(create, table, existing, next)
	default:
		return s.plainTable(name, next)
	}
}

func (s saving) plainTable(name statement.Name, next *afterSave) (*plan.Batch, error) {
	place, foreign, err := s.place(name, s.scope())
	if err != nil {
		return nil, err
	}
	create := &statement.CreateTable{
		Name: name, PartitionedBy: s.PartitionBy, Partitioning: s.Partitioning, Properties: s.Properties,
		Query: new(s.selecting("*")),
	}
	if foreign != nil {
		return s.foreignTable(create, foreign)
	}
	create.Storage = statement.Storage{Using: s.Format, Options: s.Options}
	existing, err := s.vacant(place)
	switch {
	case err != nil:
		return nil, err
	case existing != nil && s.Mode == ErrorIfExists:
		return nil, alreadyExists(place.String())
	case existing != nil && s.Mode == Ignore:
		return nil, nil
	case existing != nil && existing.Versioned():
		return nil, refuse("another format", "%s has the format %s, and a write gives it no other; add format(%[2]q), "+
			"or drop it first", existing, existing.Storage.Format)
	}
	if err := checkPlainClauses(create, s.settings); err != nil {
		return nil, err
	}
	table, err := s.newTable(place, create)
	if err != nil {
		return nil, err
	}
	if existing != nil && s.Mode == Append {
		return s.appendTo(existing, table)
	}
	return s.replace(existing, table, next)
}

// appendTo matches the columns by name. As in Spark, the write must describe the table as it is.
func (s saving) appendTo(existing, asked *contracts.CatalogTable) (*plan.Batch, error) {
	switch {
	case existing.View != nil:
		return nil, invalid("", "%s is a view, and only a table can be appended to", existing)
	case existing.Unsupported != "":
		return nil, unsupportedTable(existing)
	case formatOf(existing) != formatOf(asked):
		return nil, invalid("", "%s has the format %s; append with format(%[2]q)", existing, formatOf(existing))
	case asked.Location != "" && !sameLocation(existing, asked):
		return nil, invalid("", "%s lies at %s; leave out the option path", existing, existing.Location)
	case !slices.EqualFunc(existing.PartitionBy, asked.PartitionBy, strings.EqualFold):
		return nil, invalid("", "%s is partitioned by [%s]; give exactly those to partitionBy", existing,
			strings.Join(existing.PartitionBy, ", "))
	case existing.Hive && existing.PartitionBy != nil:
		if err := s.checkHiveDynamic(0); err != nil {
			return nil, err
		}
	}
	s.followRecords()
	return s.insertByName(statement.Name{Parts: []string{existing.Database, existing.Name}}, existing.Schema())
}

func formatOf(table *contracts.CatalogTable) string {
	if table.Hive {
		return "hive"
	}
	return string(table.Storage.Format)
}

func (s saving) insertByName(table statement.Name, columns contracts.Schema) (*plan.Batch, error) {
	if len(columns) != len(s.columns) {
		return nil, invalid("", "%s has the columns (%.300s), and the DataFrame has (%.300s)",
			table, columns.DDL(), schemaOf(s.columns).DDL())
	}
	source, err := s.byName(columns.Names())
	if err != nil {
		return nil, err
	}
	return s.insertion(statement.Insertion{Position: s.start, Table: table, Query: source}, sequel{})
}

// foreignTable is saveAsTable on another connection, which has one format.
func (s saving) foreignTable(create *statement.CreateTable, table *foreignTable) (*plan.Batch, error) {
	if len(s.Options) > 0 {
		create.Storage.Options = s.Options
	}
	if err := checkForeignClauses(create); err != nil {
		return nil, err
	}
	described, err := s.describe(table.relation())
	switch {
	case err != nil && !errors.Is(err, connector.ErrNoTable):
		return nil, err
	case err == nil && s.Mode == Append:
		return s.insertByName(create.Name, described.Schema)
	}
	create.IfNotExists = s.Mode == Ignore
	create.Replace = s.Mode == Overwrite
	create.OrCreate = true
	return s.createForeign(create, table)
}
