package syntax

import (
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

func (p statementParser) alter(start statement.Start) statement.Statement {
	if p.acceptDatabase() {
		return p.alterDatabase(start)
	}
	if !p.is("TABLE", "VIEW") {
		p.expected("TABLE, VIEW or DATABASE")
	}
	alter := &statement.Alter{Start: start, View: p.next().key == "VIEW"}
	alter.Name = p.objectName()
	if !alter.View && p.accept("RECOVER", "PARTITIONS") {
		return &statement.Repair{Start: start, Table: alter.Name, Add: true}
	}
	alter.Change = p.sharedChange()
	switch {
	case alter.Change != nil:
	case alter.View:
		alter.Change = p.viewChange()
	case p.is("PARTITION"):
		alter.Partition = p.staticPartition()
		alter.Change = p.partitionChange()
	default:
		alter.Change = p.tableChange()
	}
	return alter
}

func (p statementParser) alterDatabase(start statement.Start) statement.Statement {
	alter := &statement.AlterDatabase{Start: start, Name: p.objectName()}
	p.refuseCollation()
	switch {
	case p.accept("SET", "DBPROPERTIES"), p.accept("SET", "PROPERTIES"):
		alter.Set = p.properties()
	case p.accept("UNSET", "DBPROPERTIES"), p.accept("UNSET", "PROPERTIES"):
		alter.Unset = enclosed(p.parser, p.propertyKey)
	case p.accept("SET", "LOCATION"):
		alter.Location = p.location()
	default:
		p.expected("SET DBPROPERTIES, UNSET DBPROPERTIES or SET LOCATION")
	}
	return alter
}

// commentOn: (TABLE | DATABASE) name IS (string | NULL)
func (p statementParser) commentOn(start statement.Start) statement.Statement {
	database := p.acceptDatabase()
	if !database {
		p.expect("TABLE")
	}
	name := p.objectName()
	p.expect("IS")
	comment := ""
	if !p.accept("NULL") {
		comment = p.stringValue()
	}
	if database {
		return &statement.AlterDatabase{Start: start, Name: name, Comment: &comment}
	}
	return &statement.Alter{Start: start, Name: name, Change: &statement.SetComment{Comment: comment}}
}

// sharedChange reads what both a table and a view take, or returns nil.
func (p statementParser) sharedChange() statement.Change {
	switch {
	case p.accept("RENAME", "TO"):
		return &statement.Rename{To: p.objectName()}
	case p.accept("SET", "TBLPROPERTIES"):
		return &statement.SetProperties{Properties: p.properties()}
	case p.accept("UNSET", "TBLPROPERTIES"):
		return &statement.UnsetProperties{IfExists: p.accept("IF", "EXISTS"), Keys: enclosed(p.parser, p.propertyKey)}
	default:
		return nil
	}
}

func (p statementParser) viewChange() statement.Change {
	if p.accept("WITH", "SCHEMA") {
		return &statement.SetSchemaMode{Mode: p.schemaMode()}
	}
	query := p.optionalQuery()
	if query == nil {
		p.expected("AS, RENAME TO, SET TBLPROPERTIES, UNSET TBLPROPERTIES or WITH SCHEMA")
	}
	return &statement.SetQuery{Query: *query}
}

func (p statementParser) partitionChange() statement.Change {
	if p.accept("RENAME", "TO") {
		return &statement.RenamePartition{To: p.requiredPartition()}
	}
	return p.storageChange("RENAME TO, SET LOCATION or SET SERDE")
}

// hiveChanges start the forms of ALTER TABLE that Hive has and Spark has not.
var hiveChanges = words("CLUSTERED NOT SKEWED EXCHANGE ARCHIVE UNARCHIVE TOUCH COMPACT CONCATENATE")

// storageChange reads what both a table and a partition take. Choices lists all that could have stood here.
func (p statementParser) storageChange(choices string) statement.Change {
	switch {
	case p.accept("SET", "LOCATION"):
		return &statement.SetLocation{Location: p.location()}
	case p.accept("SET", "SERDE"):
		return &statement.SetSerde{RowFormat: p.serde()}
	case p.accept("SET", "SERDEPROPERTIES"):
		return &statement.SetSerde{RowFormat: statement.RowFormat{Properties: p.properties()}}
	case p.sees("SET", "FILEFORMAT"), p.sees("SET", "SKEWED"):
		p.next()
		fallthrough
	case hiveChanges[p.peek(0).key]:
		p.peek(0).Refuse("[INVALID_STATEMENT_OR_CLAUSE] ALTER TABLE … %s is Hive's, and Spark does not run it; "+
			"write the rows anew with INSERT OVERWRITE", p.peek(0).key)
	}
	p.expected(choices)
	return nil
}

func (p statementParser) tableChange() statement.Change {
	p.refuseCollation()
	p.refuseIcebergChange()
	switch {
	case p.accept("ADD", "COLUMNS"), p.accept("ADD", "COLUMN"):
		return &statement.AddColumns{Columns: maybeEnclosed(p.parser, p.newColumn)}
	case p.accept("REPLACE", "COLUMNS"):
		return &statement.ReplaceColumns{Columns: enclosed(p.parser, p.newColumn)}
	case p.accept("DROP", "COLUMNS"), p.accept("DROP", "COLUMN"):
		drop := &statement.DropColumns{IfExists: p.accept("IF", "EXISTS")}
		drop.Columns = maybeEnclosed(p.parser, p.objectName)
		return drop
	case p.accept("RENAME", "COLUMN"):
		rename := &statement.RenameColumn{Column: p.objectName()}
		p.expect("TO")
		rename.To = p.name()
		return rename
	case p.accept("ALTER"), p.accept("CHANGE"):
		p.accept("COLUMN")
		return &statement.AlterColumns{Columns: list(p.parser, p.columnChange)}
	case p.sees("CLUSTER", "BY"):
		p.peek(0).Refuse("ALTER TABLE … CLUSTER BY is not supported; leave it out, since it changes no rows")
	case p.accept("ADD"):
		return p.addPartitions()
	case p.accept("DROP"):
		return p.dropPartitions()
	}
	return p.storageChange("a change such as ADD COLUMNS, ADD PARTITION, DROP PARTITION, RENAME TO or SET LOCATION")
}

// icebergChanges start the forms of ALTER TABLE that Iceberg's and Delta's extensions add to Spark.
var icebergChanges = [][]string{
	{"ADD", "PARTITION", "FIELD"}, {"DROP", "PARTITION", "FIELD"}, {"REPLACE", "PARTITION", "FIELD"},
	{"SET", "IDENTIFIER", "FIELDS"}, {"DROP", "IDENTIFIER", "FIELDS"}, {"DROP", "FEATURE"},
	{"WRITE", "ORDERED"}, {"WRITE", "LOCALLY"}, {"WRITE", "UNORDERED"}, {"WRITE", "DISTRIBUTED"},
	{"CREATE", "BRANCH"}, {"REPLACE", "BRANCH"}, {"DROP", "BRANCH"},
	{"CREATE", "TAG"}, {"REPLACE", "TAG"}, {"DROP", "TAG"}, {"CREATE", "OR", "REPLACE"},
}

func (p statementParser) refuseIcebergChange() {
	for _, keywords := range icebergChanges {
		if p.sees(keywords...) {
			p.peek(0).Refuse("ALTER TABLE … %s is not supported; make that change with another program",
				strings.Join(keywords, " "))
		}
	}
}

// maybeEnclosed reads a list, with or without parentheses.
func maybeEnclosed[T any](p *parser, item func() T) []T {
	if p.is("(") {
		return enclosed(p, item)
	}
	return list(p, item)
}

func (p statementParser) addPartitions() statement.Change {
	if p.is("CONSTRAINT") || p.seesTableConstraint() {
		p.refuseConstraint()
	}
	add := &statement.AddPartitions{IfNotExists: p.accept("IF", "NOT", "EXISTS")}
	for more := true; more; more = p.is("PARTITION") {
		added := statement.NewPartition{Partition: p.requiredPartition()}
		if p.accept("LOCATION") {
			added.Location = p.location()
		}
		add.Partitions = append(add.Partitions, added)
	}
	return add
}

func (p statementParser) dropPartitions() statement.Change {
	if p.is("CONSTRAINT") {
		p.refuseConstraint()
	}
	drop := &statement.DropPartitions{IfExists: p.accept("IF", "EXISTS")}
	drop.Partitions = list(p.parser, p.requiredPartition)
	drop.Purge = p.accept("PURGE")
	return drop
}

// newColumn: name ('.' name)* type (NOT NULL | DEFAULT expression | COMMENT string | FIRST | AFTER name)*
func (p statementParser) newColumn() statement.NewColumn {
	var column statement.NewColumn
	path := p.dottedName().Parts
	column.Name = path[len(path)-1]
	if len(path) > 1 {
		column.Parent = path[:len(path)-1]
	}
	p.columnType(&column.Column)
	p.anyOrder(func() string {
		if p.is("FIRST", "AFTER") {
			column.Placement = p.placement()
			return "FIRST or AFTER"
		}
		return p.columnOption(&column.Column)
	})
	return column
}

func (p statementParser) placement() statement.Placement {
	if p.accept("AFTER") {
		return statement.Placement{After: p.name()}
	}
	return statement.Placement{First: p.accept("FIRST")}
}

func (p statementParser) columnChange() statement.ColumnChange {
	change := statement.ColumnChange{Name: p.objectName()}
	repeatsName := p.peek(0).key == p.peek(-1).key // as in CHANGE type type STRING
	endsAfter := func(tokens int) bool { return p.peek(tokens).kind == endToken || p.peek(tokens).key == "," }
	switch {
	case !repeatsName && p.accept("TYPE"):
		p.columnType(&change.To)
	case p.is("COMMENT") && p.peek(1).kind == stringToken:
		change.Comment = p.optionalString("COMMENT")
	case p.is("FIRST") && endsAfter(1), p.is("AFTER") && endsAfter(2):
		change.Placement = p.placement()
	case p.accept("SET", "NOT", "NULL"):
		change.SetNotNull = true
	case p.accept("DROP", "NOT", "NULL"):
		change.DropNotNull = true
	case p.accept("SET", "DEFAULT"):
		change.To.Default = p.defaultText()
	case p.accept("DROP", "DEFAULT"):
		change.DropDefault = true
	default:
		change.To.Name = p.name()
		p.columnType(&change.To)
		change.Comment = p.optionalString("COMMENT")
		change.Placement = p.placement()
	}
	return change
}
