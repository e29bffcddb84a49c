package script

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// foreignTable is a table of another connection than the catalog. Its names keep their case.
type foreignTable struct {
	connection, database, name string
	// inCatalog says that the connection is a catalog, whose versioned tables take all statements.
	inCatalog bool
}

// tableName is its name as a catalog has it.
func (t foreignTable) tableName() contracts.TableName {
	return contracts.TableName{Database: strings.ToLower(t.database), Name: strings.ToLower(t.name)}
}

// table is its name as a read or a write step has it. A jdbc write may name no database.
func (t foreignTable) table() string {
	if t.database == "" {
		return contracts.QuoteName(t.name)
	}
	return contracts.QuoteName(t.database) + "." + contracts.QuoteName(t.name)
}

func foreignKey(connection, table string) string {
	return contracts.ConnectionKey(connection) + "." + table
}

func (t *foreignTable) relation() relation {
	return relation{
		key: foreignKey(t.connection, t.table()), qualifier: []string{t.connection, t.database, t.name}, foreign: t,
	}
}

func (t foreignTable) write() contracts.Write {
	return contracts.Write{
		Connection: t.connection, Table: t.table(), Mode: contracts.Append, OnSchemaChange: contracts.FailOnChange,
		Insert: &contracts.TableInsert{},
	}
}

func (t foreignTable) refuse(command string) *Problem {
	return refuse(command+" on a connection", "%s is not supported on a table of the connection %s; use INSERT "+
		"OVERWRITE or CREATE OR REPLACE TABLE … AS, or an exec step in that system's own SQL", command, t.connection)
}

func checkForeignClauses(create *statement.CreateTable) error {
	clauses := create.Storage
	if clauses.Using != "" || namesHiveFormat(clauses) || clauses.Location != "" || clauses.Options != nil ||
		create.Properties != nil || create.Comment != nil || create.External {
		return refuse("clauses on a connection", "a table of another connection takes only PARTITIONED BY, and "+
			"CLUSTER BY for its sorting key; leave out the other clauses, or create it in that system's own SQL")
	}
	for _, column := range create.Columns {
		if column.Default != "" || column.NotNull || column.Declared != "" {
			return refuse("clauses on a connection", "the column %s has a default, a length or NOT NULL, which a table "+
				"of another connection would not keep; leave it out, or create it in that system's own SQL", column.Name)
		}
	}
	return nil
}

// createForeign plans CREATE TABLE on another connection, where a write makes the table that it finds missing.
func (e *execution) createForeign(create *statement.CreateTable, table *foreignTable) (*plan.Batch, error) {
	named := table.relation()
	_, err := e.describe(named)
	exists := err == nil
	write := table.write()
	switch {
	case !exists && !errors.Is(err, connector.ErrNoTable):
		return nil, err
	case !exists && create.Replace && !create.OrCreate:
		return nil, invalid("TABLE_OR_VIEW_NOT_FOUND", "there is no table %s; write CREATE OR REPLACE TABLE", named)
	case exists && create.IfNotExists:
		return nil, nil
	case exists && !create.Replace:
		return nil, alreadyExists(named.key)
	case create.Replace:
		write.Mode = contracts.Overwrite
	}
	write.PartitionBy = create.PartitionedBy
	for _, column := range create.ClusterBy {
		write.OrderBy = append(write.OrderBy, strings.Join(column.Parts, "."))
	}
	var then sequel
	if !create.IfNotExists {
		then.Emptied = map[string]emptying{named.key: remade}
	}
	use := func(b *builder, source statement.Source) (*plan.Batch, error) {
		return b.fillForeign(named, source, write, then)
	}
	if create.Query != nil {
		return e.withQuery(*create.Query, use)
	}
	columns := create.Columns
	if create.Like != nil {
		like, err := e.relation(*create.Like)
		if err != nil {
			return nil, err
		}
		if columns, err = e.columns(like); err != nil {
			return nil, err
		}
	}
	if len(columns) == 0 {
		return nil, invalid("UNABLE_TO_INFER_SCHEMA", "the table needs a list of columns or a query")
	}
	return use(e.newBuilder(), e.noRows(schemaOf(columns)))
}

// fillForeign writes a query's rows as they are.
func (b *builder) fillForeign(
	target relation, source statement.Source, write contracts.Write, then sequel,
) (*plan.Batch, error) {
	selection, err := b.translator().Select(source)
	if err != nil {
		return nil, err
	}
	if err := checkDistinct(selection.Columns); err != nil {
		return nil, err
	}
	if err := checkStorable(selection.Schema); err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(write.OrderBy, write.PartitionBy) {
		if selection.Schema.Index(name) < 0 {
			return nil, noSuchColumn("COLUMN_NOT_DEFINED_IN_TABLE", name, selection.Columns)
		}
	}
	// A table that is replaced must end up with the query's columns, and a write does not change those.
	stored, exists := b.described[target.key]
	if exists && !slices.EqualFunc(stored.Schema, selection.Schema, isMadeFor) {
		return nil, refuse("replace with other columns", "%s has the columns (%.300s), and the query has (%.300s); "+
			"drop it first, or write INSERT OVERWRITE", target, stored.Schema.DDL(), selection.Schema.DDL())
	}
	return b.write(target.foreign.name, source, selection.Query, write, true, then)
}

// isMadeFor reports whether a stored column is one that a write would create for the other. A database that lacks a
// type holds nested values as JSON, and a TINYINT in the next larger integer.
func isMadeFor(stored, given contracts.Column) bool {
	switch kind := given.Type.Kind; {
	case stored.Name != given.Name:
		return false
	case stored.Type.Kind == contracts.String && (given.Type.Elem != nil || kind == contracts.Struct):
		return true
	case stored.Type.Kind == contracts.SmallInt && kind == contracts.TinyInt:
		return true
	default:
		return stored.Type.Equal(given.Type)
	}
}

// noRows is a query that has some columns and no rows.
func (e *execution) noRows(schema contracts.Schema) statement.Source {
	items := make([]string, len(schema))
	for i, column := range schema {
		items[i] = fmt.Sprintf("CAST(NULL AS %s) AS %s", column.Type.DDL(), contracts.QuoteName(column.Name))
	}
	return statement.SourceAt(e.start, "SELECT "+strings.Join(items, ", ")+" WHERE false")
}

func (e *execution) truncateForeign(target relation) (*plan.Batch, error) {
	described, err := e.describe(target)
	if err != nil {
		return nil, err
	}
	write := target.foreign.write()
	write.Mode = contracts.Overwrite
	then := sequel{Emptied: map[string]emptying{target.key: cleared}}
	return e.newBuilder().fillForeign(target, e.noRows(described.Schema), write, then)
}

func (e *execution) dropForeign(drop *statement.Drop, target relation) (*plan.Batch, error) {
	table := target.foreign
	if drop.View {
		return nil, table.refuse("DROP VIEW")
	}
	_, err := e.describe(target)
	switch missing := errors.Is(err, connector.ErrNoTable); {
	case missing && drop.IfExists:
		e.state.Emptied[target.key] = remade
		return nil, nil
	case missing:
		return nil, invalid("TABLE_OR_VIEW_NOT_FOUND", "there is no table %s; add IF EXISTS", target)
	case isTransient(err): // Any other fault is for the system to report. A column that cannot be read is none.
		return nil, err
	}
	delete(e.state.Caches, target.key)
	e.state.changed(target.key)
	dropped := &contracts.CatalogTable{TableName: contracts.TableName{Database: table.database, Name: table.name}}
	change := contracts.CatalogChange{Kind: contracts.DropTable, Connection: table.connection, Before: dropped}
	return e.change(change, map[string]emptying{target.key: remade})
}

// foreignListing reads SHOW DATABASES IN CONNECTION, which has no database, and SHOW TABLES IN CONNECTION.database.
func (e *execution) foreignListing(show *statement.Show) (connection, database string, isForeign bool) {
	switch parts := show.In.Parts; {
	case len(parts) > 0 && e.settings.definesCatalog(parts[0]):
		return "", "", false
	case show.Listing == statement.Databases && len(parts) == 1:
		return parts[0], "", !isCatalog(parts[0])
	case show.Listing == statement.Tables && len(parts) == 2:
		return parts[0], parts[1], !isCatalog(parts[0])
	default:
		return "", "", false
	}
}

func (e *execution) showForeign(connection, database string, matches func(string) bool) (answer, error) {
	found := listing("tableName")
	if database == "" {
		found = newAnswer("namespace")
	}
	known, err := e.world.IsConnection(connection)
	if err != nil {
		return found, err
	}
	if !known {
		return found, invalid("SCHEMA_NOT_FOUND", "%.100s is no connection that holds tables", connection)
	}
	names, err := e.world.Names(e.ctx, connection, database)
	for _, name := range names {
		switch {
		case !matches(name):
		case database == "":
			found = found.with(name)
		default:
			found = found.withName(database, name, false)
		}
	}
	return found, err
}
