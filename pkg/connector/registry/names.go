package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

// Names lists the tables and the views in a database of a connection that HoldsTables, in order. Without a database it
// lists the databases. It leaves out Millrace's own.
func (r *Registry) Names(ctx context.Context, connection, database string) ([]string, error) {
	isCatalog, err := r.IsCatalog(connection)
	if err != nil {
		return nil, err
	}
	list := r.namesInDatabase
	if isCatalog {
		list = r.namesInCatalog
	}
	names, err := list(ctx, connection, database)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "_millrace") })
	slices.Sort(names)
	return slices.Compact(names), err
}

func (r *Registry) namesInCatalog(ctx context.Context, connection, database string) (names []string, err error) {
	in, err := r.Catalog(connection)
	if err != nil {
		return nil, err
	}
	if database == "" {
		return in.Databases(ctx)
	}
	entries, err := in.Tables(ctx, strings.ToLower(database))
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names, err
}

func (r *Registry) namesInDatabase(ctx context.Context, connection, database string) ([]string, error) {
	querier, err := r.Database(connection)
	if err != nil {
		return nil, err
	}
	// Each system quotes strings in its own way, so the database is chosen here.
	query := "SELECT table_schema, table_name FROM information_schema.tables"
	if database == "" {
		query = "SELECT '' AS parent, schema_name FROM information_schema.schemata"
	}
	found := &children{parent: database}
	err = querier.Query(ctx, query, found)
	return found.names, err
}

// children is the connector.Answer that keeps the second cell of each row whose first is the parent.
type children struct {
	parent string
	names  []string
}

func (*children) Columns(contracts.Schema) error { return nil }

func (c *children) Row(cells []*string) error {
	if cells[0] != nil && cells[1] != nil && *cells[0] == c.parent {
		c.names = append(c.names, *cells[1])
	}
	return nil
}

// Alter carries out an alter step: a change of the catalog, or the drop of a table in a database.
func (r *Registry) Alter(ctx context.Context, id string, change contracts.CatalogChange) (notes []string, err error) {
	if !change.InDatabase() {
		return r.Apply(ctx, id, change)
	}
	return nil, r.dropInDatabase(ctx, change.Connection, change.Before.TableName)
}

// dropInDatabase drops a table of a connection that is no catalog, if it is still there.
func (r *Registry) dropInDatabase(ctx context.Context, connection string, table contracts.TableName) error {
	executor, err := r.Executor(connection)
	if err != nil {
		return err
	}
	location, err := r.locate(connection)
	if err != nil {
		return err
	}
	if strings.ContainsAny(table.Database+table.Name, "`\"\\") { // The systems escape these in different ways.
		return fmt.Errorf("the name of %s has a quote or a backslash; drop it in an exec step", table)
	}
	drop := "DROP TABLE IF EXISTS `%s`.`%s`"
	if slices.Contains([]string{"duckdb", "postgres", "postgresql"}, location.Scheme) {
		drop = `DROP TABLE IF EXISTS "%s"."%s"`
	}
	if err := catalog.Confirm(ctx); err != nil {
		return err
	}
	return executor.Exec(ctx, fmt.Sprintf(drop, table.Database, table.Name), nil, "UTC")
}

// openForAlter opens the catalog, or else a database in which a script drops a table.
func (r *Registry) openForAlter(change contracts.CatalogChange) error {
	connection := change.Connection
	if !change.InDatabase() {
		_, err := r.Catalog(connection)
		return err
	}
	isCatalog, err := r.IsCatalog(connection)
	if isCatalog {
		return fmt.Errorf("a script changes only the catalog that is named catalog; to drop a table of %s, "+
			"run the statement with that URL as the connection catalog", connection)
	}
	if err == nil {
		_, err = r.Executor(connection)
	}
	return err
}
