package statement

import "github.com/millrace-etl/millrace/contracts"

// Column is the definition of a table's column. Its ExistsDefault is not set.
type Column = contracts.CatalogColumn

// Storage is the clauses that say how and where rows are kept. Using excludes RowFormat and the three of STORED AS.
type Storage struct {
	Using                     string            // as it was spelled
	Options                   map[string]string // with keys as they were spelled
	RowFormat                 *RowFormat
	StoredAs                  string // in lower case
	InputFormat, OutputFormat string
	Location                  string
}

// RowFormat is ROW FORMAT SERDE, or ROW FORMAT DELIMITED when Serde is empty. Properties then has its clauses under
// Hive's names, such as field.delim and serialization.null.format.
type RowFormat struct {
	Serde      string
	Properties map[string]string
}

// CreateDatabase is CREATE DATABASE, SCHEMA or NAMESPACE.
type CreateDatabase struct {
	Start
	Name        Name
	IfNotExists bool
	Comment     *string
	Location    string
	Properties  map[string]string
}

// AlterDatabase is ALTER DATABASE, and COMMENT ON DATABASE. It has one change.
type AlterDatabase struct {
	Start
	Name     Name
	Set      map[string]string
	Unset    []string
	Location string
	Comment  *string // empty for IS NULL
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	Start
	Name              Name
	IfExists, Cascade bool
}

// CreateTable is CREATE TABLE, with AS SELECT or LIKE, and REPLACE TABLE.
type CreateTable struct {
	Start
	Name                  Name
	External, IfNotExists bool
	// Replace marks both REPLACE TABLE and CREATE OR REPLACE TABLE, and OrCreate the second.
	Replace, OrCreate bool
	// Columns ends with those that PARTITIONED BY defines with a type.
	Columns       []Column
	PartitionedBy []string
	// Partitioning has all the items of PARTITIONED BY, if one of them is no plain column.
	Partitioning []Transform
	// ClusteredBy and Buckets are Hive's bucketing. ClusterBy is CLUSTER BY (…).
	ClusteredBy []string
	Buckets     int
	ClusterBy   []Name
	Storage     Storage
	Comment     *string
	Properties  map[string]string
	Like        *Name
	Query       *Source
}

// Transform is an item of PARTITIONED BY, such as days(at) or bucket(16, id).
type Transform struct {
	// Function is in lower case, and is identity for a plain column.
	Function string
	Column   string
	Size     int
}

// Drop is DROP TABLE or DROP VIEW.
type Drop struct {
	Start
	Name                  Name
	View, IfExists, Purge bool
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	Start
	Table     Name
	Partition Partition
}

// Repair is MSCK REPAIR TABLE, and ALTER TABLE … RECOVER PARTITIONS.
type Repair struct {
	Start
	Table     Name
	Add, Drop bool
}

// SchemaMode says how a view follows changes in the types and the columns of its tables.
type SchemaMode string

// The modes, as WITH SCHEMA names them.
const (
	Binding       SchemaMode = "BINDING"
	Compensation  SchemaMode = "COMPENSATION"
	TypeEvolution SchemaMode = "TYPE EVOLUTION"
	Evolution     SchemaMode = "EVOLUTION"
)

// CreateView is CREATE VIEW … AS.
type CreateView struct {
	Start
	Name                 Name
	Replace, IfNotExists bool
	Temporary, Global    bool
	Columns              []Column // names and comments only
	Comment              *string
	Properties           map[string]string
	Mode                 SchemaMode // empty if none was given
	Query                Source
}

// CreateFileView is CREATE TEMPORARY VIEW … USING, and its old spelling CREATE TEMPORARY TABLE … USING.
type CreateFileView struct {
	Start
	Name            Name
	Replace, Global bool
	Columns         []Column
	Using           string
	Options         map[string]string
}
