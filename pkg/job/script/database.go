package script

import (
	"cmp"
	"errors"
	"maps"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// databaseName is the database that a name stands for, as it was spelled, with the execution that is in its catalog.
// No name stands for the current one.
func (e *execution) databaseName(name statement.Name) (in *execution, database string, err error) {
	catalogName, database := e.current()
	switch len(name.Parts) {
	case 0:
	case 1:
		database = name.Parts[0]
	case 2:
		catalogName = name.Parts[0]
		database = name.Parts[1]
	default:
		return nil, "", invalid("REQUIRES_SINGLE_PART_NAMESPACE", "%s is not the name of a database", name)
	}
	in, err = e.namedCatalog(catalogName)
	return in, database, err
}

// findDatabase returns a database, or nil.
func (e *execution) findDatabase(name string) (*contracts.CatalogDatabase, error) {
	name = strings.ToLower(name)
	if catalog.CheckName(name) != nil {
		return nil, nil
	}
	reader, err := e.catalog()
	if err != nil {
		return nil, err
	}
	database, err := reader.Database(e.ctx, name)
	if errors.Is(err, catalog.ErrNoDatabase) {
		return nil, nil
	}
	return &database, err
}

// database is findDatabase for one that must exist.
func (e *execution) database(name string) (*contracts.CatalogDatabase, error) {
	database, err := e.findDatabase(name)
	if err != nil || database != nil {
		return database, err
	}
	names, _ := e.databases() // They serve only as a hint.
	return nil, invalid("SCHEMA_NOT_FOUND", "there is no database %.300s%s", name, suggest.Hint(name, names))
}

func (e *execution) namedDatabase(name statement.Name) (*contracts.CatalogDatabase, error) {
	in, spelled, err := e.databaseName(name)
	if err != nil {
		return nil, err
	}
	return in.database(spelled)
}

func (e *execution) databases() ([]string, error) {
	reader, err := e.catalog()
	if err != nil {
		return nil, err
	}
	return reader.Databases(e.ctx)
}

// entries lists the tables and the views of a database.
func (e *execution) entries(name string) ([]catalog.Entry, error) {
	database, err := e.database(name)
	if err != nil {
		return nil, err
	}
	reader, err := e.catalog()
	if err != nil {
		return nil, err
	}
	return reader.Tables(e.ctx, database.Name)
}

func (e *execution) use(use *statement.Use) error {
	first := use.Name.Parts[0]
	namesCatalog := strings.EqualFold(first, sparkCatalog) || e.settings.definesCatalog(first)
	if !use.Database && len(use.Name.Parts) == 1 && namesCatalog {
		return e.useCatalog(first)
	}
	in, name, err := e.databaseName(use.Name)
	if err != nil {
		return err
	}
	if _, err := in.database(name); err != nil {
		return err
	}
	e.state.Catalog, _ = e.current()
	if len(use.Name.Parts) == 2 {
		e.state.Catalog = first
	}
	e.state.Database = name
	return nil
}

func (e *execution) createDatabase(create *statement.CreateDatabase) (*plan.Batch, error) {
	e, name, err := e.databaseName(create.Name)
	if err != nil {
		return nil, err
	}
	database := contracts.CatalogDatabase{Name: strings.ToLower(name)}
	if database.Name == globalDatabase {
		return nil, invalid("", "%s holds the global temporary views; choose another name", globalDatabase)
	}
	if err := checkName(database.Name); err != nil {
		return nil, err
	}
	if err := setDatabaseProperties(&database, create.Properties); err != nil {
		return nil, err
	}
	existing, err := e.findDatabase(name)
	switch {
	case err != nil:
		return nil, err
	case existing != nil && create.IfNotExists:
		return nil, nil
	case existing != nil:
		return nil, invalid("SCHEMA_ALREADY_EXISTS", "the database %s exists already; add IF NOT EXISTS", database.Name)
	}
	if create.Comment != nil {
		database.Comment = *create.Comment
	}
	if database.Location, err = e.newDatabaseLocation(database.Name, create.Location); err != nil {
		return nil, err
	}
	change := contracts.CatalogChange{Kind: contracts.CreateDatabase, Database: &database, IfNotExists: create.IfNotExists}
	return e.change(change, nil)
}

// locationIn is the location of a path that starts at a database's folder if it is relative. No path has none.
func (e *execution) locationIn(databaseName, where string) (string, error) {
	if where == "" {
		return "", nil
	}
	if startsAbsolute.MatchString(where) {
		return absolute(where, "")
	}
	database, err := e.database(databaseName)
	if err != nil {
		return "", err
	}
	warehouse, err := e.warehouseOf(database.Name)
	if err != nil {
		return "", err
	}
	return absolute(where, cmp.Or(warehouse, database.Location))
}

func setDatabaseProperties(database *contracts.CatalogDatabase, properties map[string]string) error {
	for _, key := range []string{"location", "owner"} {
		if _, given := properties[key]; given {
			return invalid("UNSUPPORTED_FEATURE.SET_NAMESPACE_PROPERTY", "the property %s is reserved; leave it out", key)
		}
	}
	database.Properties = withProperties(database.Properties, properties, &database.Comment)
	return nil
}

// withProperties adds properties to others. The one named comment is the comment.
func withProperties(old, added map[string]string, comment *string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, old)
	maps.Copy(all, added)
	if text, given := added["comment"]; given {
		*comment = text
		delete(all, "comment")
	}
	return all
}

func (e *execution) alterDatabase(alter *statement.AlterDatabase) (*plan.Batch, error) {
	e, name, err := e.databaseName(alter.Name)
	if err != nil {
		return nil, err
	}
	database, err := e.database(name)
	if err != nil {
		return nil, err
	}
	if alter.Location != "" {
		return nil, invalid("", "a database keeps its location; give LOCATION to its new tables")
	}
	if err := setDatabaseProperties(database, alter.Set); err != nil {
		return nil, err
	}
	for _, key := range alter.Unset {
		delete(database.Properties, key)
	}
	if alter.Comment != nil { // As in Spark, this does not replace the comment that DESCRIBE shows.
		return nil, nil
	}
	return e.change(contracts.CatalogChange{Kind: contracts.AlterDatabase, Database: database}, nil)
}

func (e *execution) dropDatabase(drop *statement.DropDatabase) (*plan.Batch, error) {
	e, name, err := e.databaseName(drop.Name)
	if err != nil {
		return nil, err
	}
	name = strings.ToLower(name)
	database, err := e.findDatabase(name)
	if err != nil {
		return nil, err
	}
	if database == nil && drop.IfExists {
		e.state.Emptied[e.databaseKey(name)] = remade
		return nil, nil
	}
	entries, err := e.entries(name)
	switch {
	case err != nil:
		return nil, err
	case name == contracts.DefaultDatabase:
		return nil, invalid("UNSUPPORTED_FEATURE.DROP_DATABASE", "%s", catalog.ErrDefaultDatabase)
	case len(entries) > 0 && !drop.Cascade:
		return nil, invalid("SCHEMA_NOT_EMPTY", "the database %s has %s; add CASCADE to drop all that it has",
			name, entries[0].Name)
	}
	for _, entry := range entries {
		e.state.changed(contracts.CatalogTable{Catalog: e.connection, TableName: entry.TableName}.String(), entry.Location)
	}
	change := contracts.CatalogChange{Kind: contracts.DropDatabase, Database: database}
	return e.change(change, map[string]emptying{e.databaseKey(name): remade})
}
