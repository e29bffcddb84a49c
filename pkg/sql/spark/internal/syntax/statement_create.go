package syntax

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

func (p statementParser) create(start statement.Start) statement.Statement {
	if p.accept("REPLACE") {
		p.expect("TABLE")
		return p.createTable(&statement.CreateTable{Start: start, Replace: true})
	}
	p.expect("CREATE")
	replace := p.accept("OR", "REPLACE")
	global := p.accept("GLOBAL")
	temporary := p.accept("TEMPORARY") || p.accept("TEMP")
	switch {
	case global && !temporary:
		p.expected("TEMPORARY")
	case p.accept("VIEW"):
		return p.createView(&statement.CreateView{Start: start, Replace: replace, Temporary: temporary, Global: global})
	case temporary && !replace && !global && p.accept("TABLE"):
		return p.temporaryTable(start)
	case temporary:
		p.expected("VIEW")
	case p.accept("TABLE"):
		return p.createTable(&statement.CreateTable{Start: start, Replace: replace, OrCreate: replace})
	case !replace && p.accept("EXTERNAL", "TABLE"):
		return p.createTable(&statement.CreateTable{Start: start, External: true})
	case !replace && p.acceptDatabase():
		return p.createDatabase(start)
	}
	p.expected("TABLE, VIEW or DATABASE")
	return nil
}

// anyOrder reads clauses in any order, each at most once. Read returns the name of the one it has read, or "".
func (p statementParser) anyOrder(read func() string) {
	seen := map[string]bool{}
	for {
		at := p.peek(0)
		clause := read()
		if clause == "" {
			return
		}
		if seen[clause] {
			at.Refuse("[DUPLICATE_CLAUSES] %s is given twice", clause)
		}
		seen[clause] = true
	}
}

func (p statementParser) createDatabase(start statement.Start) statement.Statement {
	create := &statement.CreateDatabase{Start: start, IfNotExists: p.accept("IF", "NOT", "EXISTS")}
	create.Name = p.objectName()
	p.anyOrder(func() string {
		switch {
		case p.is("COMMENT"):
			create.Comment = p.optionalString("COMMENT")
			return "COMMENT"
		case p.accept("LOCATION"):
			create.Location = p.location()
			return "LOCATION"
		case p.accept("WITH", "DBPROPERTIES"), p.accept("WITH", "PROPERTIES"):
			create.Properties = p.properties()
			return "WITH DBPROPERTIES"
		}
		p.refuseCollation()
		return ""
	})
	return create
}

func (p statementParser) refuseCollation() {
	if p.sees("DEFAULT", "COLLATION") {
		p.peek(0).Refuse("DEFAULT COLLATION is not supported; write COLLATE in the queries that need it")
	}
}

func (p statementParser) location() string {
	at := p.peek(0)
	location := p.stringValue()
	if location == "" {
		at.Refuse("[INVALID_EMPTY_LOCATION] a location cannot be empty")
	}
	return location
}

func (p statementParser) provider() string { return strings.Join(p.dottedName().Parts, ".") }

// createTable: (IF NOT EXISTS)? name (LIKE name | columns?) (USING name)? clauses (AS? query)?
func (p statementParser) createTable(table *statement.CreateTable) *statement.CreateTable {
	start := p.start()
	table.IfNotExists = !table.Replace && p.accept("IF", "NOT", "EXISTS")
	table.Name = p.objectName()
	switch {
	case p.is("LIKE") && (table.External || table.Replace):
		p.peek(0).Refuse("[PARSE_SYNTAX_ERROR] LIKE follows a plain CREATE TABLE; with LOCATION, the table is external")
	case p.is("CLONE"), p.sees("SHALLOW", "CLONE"), p.sees("DEEP", "CLONE"):
		p.peek(0).Refuse("CLONE is not supported; copy the rows with CREATE TABLE … USING delta AS SELECT")
	case p.accept("LIKE"):
		table.Like = new(p.objectName())
	case p.is("(") && !p.opensQuery(p.at):
		table.Columns = enclosed(p.parser, p.columnDefinition)
	}
	if table.Like == nil && p.accept("USING") {
		table.Storage.Using = p.provider()
	}
	p.anyOrder(func() string { return p.tableClause(table) })
	checkStorage(p.since(start), table.Storage)
	if table.Like != nil {
		return table
	}
	at := p.peek(0)
	table.Query = p.optionalQuery()
	if table.Query != nil && table.Columns != nil {
		at.Refuse("[PARSE_SYNTAX_ERROR] a table made by a query takes its columns and their types from it; " +
			"leave them out, also in PARTITIONED BY, or use INSERT")
	}
	return table
}

func (p statementParser) tableClause(table *statement.CreateTable) string {
	storage := &table.Storage
	switch {
	case p.rowFormat(storage):
		return "ROW FORMAT"
	case p.fileFormat(storage):
		return "STORED AS"
	case p.accept("LOCATION"):
		storage.Location = p.location()
		return "LOCATION"
	case p.accept("TBLPROPERTIES"):
		table.Properties = p.properties()
		return "TBLPROPERTIES"
	case table.Like != nil && p.accept("USING"):
		storage.Using = p.provider()
		return "USING"
	case table.Like != nil:
		return ""
	case p.accept("OPTIONS"):
		storage.Options = p.pairs(p.optionValue)
		return "OPTIONS"
	case p.is("COMMENT"):
		table.Comment = p.optionalString("COMMENT")
		return "COMMENT"
	case p.accept("PARTITIONED", "BY"):
		p.partitioning(table)
		return "PARTITIONED BY"
	case p.accept("CLUSTERED", "BY"):
		p.buckets(table)
		return "CLUSTERED BY"
	case p.accept("CLUSTER", "BY"):
		table.ClusterBy = enclosed(p.parser, p.objectName)
		return "CLUSTER BY"
	case p.sees("SKEWED", "BY"):
		p.peek(0).Refuse("[INVALID_STATEMENT_OR_CLAUSE] Spark has no SKEWED BY; leave it out")
	}
	p.refuseCollation()
	return ""
}

func (p statementParser) optionValue() string {
	node := p.expression()
	text := p.constantText(node)
	if text == nil {
		node.At().Refuse("[INVALID_SQL_SYNTAX.OPTION_IS_INVALID] an option cannot be NULL")
	}
	return *text
}

// partitioning: '(' (name | name type (COMMENT string)? | transform '(' … ')'), … ')'
func (p statementParser) partitioning(table *statement.CreateTable) {
	start := p.start()
	defined := 0
	items := enclosed(p.parser, func() statement.Transform {
		switch p.peek(1).key {
		case "(":
			return p.transform()
		case ",", ")":
			return statement.Transform{Function: contracts.Identity, Column: p.name()}
		}
		column := p.columnDefinition()
		if column.Default != "" {
			p.since(start).Refuse("[PARSE_SYNTAX_ERROR] a column that PARTITIONED BY defines takes no DEFAULT")
		}
		table.Columns = append(table.Columns, column)
		defined++
		return statement.Transform{Function: contracts.Identity, Column: column.Name}
	})
	if defined > 0 && defined < len(items) {
		p.since(start).Refuse("[PARSE_SYNTAX_ERROR] PARTITIONED BY gives a type for each of its columns, or for none")
	}
	for _, item := range items {
		if item.Function == contracts.Identity {
			table.PartitionedBy = append(table.PartitionedBy, item.Column)
		} else {
			table.Partitioning = items
		}
	}
}

// transform: name '(' (number ',' name | name (',' number)?) ')'
func (p statementParser) transform() statement.Transform {
	transform := statement.Transform{Function: strings.ToLower(p.name())}
	p.expect("(")
	if p.peek(0).kind == numberToken {
		transform.Size, _ = strconv.Atoi(p.size()) // size has checked it
		p.expect(",")
	}
	transform.Column = p.name()
	if p.is(".") {
		p.peek(0).Refuse("a partition by a field of a struct is not supported; compute it as a column")
	}
	if transform.Size == 0 && p.accept(",") {
		transform.Size, _ = strconv.Atoi(p.size())
	}
	p.expect(")")
	return transform
}

// buckets: names (SORTED BY '(' name (ASC | DESC)?, … ')')? INTO number BUCKETS
func (p statementParser) buckets(table *statement.CreateTable) {
	table.ClusteredBy = enclosed(p.parser, p.name)
	if p.accept("SORTED", "BY") {
		enclosed(p.parser, p.sortKey)
	}
	p.expect("INTO")
	table.Buckets, _ = strconv.Atoi(p.size()) // size has checked it
	p.expect("BUCKETS")
}

// columnDefinition: name type (NOT NULL | DEFAULT expression | COMMENT string)*
func (p statementParser) columnDefinition() statement.Column {
	if p.seesTableConstraint() {
		p.refuseConstraint()
	}
	column := statement.Column{}
	column.Name = p.name()
	p.columnType(&column)
	p.anyOrder(func() string { return p.columnOption(&column) })
	return column
}

func (p statementParser) seesTableConstraint() bool {
	return p.sees("PRIMARY", "KEY") || p.sees("FOREIGN", "KEY") || p.sees("UNIQUE", "(") || p.sees("CHECK", "(") ||
		p.is("CONSTRAINT") && slices.Contains([]string{"PRIMARY", "FOREIGN", "UNIQUE", "CHECK"}, p.peek(2).key)
}

func (p statementParser) refuseConstraint() {
	p.peek(0).Refuse("constraints such as PRIMARY KEY and CHECK are not supported; test the rows with assert_true")
}

func (p statementParser) columnOption(column *statement.Column) string {
	switch {
	case p.accept("NOT", "NULL"):
		column.NotNull = true
		return "NOT NULL"
	case p.accept("DEFAULT"):
		column.Default = p.defaultText()
		return "DEFAULT"
	case p.accept("COMMENT"):
		column.Comment = p.stringValue()
		return "COMMENT"
	case p.is("GENERATED"):
		p.peek(0).Refuse("GENERATED columns are not supported; compute the value in the INSERT")
	case p.is("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES"):
		p.refuseConstraint()
	}
	return ""
}

func (p statementParser) defaultText() string {
	start := p.start()
	p.expression()
	return p.source[start:p.since(start).End]
}

// delimiters are the clauses of ROW FORMAT DELIMITED in their order, with Hive's names for them.
var delimiters = []struct {
	keywords []string
	property string
}{
	{[]string{"FIELDS", "TERMINATED", "BY"}, "field.delim"},
	{[]string{"ESCAPED", "BY"}, "escape.delim"},
	{[]string{"COLLECTION", "ITEMS", "TERMINATED", "BY"}, "colelction.delim"}, // Hive spells it so
	{[]string{"MAP", "KEYS", "TERMINATED", "BY"}, "mapkey.delim"},
	{[]string{"LINES", "TERMINATED", "BY"}, "line.delim"},
	{[]string{"NULL", "DEFINED", "AS"}, "serialization.null.format"},
}

// rowFormat reads ROW FORMAT, and reports whether there is one.
func (p statementParser) rowFormat(storage *statement.Storage) bool {
	if !p.accept("ROW", "FORMAT") {
		return false
	}
	if p.accept("SERDE") {
		storage.RowFormat = new(p.serde())
		return true
	}
	p.expect("DELIMITED")
	properties := map[string]string{}
	for _, clause := range delimiters {
		at := p.peek(0)
		value := p.optionalString(clause.keywords...)
		if value == nil {
			continue
		}
		if _, separated := properties["field.delim"]; clause.property == "escape.delim" && !separated {
			at.Refuse("[PARSE_SYNTAX_ERROR] ESCAPED BY follows FIELDS TERMINATED BY")
		}
		if clause.property == "line.delim" && *value != "\n" {
			at.Refuse(`[PARSE_SYNTAX_ERROR] LINES TERMINATED BY takes only '\n'`)
		}
		properties[clause.property] = *value
	}
	if separator, given := properties["field.delim"]; given {
		properties["serialization.format"] = separator
	}
	storage.RowFormat = &statement.RowFormat{Properties: properties}
	return true
}

// serde: class (WITH SERDEPROPERTIES properties)?
func (p statementParser) serde() statement.RowFormat {
	format := statement.RowFormat{Serde: p.stringValue()}
	if p.accept("WITH", "SERDEPROPERTIES") {
		format.Properties = p.properties()
	}
	return format
}

// fileFormat reads STORED AS, and reports whether there is one.
func (p statementParser) fileFormat(storage *statement.Storage) bool {
	if p.sees("STORED", "BY") {
		p.peek(0).Refuse("[INVALID_STATEMENT_OR_CLAUSE] Spark has no STORED BY; " +
			"reach the other system through a connection, as CONNECTION.database.table")
	}
	if !p.accept("STORED", "AS") {
		return false
	}
	if p.accept("INPUTFORMAT") {
		storage.InputFormat = p.stringValue()
		p.expect("OUTPUTFORMAT")
		storage.OutputFormat = p.stringValue()
		return true
	}
	storage.StoredAs = strings.ToLower(p.name())
	return true
}

// checkStorage refuses the clauses that Spark does not take together.
func checkStorage(at Span, storage statement.Storage) {
	format := storage.RowFormat
	switch {
	case storage.Using != "" && (format != nil || storage.StoredAs != "" || storage.InputFormat != ""):
		at.Refuse("[PARSE_SYNTAX_ERROR] USING cannot stand with ROW FORMAT or STORED AS")
	case storage.Location != "" && hasPathOption(storage):
		at.Refuse("[PARSE_SYNTAX_ERROR] give the folder once: as LOCATION or as the option path")
	case format == nil || storage.StoredAs == "" || storage.StoredAs == "textfile":
	case format.Serde == "" || storage.StoredAs != "sequencefile" && storage.StoredAs != "rcfile":
		at.Refuse("[PARSE_SYNTAX_ERROR] this ROW FORMAT cannot stand with STORED AS %s; leave it out",
			strings.ToUpper(storage.StoredAs))
	}
}

func hasPathOption(storage statement.Storage) bool {
	for key := range storage.Options {
		if strings.EqualFold(key, "path") {
			return true
		}
	}
	return false
}
