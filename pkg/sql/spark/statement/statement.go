package statement

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Statement is a pointer to one of this package's statement types. Its position is that of its first word.
type Statement interface {
	At() Position
	isStatement()
}

// Start is embedded in every statement.
type Start struct{ Position }

func (Start) isStatement() {}

// Name is a name with dots, as it was spelled. It has no parts where an optional name was left out.
type Name struct {
	Position
	Parts []string
	// AsOf is the version that a query asks for, of a table that it reads.
	AsOf contracts.AsOf
}

// String is the name as SQL.
func (n Name) String() string {
	quoted := make([]string, len(n.Parts))
	for i, part := range n.Parts {
		quoted[i] = contracts.QuoteName(part)
	}
	return strings.Join(quoted, ".")
}

// Query is a statement that is only a query.
type Query struct {
	Start
	Source Source
}

// Insert is an INSERT, or the several of FROM … INSERT … INSERT ….
type Insert struct {
	Start
	Into []Insertion
}

// Insertion writes a query's rows to a table, or to a Directory if that is set.
type Insertion struct {
	Position
	Table       Name
	Directory   *Directory
	Overwrite   bool
	Partition   Partition
	IfNotExists bool
	Columns     []string // the column list, or nil
	ByName      bool
	// FillsFields gives NULL to the fields that a struct lacks. No text asks for that.
	FillsFields bool
	// AnyCast takes all that CAST converts, as a Delta table does. No text asks for that.
	AnyCast bool
	// AddsColumns makes new columns of the values beyond the table's, where they go by position. No text asks for that.
	AddsColumns bool
	// Defaulted lists the columns that have a default which only their database knows. Those that are given no value
	// are left out of the rows. No text asks for that.
	Defaulted []string
	Options   map[string]string // of WITH (…) after the table's name
	// Query stands alone: it includes a WITH that came before INSERT, and the FROM of a multi-insert.
	Query Source
}

// Directory is the target of INSERT OVERWRITE DIRECTORY. The path is Storage.Location, or else the option path.
type Directory struct {
	Local   bool
	Storage Storage
}

// Partition is what PARTITION (…) lists, in its order. It is nil where there is no such clause.
type Partition []PartitionValue

// PartitionValue is column = constant, or a column alone, which is Dynamic.
type PartitionValue struct {
	Column string
	// Value is the constant cast to a string, which is what Spark keeps of it.
	Value         string
	Null, Dynamic bool
}

// LoadData is LOAD DATA.
type LoadData struct {
	Start
	Path             string
	Local, Overwrite bool
	Table            Name
	Partition        Partition
}

// Use is USE. Database says that DATABASE, SCHEMA or NAMESPACE came before the name.
type Use struct {
	Start
	Name     Name
	Database bool
}

// SetCatalog is SET CATALOG.
type SetCatalog struct {
	Start
	Name string
}

// Set is SET key = value. The value is the rest of the statement as it was written, quotes included.
type Set struct {
	Start
	Key, Value string
}

// ShowSettings is SET key, or SET and SET -v when Key is empty.
type ShowSettings struct {
	Start
	Key string
}

// Reset is RESET key, or RESET when Key is empty.
type Reset struct {
	Start
	Key string
}

// SetTimeZone is SET TIME ZONE. An interval is given as an offset such as +05:30. Zone is empty for LOCAL.
type SetTimeZone struct {
	Start
	Zone  string
	Local bool
}

// Declare is DECLARE VARIABLE. It has a Type, a Default or both.
type Declare struct {
	Start
	Names   []Name
	Replace bool
	Type    *contracts.Type
	Default *Source // an expression
}

// SetVariables is SET VAR. Query has a column for each name. With no row, the variables become NULL; two are an error.
// A column that is just the word DEFAULT stands for its variable's default.
type SetVariables struct {
	Start
	Names []Name
	Query Source
}

// DropVariable is DROP TEMPORARY VARIABLE.
type DropVariable struct {
	Start
	Name     Name
	IfExists bool
}

// Cache is CACHE TABLE. With a Query, it also makes a temporary view.
type Cache struct {
	Start
	Table   Name
	Lazy    bool
	Options map[string]string
	Query   *Source
}

// Uncache is UNCACHE TABLE.
type Uncache struct {
	Start
	Table    Name
	IfExists bool
}

// ClearCache is CLEAR CACHE.
type ClearCache struct{ Start }

// Refresh is REFRESH TABLE, or else REFRESH with a Path.
type Refresh struct {
	Start
	Table Name
	Path  string
}

// Analyze is ANALYZE TABLE, or ANALYZE TABLES when Table has no parts.
type Analyze struct {
	Start
	Table, Database    Name
	Partition          Partition
	NoScan, AllColumns bool
	Columns            []string
}

// Explain is EXPLAIN. Mode is "", EXTENDED, FORMATTED, CODEGEN or COST.
type Explain struct {
	Start
	Mode      string
	Statement Statement
}

// Execute is EXECUTE IMMEDIATE. Text is the expression that gives the statement.
type Execute struct {
	Start
	Text  Source
	Into  []Name
	Using []Argument
}

// Argument is an expression after USING. Its Name may be "".
type Argument struct {
	Name  string
	Value Source
}

// Exit is the shell's EXIT or QUIT, which ends the script.
type Exit struct{ Start }
