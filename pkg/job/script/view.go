package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// temporaryView is a view that lasts as long as the session. It has a Query or Files.
type temporaryView struct {
	// Name is in lower case.
	Name   string `json:"name"`
	Global bool   `json:"global,omitempty"`
	// Columns is nil if only an engine can tell them.
	Columns []contracts.CatalogColumn `json:"columns,omitempty"`

	Query *statement.Source `json:"query,omitempty"`
	// Catalog, Database, Settings and QueryColumns are as they were when it was made.
	Catalog      string         `json:"catalog,omitempty"`
	Database     string         `json:"database,omitempty"`
	Settings     spark.Settings `json:"settings,omitzero"`
	QueryColumns []string       `json:"query_columns,omitempty"`
	// Temporaries are the keys of the temporary views that its query names.
	Temporaries []string `json:"temporaries,omitempty"`
	// ForEngine says that it was made while an engine ran the queries. Renamed is its list of columns then, if any.
	ForEngine bool     `json:"for_engine,omitempty"`
	Renamed   []string `json:"renamed,omitempty"`

	Files *contracts.FileSet `json:"files,omitempty"`
	// Described is kept until the script changes the files, as it spares them a second pass.
	Described *contracts.Manifest `json:"described,omitempty"`

	// A program's view may have one of these instead, and is never stored.
	frame Frame
	rows  *contracts.Output
	read  *contracts.Read
	// reads has the keys of what its frame reads.
	reads []string
	// keeps says for which changes the rows of its frame are computed again, if they are cached.
	keeps keeping
}

func (v *temporaryView) qualifier() []string {
	if v.Global {
		return []string{globalDatabase, v.Name}
	}
	return []string{v.Name}
}

func (v *temporaryView) key() string { return statement.Name{Parts: v.qualifier()}.String() }

func (v *temporaryView) relation() relation {
	return relation{key: v.key(), qualifier: v.qualifier(), temporary: v}
}

func (v *temporaryView) scope() scope {
	sees := func(key string) bool { return slices.Contains(v.Temporaries, key) }
	return scope{catalog: v.Catalog, database: v.Database, sees: sees}
}

func (s *state) dropView(key string) {
	s.changed(key)
	delete(s.Views, key)
	delete(s.Caches, key)
	delete(s.Emptied, key)
}

func (s *state) putView(view *temporaryView) {
	s.dropView(view.key())
	s.Views[view.key()] = view
}

func recursiveView(name string) *Problem {
	return invalid("RECURSIVE_VIEW", "the view %s would read itself; give the new one another name", name)
}

// namedView starts a temporary view, unless its name is taken and is not to be replaced.
func (e *execution) namedView(name statement.Name, global, replace bool) (*temporaryView, error) {
	if len(name.Parts) > 1 {
		return nil, invalid("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "a temporary view has no database; write only %s",
			name.Parts[len(name.Parts)-1])
	}
	view := &temporaryView{Name: strings.ToLower(name.Parts[0]), Global: global}
	if e.state.Views[view.key()] != nil && !replace {
		return nil, invalid("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "the temporary view %s exists already; "+
			"write CREATE OR REPLACE, or choose another name", view.key())
	}
	return view, nil
}

func (e *execution) createView(create *statement.CreateView) (*plan.Batch, error) {
	if !create.Temporary {
		return e.createStoredView(create)
	}
	view, err := e.newTemporaryView(create)
	if err == nil {
		e.state.putView(view)
	}
	return nil, err
}

func (e *execution) newTemporaryView(create *statement.CreateView) (*temporaryView, error) {
	view, err := e.namedView(create.Name, create.Global, create.Replace)
	if err != nil {
		return nil, err
	}
	view.Query = &create.Query
	view.Catalog, view.Database = e.current()
	view.Settings = e.settings.ofQueries()
	view.ForEngine = e.settings.get(engine) != ""
	if view.ForEngine && create.Columns != nil {
		view.Renamed = schemaOf(create.Columns).Names()
	}
	uses, err := e.translator(nil).Tables(create.Query)
	if err != nil {
		return nil, err
	}
	for _, use := range uses {
		if key := temporaryKey(use.Name); e.state.Views[key] != nil && !slices.Contains(view.Temporaries, key) {
			view.Temporaries = append(view.Temporaries, key)
		}
	}
	b := e.newBuilder()
	selection, err := b.translator().Select(create.Query)
	switch {
	case b.reads[view.key()]:
		return nil, recursiveView(view.key())
	case err != nil && view.ForEngine && !isTransient(err) && create.Columns == nil:
		return view, nil // The engine has the last word on it.
	case err != nil:
		return nil, err
	}
	view.QueryColumns = selection.Schema.Names()
	view.Columns, err = viewColumns(selection.Columns, create.Columns)
	return view, err
}

// viewColumns gives the columns of a view's query the names and the comments that its statement lists.
func viewColumns(columns, listed []contracts.CatalogColumn) ([]contracts.CatalogColumn, error) {
	if listed != nil && len(listed) != len(columns) {
		class := "CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS"
		if len(columns) > len(listed) {
			class = "CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS"
		}
		return nil, invalid(class, "the view lists %d columns, and its query has %d", len(listed), len(columns))
	}
	for i, column := range listed {
		columns[i].Name = column.Name
		columns[i].Comment = cmp.Or(column.Comment, columns[i].Comment)
	}
	return columns, checkDistinct(columns)
}

func (e *execution) alterTemporaryView(view *temporaryView, alter *statement.Alter) error {
	switch change := alter.Change.(type) {
	case *statement.Rename:
		to, err := e.namedView(change.To, view.Global, false)
		if err != nil {
			return err
		}
		e.state.dropView(view.key())
		view.Name = to.Name
		e.state.putView(view)
		return nil
	case *statement.SetQuery:
		name := statement.Name{Parts: []string{view.Name}}
		_, err := e.createView(&statement.CreateView{
			Name: name, Temporary: true, Global: view.Global, Replace: true, Query: change.Query,
		})
		return err
	}
	if alter.View {
		return invalid("EXPECT_PERMANENT_VIEW_NOT_TEMP", "this ALTER VIEW takes a stored view, and %s is temporary",
			view.key())
	}
	return checkAltered(alter, view.relation())
}

func (e *execution) createStoredView(create *statement.CreateView) (*plan.Batch, error) {
	name, foreign, err := e.place(create.Name, e.scope())
	if err != nil {
		return nil, err
	}
	if foreign != nil {
		return nil, foreign.refuse("CREATE VIEW")
	}
	view := &contracts.CatalogTable{TableName: name, Kind: contracts.ViewTable}
	view.Properties = withProperties(nil, create.Properties, &view.Comment)
	if create.Comment != nil {
		view.Comment = *create.Comment
	}
	existing, err := e.vacant(name)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(e.defineView(view, create), checkProperties(create.Properties))
	readsOld := err != nil && problemOf(err, e.start).Class == "RECURSIVE_VIEW"
	switch {
	case err != nil && !readsOld:
		return nil, err
	case existing != nil && create.IfNotExists:
		return nil, nil
	case existing != nil && !create.Replace:
		return nil, alreadyExists(name.String())
	case existing != nil && existing.View == nil:
		return nil, notAView(name.String())
	case readsOld:
		return nil, err
	}
	change := contracts.CatalogChange{
		Kind: contracts.CreateTable, After: view, IfNotExists: create.IfNotExists, OrReplace: create.Replace,
	}
	if existing != nil {
		delete(e.state.Caches, name.String())
		change.Kind = contracts.AlterTable
		change.Before = existing
	}
	return e.change(change, nil)
}

// defineView gives a stored view its query and its columns.
func (e *execution) defineView(view *contracts.CatalogTable, create *statement.CreateView) error {
	b := e.newBuilder()
	selection, err := b.translator().Select(create.Query)
	if err != nil {
		return err
	}
	if view.Columns, err = viewColumns(selection.Columns, create.Columns); err != nil {
		return err
	}
	catalogName, database := e.current()
	switch {
	case catalogName != "":
		return refuse("view in another catalog", "a stored view looks its names up in %s; write USE %[1]s first, and "+
			"name the tables of %s in full", sparkCatalog, catalogName)
	case b.temporary != "" || selection.Variable != "":
		return invalid("INVALID_TEMP_OBJ_REFERENCE", "a stored view outlives %s; make the view temporary too",
			cmp.Or(b.temporary, selection.Variable))
	case selection.Unnamed != "" && create.Columns == nil && !e.settings.enabled(unnamedViewColumns):
		return invalid("CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", "the column %.100s needs a name; give it one with AS",
			selection.Unnamed)
	case b.reads[view.String()]:
		return recursiveView(view.String())
	}
	view.View = &contracts.View{
		Text: create.Query.Text, Database: database, Settings: e.settings.captured(),
		QueryColumns: selection.Schema.Names(), SchemaMode: string(cmp.Or(create.Mode, statement.Compensation)),
	}
	return checkStorable(selection.Schema)
}

// viewFiles is what CREATE TEMPORARY VIEW … USING reads.
func viewFiles(create *statement.CreateFileView, dir string) (*contracts.FileSet, error) {
	where, _ := sparkfile.Option(create.Options, "path")
	return filesOf(create.Using, where, create.Options, dir)
}

func (e *execution) createFileView(create *statement.CreateFileView) error {
	view, err := e.namedView(create.Name, create.Global, create.Replace)
	if err != nil {
		return err
	}
	if err := checkDistinct(create.Columns); err != nil {
		return err
	}
	if view.Files, err = viewFiles(create, e.options.Dir); err != nil {
		return err
	}
	view.Files.Columns = schemaOf(create.Columns)
	described, err := e.describe(view.relation())
	if err != nil {
		return err
	}
	view.Described = &described
	view.Files.Columns = described.Schema
	view.Files.PartitionBy = described.Deferred.PartitionColumns
	view.Columns = columnsOf(described.Schema)
	for i, column := range view.Columns {
		if at := columnIndex(create.Columns, column.Name); at >= 0 {
			view.Columns[i].Declared = create.Columns[at].Declared
			view.Columns[i].Comment = create.Columns[at].Comment
		}
	}
	e.state.putView(view)
	return nil
}
