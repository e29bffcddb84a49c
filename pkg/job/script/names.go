package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

const (
	// sparkCatalog is Spark's name for the catalog.
	sparkCatalog = "spark_catalog"
	// globalDatabase holds the global temporary views.
	globalDatabase = "global_temp"
	// unplacedClass is the error of a name that has too many parts, or starts with no catalog's.
	unplacedClass = "REQUIRES_SINGLE_PART_NAMESPACE"
)

// relation is what a name stands for. Exactly one of temporary, table, foreign, files and metadata is set.
type relation struct {
	// key is the same for all its spellings.
	key string
	// qualifier is its whole name.
	qualifier []string
	temporary *temporaryView
	table     *contracts.CatalogTable
	foreign   *foreignTable
	files     *contracts.FileSet
	metadata  *metadataTable
	// asOf is the version of a versioned table.
	asOf contracts.AsOf
	// views are those of the scope in which it was found, and hold inside a temporary view too.
	views map[string]*temporaryView
}

func (r relation) String() string { return r.key }

func (r relation) isView() bool { return r.temporary != nil || r.table != nil && r.table.View != nil }

func tableRelation(table *contracts.CatalogTable) relation {
	return relation{key: table.String(), qualifier: []string{sparkCatalog, table.Database, table.Name}, table: table}
}

// scope is where a statement's or a view's names are looked up.
type scope struct {
	// catalog is "" for spark_catalog.
	catalog  string
	database string
	// sees reports whether the temporary view with a key hides the table of its name. A view sees only those that it saw
	// when it was made.
	sees func(key string) bool
	// views are the temporary views as a DataFrame saw them. Without them, the session's present ones count.
	views map[string]*temporaryView
}

func (e *execution) scope() scope {
	in := scope{sees: func(key string) bool { return e.state.Views[key] != nil }}
	in.catalog, in.database = e.current()
	return in
}

// whole returns the parts of a table's name with its catalog and its database.
func (in scope) whole(name statement.Name) []string {
	current := []string{cmp.Or(in.catalog, sparkCatalog), in.database}
	return slices.Concat(current[:max(0, 3-len(name.Parts))], name.Parts)
}

func isCatalog(name string) bool {
	return strings.EqualFold(name, sparkCatalog) || strings.EqualFold(name, contracts.CatalogConnection)
}

// temporaryKey is the key that a temporary view of this name has, or "" if there can be none.
func temporaryKey(name statement.Name) string {
	isGlobal := len(name.Parts) == 2 && strings.EqualFold(name.Parts[0], globalDatabase)
	if len(name.Parts) != 1 && !isGlobal {
		return ""
	}
	return strings.ToLower(name.String())
}

// place is where a table of this name is or would be: in the catalog, unless the foreign table is set.
func (e *execution) place(name statement.Name, in scope) (contracts.TableName, *foreignTable, error) {
	parts := in.whole(name)
	connection, known, err := e.catalogConnection(parts[0])
	foreign := &foreignTable{connection: connection, database: parts[1], name: parts[2], inCatalog: known}
	if err == nil && !known {
		known, err = e.world.IsConnection(connection)
	}
	if err == nil && (!known || len(parts) > 3) {
		err = invalid(unplacedClass, "%s is neither DATABASE.TABLE nor CONNECTION.DATABASE.TABLE "+
			"with a connection that holds tables", name).at(name.Position)
	}
	if connection == "" {
		return foreign.tableName(), nil, err
	}
	return contracts.TableName{}, foreign, err
}

func isUnplaced(err error) bool {
	problem, isProblem := errors.AsType[*Problem](err)
	return isProblem && problem.Class == unplacedClass
}

// catalogTable returns a table or a view of the catalog, or nil.
func (e *execution) catalogTable(name contracts.TableName) (*contracts.CatalogTable, error) {
	key := contracts.CatalogTable{Catalog: e.connection, TableName: name}.String()
	if table, asked := e.tables[key]; asked || catalog.CheckName(name.Name) != nil {
		return table, nil
	}
	if catalog.CheckName(name.Database) != nil {
		return nil, nil
	}
	reader, err := e.catalog()
	if err != nil {
		return nil, err
	}
	table, err := reader.Table(e.ctx, name)
	if err == nil {
		table.Catalog = e.connection
		table, err = e.complete(table)
	}
	switch {
	case errors.Is(err, catalog.ErrNoTable):
		e.tables[key] = nil
	case err != nil:
		return nil, err
	default:
		e.tables[key] = &table
	}
	return e.tables[key], nil
}

// find looks a name up. A table of another connection counts as found, since only reading it tells.
func (e *execution) find(name statement.Name, in scope) (_ relation, found bool, _ error) {
	if key := temporaryKey(name); key != "" && in.sees(key) {
		named, found := e.findView(key, in)
		named.views = in.views
		return named, found, nil
	}
	if isPath(name) {
		return e.findPath(name)
	}
	tableName, foreign, err := e.place(name, in)
	home := e
	switch {
	case err != nil:
		return relation{}, false, err
	case foreign != nil && foreign.inCatalog:
		home = e.inCatalog(foreign.connection)
		tableName = foreign.tableName()
	case foreign != nil:
		return foreign.relation(), true, nil
	}
	table, err := home.catalogTable(tableName)
	if table == nil {
		return relation{}, false, err
	}
	if foreign != nil && !table.Versioned() {
		return foreign.relation(), true, nil
	}
	named := tableRelation(table)
	if catalogName := in.whole(name)[0]; !isCatalog(catalogName) {
		named.qualifier[0] = catalogName
	}
	return named, true, nil
}

func (e *execution) findView(key string, in scope) (_ relation, found bool) {
	view := e.state.Views[key]
	if earlier := in.views[key]; earlier != nil && earlier != view {
		named := earlier.relation()
		named.key = fmt.Sprintf("%s (replaced, %p)", key, earlier)
		return named, true
	}
	if view == nil {
		return relation{}, false
	}
	return view.relation(), true
}

// findReadable is find for a name in a query, which may also be that of files, as in parquet.`path`, or that of a
// part of an Iceberg table, as in db.t.snapshots.
func (e *execution) findReadable(name statement.Name, in scope) (_ relation, found bool, _ error) {
	named, found, err := e.findVersion(name, in)
	if !found && (err == nil || isUnplaced(err)) {
		owner, isIceberg, ownerErr := e.icebergOwner(name, in)
		if ownerErr != nil && !isUnplaced(ownerErr) {
			return named, false, ownerErr
		}
		if isIceberg {
			named, err = e.partOf(owner, name)
			return named, err == nil, err
		}
	}
	if found || err != nil || len(name.Parts) != 2 || !isProvider(name.Parts[0]) || isPath(name) {
		return named, found, err
	}
	if name.AsOf != (contracts.AsOf{}) {
		return named, false, noVersions(name)
	}
	files, err := filesOf(name.Parts[0], name.Parts[1], nil, e.options.Dir)
	return relation{key: name.String(), qualifier: name.Parts, files: files}, err == nil, err
}

// relation is find for a name that must exist.
func (e *execution) relation(name statement.Name) (relation, error) {
	named, found, err := e.find(name, e.scope())
	if err == nil && !found {
		err = e.notFound(name, e.scope()).at(name.Position)
	}
	return named, err
}

// table returns the catalog's table for a statement that takes nothing else.
func (e *execution) table(name statement.Name, command string) (*contracts.CatalogTable, error) {
	named, err := e.relation(name)
	switch {
	case err != nil:
		return nil, err
	case named.foreign != nil:
		return nil, named.foreign.refuse(command)
	case named.isView():
		return nil, notATable(named, command).at(name.Position)
	}
	return named.table, nil
}

func notATable(view relation, command string) *Problem {
	return invalid("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "%s takes a table, and %s is a view", command, view)
}

func (e *execution) notFound(name statement.Name, in scope) *Problem {
	if isPath(name) {
		return invalid("PATH_NOT_FOUND", "%.300s holds no table in the format %s", name.Parts[1], name.Parts[0])
	}
	last := len(name.Parts) - 1
	database := in.database
	var candidates []string
	if last > 0 {
		database = name.Parts[last-1]
	} else {
		for _, view := range e.state.Views {
			candidates = append(candidates, view.key())
		}
	}
	var entries []catalog.Entry
	if home, err := e.namedCatalog(in.whole(name)[0]); err == nil {
		entries, _ = home.entries(database) // They serve only as a hint.
	}
	for _, entry := range entries {
		candidates = append(candidates, entry.Name)
	}
	slices.Sort(candidates)
	hint := suggest.Hint(name.Parts[last], candidates)
	if last == 1 && entries == nil {
		if known, _ := e.world.IsConnection(database); known {
			hint = "; write a table of that connection as " + database + ".DATABASE." + name.Parts[last]
		}
	}
	return invalid("TABLE_OR_VIEW_NOT_FOUND", "there is no table or view %.300s%s", name.String(), hint)
}

func alreadyExists(name string) *Problem {
	return invalid("TABLE_OR_VIEW_ALREADY_EXISTS", "a table or a view %s exists already; drop it first, "+
		"or choose another name", name)
}

func checkName(name string) error {
	if err := catalog.CheckName(name); err != nil {
		return invalid("INVALID_SCHEMA_OR_RELATION_NAME", "%s", err)
	}
	return nil
}

// columnIndex finds a column by name in any case, or returns -1.
func columnIndex(columns []contracts.CatalogColumn, name string) int {
	return slices.IndexFunc(columns, func(c contracts.CatalogColumn) bool { return strings.EqualFold(c.Name, name) })
}

func noSuchColumn(class, name string, columns []contracts.CatalogColumn) *Problem {
	return invalid(class, "there is no column %.100q%s", name, suggest.Hint(name, schemaOf(columns).Names()))
}

func checkDistinct(columns []contracts.CatalogColumn) error {
	seen := map[string]bool{}
	for _, column := range columns {
		key := strings.ToLower(column.Name)
		if seen[key] {
			return invalid("COLUMN_ALREADY_EXISTS", "there are two columns named %.100q; rename one", column.Name)
		}
		seen[key] = true
	}
	return nil
}

func schemaOf(columns []contracts.CatalogColumn) contracts.Schema {
	return contracts.CatalogTable{Columns: columns}.Schema()
}

func columnsOf(schema contracts.Schema) []contracts.CatalogColumn {
	columns := make([]contracts.CatalogColumn, len(schema))
	for i, column := range schema {
		columns[i].Column = column
	}
	return columns
}
