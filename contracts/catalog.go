package contracts

import (
	"cmp"
	"time"
)

// CatalogConnection is the connection in which a name such as db.table is looked up.
const CatalogConnection = "catalog"

// IsCatalogConnection reports whether a name is CatalogConnection, in any spelling.
func IsCatalogConnection(name string) bool { return ConnectionKey(name) == CatalogConnection }

// DefaultDatabase is in every catalog, and a session starts in it.
const DefaultDatabase = "default"

// TableName names a table or a view of a catalog, in lower case.
type TableName struct {
	Database string `json:"database"`
	Name     string `json:"name"`
}

func (n TableName) String() string { return QuoteName(n.Database) + "." + QuoteName(n.Name) }

// CatalogDatabase is a database of a catalog.
type CatalogDatabase struct {
	Name string `json:"name"`
	// Location is the URL of the folder in which its managed tables lie.
	Location   string            `json:"location"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// TableKind says who owns a table's files.
type TableKind string

// The kinds of table, under Spark's names.
const (
	ManagedTable  TableKind = "MANAGED" // its files are deleted with it
	ExternalTable TableKind = "EXTERNAL"
	ViewTable     TableKind = "VIEW"
)

// ListedTable is a table or a view in the listing of a catalog.
type ListedTable struct {
	TableName
	Kind TableKind `json:"kind" enum:"MANAGED,EXTERNAL,VIEW"`
}

// CatalogColumn is a column of a table or a view.
type CatalogColumn struct {
	Column
	// Declared is the type in Spark DDL if it has CHAR or VARCHAR at any depth. Type has STRING in their places.
	Declared string `json:"declared,omitempty"`
	Comment  string `json:"comment,omitempty"`
	NotNull  bool   `json:"not_null,omitempty"`
	// Default is the Spark SQL of the value that an insert gives the column if it names none.
	Default string `json:"default,omitempty"`
	// ExistsDefault is the Spark SQL of its value in the files that were written before it was added.
	ExistsDefault string `json:"exists_default,omitempty"`
}

// CatalogTable is a table or a view of a catalog.
//
// Of a versioned table a catalog knows only the name, the kind, the format and the place. A session adds the rest from
// the table's log. One that a statement names by its place, as in delta.`path`, has no name.
type CatalogTable struct {
	TableName
	// Catalog is the connection that has it, unless that is CatalogConnection. Only a session sets it.
	Catalog string `json:"catalog,omitempty"`
	// ID tells the table from earlier and later ones of its name. It lasts through every change, a new name included.
	ID   string    `json:"id,omitempty"`
	Kind TableKind `json:"kind"`
	// Columns end with the partition columns, in the order of PartitionBy.
	Columns     []CatalogColumn `json:"columns"`
	PartitionBy []string        `json:"partition_by,omitempty"`
	// Partitioning takes the place of PartitionBy in a versioned table, whose columns keep their order.
	Partitioning []PartitionField `json:"partitioning,omitempty"`
	// CommitsInCatalog marks an Iceberg table whose current metadata is named by the catalog, and not in its folder.
	CommitsInCatalog bool `json:"commits_in_catalog,omitempty"`
	// Hive marks a table in Hive's form (STORED AS, ROW FORMAT), as opposed to one made with USING.
	Hive    bool    `json:"hive,omitempty"`
	Storage Storage `json:"storage,omitzero"`
	// Provider is what came after USING, if that is spelled otherwise than Storage.Format.
	Provider string `json:"provider,omitempty"`
	// Warehouse, if set, is the folder that a managed table was put in, in place of its database's.
	Warehouse string `json:"warehouse,omitempty"`
	// Location is the URL of a table's folder.
	Location   string            `json:"location,omitempty"`
	View       *View             `json:"view,omitempty"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"` // the user's own, without Spark's and Millrace's
	Created    time.Time         `json:"created,omitzero"`
	// Unsupported says why Millrace can neither read nor write the table, such as "it is stored as ORC".
	Unsupported string `json:"unsupported,omitempty"`
}

// String names the table as a statement would.
func (t CatalogTable) String() string {
	switch {
	case t.Name == "":
		return string(t.Storage.Format) + "." + QuoteName(t.Location)
	case t.Catalog != "":
		return ConnectionKey(t.Catalog) + "." + t.TableName.String()
	default:
		return t.TableName.String()
	}
}

// Connection is that of the table's catalog, or "" if the table has no name.
func (t CatalogTable) Connection() string {
	if t.Name == "" {
		return ""
	}
	return cmp.Or(t.Catalog, CatalogConnection)
}

// Versioned reports whether it is a Delta or an Iceberg table.
func (t CatalogTable) Versioned() bool { return t.Storage.Format.Versioned() }

// Schema is the table's columns with their types alone.
func (t CatalogTable) Schema() Schema {
	schema := make(Schema, len(t.Columns))
	for i, column := range t.Columns {
		schema[i] = column.Column
	}
	return schema
}

// DataColumns are the columns that lie in the table's files.
func (t CatalogTable) DataColumns() []CatalogColumn {
	return t.Columns[:len(t.Columns)-len(t.PartitionBy)]
}

// View is the definition of a stored view.
type View struct {
	// Text is its query in Spark SQL.
	Text string `json:"text"`
	// Database is where the query's unqualified names are looked up.
	Database string `json:"database,omitempty"`
	// Settings are those of Spark's that were set when it was made.
	Settings map[string]string `json:"settings,omitempty"`
	// QueryColumns are the names that the query's columns had then, which is how a view freezes a *.
	QueryColumns []string `json:"query_columns,omitempty"`
	// SchemaMode is BINDING, COMPENSATION, TYPE EVOLUTION or EVOLUTION.
	SchemaMode string `json:"schema_mode,omitempty"`
}

// PartitionValues has a value for each partition column in their order, as Spark spells it before escaping it for a
// folder's name. Nil is the default partition, which holds NULL and the empty string.
type PartitionValues []*string

// CatalogPartition is a partition of a table.
type CatalogPartition struct {
	Values PartitionValues `json:"values"`
	// Location is the URL of its folder.
	Location string `json:"location,omitempty"`
	// Storage is set if it differs from the table's. Its format may be one that Millrace cannot read, such as orc.
	Storage *Storage `json:"storage,omitempty"`
}

// ChangeKind is what a CatalogChange does.
type ChangeKind string

// The kinds of change.
const (
	CreateDatabase ChangeKind = "create database"
	AlterDatabase  ChangeKind = "alter database"
	// DropDatabase drops its tables too.
	DropDatabase ChangeKind = "drop database"
	CreateTable  ChangeKind = "create table" // or a view
	// AlterTable puts After in the place of Before. If it has another name, the catalog chooses its location.
	AlterTable ChangeKind = "alter table"
	DropTable  ChangeKind = "drop table"
	// ReplaceTable gives a versioned table the definition After and no rows, or creates it.
	ReplaceTable ChangeKind = "replace table"
	// TruncateTable deletes the files of Partitions, or of the whole table if it names none.
	TruncateTable  ChangeKind = "truncate table"
	AddPartitions  ChangeKind = "add partitions"
	DropPartitions ChangeKind = "drop partitions"
	// AlterPartition puts the second of Partitions in the place of the first. If it has other values, the catalog
	// chooses its location.
	AlterPartition ChangeKind = "alter partition"
	// RepairTable makes a table's partitions agree with its folders.
	RepairTable ChangeKind = "repair table"
)

// CatalogChange is the effect of a statement such as CREATE TABLE. The session has checked it against the catalog as
// it was then, and has settled every IF EXISTS.
type CatalogChange struct {
	Kind       ChangeKind       `json:"kind"`
	Connection string           `json:"connection"`
	Database   *CatalogDatabase `json:"database,omitempty"`
	// Before is the table as the session found it, and After as it is to be.
	Before     *CatalogTable      `json:"before,omitempty"`
	After      *CatalogTable      `json:"after,omitempty"`
	Partitions []CatalogPartition `json:"partitions,omitempty"`
	// Columns say how those of a versioned table come from Before to After, which tells a new name from a new column.
	Columns []ColumnEdit `json:"columns,omitempty"`
	// Adopts says that a new versioned table is the one that lies at its location already.
	Adopts bool `json:"adopts,omitempty"`
	// Upkeep is set for OptimizeTable and VacuumTable.
	Upkeep *Upkeep `json:"upkeep,omitempty"`
	// Purge makes the drop of an external Iceberg table delete its files.
	Purge bool `json:"purge,omitempty"`
	// IfNotExists leaves what another run has created since then, and OrReplace replaces it if it is a view.
	IfNotExists bool `json:"if_not_exists,omitempty"`
	OrReplace   bool `json:"or_replace,omitempty"`
	// RepairAdds and RepairDrops say whether a repair adds the partitions that have a folder, and drops those with none.
	RepairAdds  bool `json:"repair_adds,omitempty"`
	RepairDrops bool `json:"repair_drops,omitempty"`
}

// Table is the table that changes, or nil if a database does.
func (c CatalogChange) Table() *CatalogTable { return cmp.Or(c.Before, c.After) }

// InDatabase reports whether the change is the drop of a table of a connection that is no catalog.
func (c CatalogChange) InDatabase() bool {
	return !IsCatalogConnection(c.Connection) && c.Table() != nil && !c.Table().Versioned()
}

// Subject is the name of the table or database that changes.
func (c CatalogChange) Subject() string {
	switch table := c.Table(); {
	case table == nil:
		return QuoteName(c.Database.Name)
	case table.Name == "":
		return table.Location
	default:
		return table.TableName.String()
	}
}
