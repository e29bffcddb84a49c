package syntax

import "github.com/millrace-etl/millrace/pkg/sql/spark/statement"

var listings = map[string]statement.Listing{
	"CATALOGS": statement.Catalogs, "DATABASES": statement.Databases, "SCHEMAS": statement.Databases,
	"NAMESPACES": statement.Databases, "TABLES": statement.Tables, "VIEWS": statement.Views,
}

func (p statementParser) show(start statement.Start) statement.Statement {
	switch {
	case listings[p.peek(0).key] != "":
		return &statement.Show{Start: start, Listing: listings[p.next().key], In: p.inDatabase(), Pattern: p.pattern()}
	case p.accept("TABLE", "EXTENDED"):
		show := &statement.Show{Start: start, Listing: statement.TablesExtended, In: p.inDatabase()}
		p.expect("LIKE")
		show.Pattern = new(p.stringValue())
		show.Partition = p.staticPartition()
		return show
	case p.accept("PARTITIONS"):
		return &statement.ShowPartitions{Start: start, Table: p.objectName(), Partition: p.staticPartition()}
	case p.sees("COLUMNS", "FROM"), p.sees("COLUMNS", "IN"):
		p.next()
		return &statement.ShowColumns{Start: start, Table: p.inDatabase(), In: p.inDatabase()}
	case p.accept("TBLPROPERTIES"):
		show := &statement.ShowProperties{Start: start, Table: p.objectName()}
		if p.accept("(") {
			show.Key = new(p.propertyKey())
			p.expect(")")
		}
		return show
	case p.accept("CREATE", "TABLE"):
		return &statement.ShowCreateTable{Start: start, Table: p.objectName(), AsSerde: p.accept("AS", "SERDE")}
	case p.accept("CURRENT") && p.acceptDatabase():
		return &statement.ShowCurrentDatabase{Start: start}
	case p.is("FUNCTIONS"), p.is("ALL", "SYSTEM", "USER") && p.peek(1).key == "FUNCTIONS":
		return p.showFunctions(start)
	}
	p.expected("DATABASES, TABLES, VIEWS, PARTITIONS, COLUMNS IN, TBLPROPERTIES, CREATE TABLE or CURRENT DATABASE")
	return nil
}

// pattern: (LIKE? string)?
func (p statementParser) pattern() *string {
	if !p.accept("LIKE") && p.peek(0).kind != stringToken {
		return nil
	}
	return new(p.stringValue())
}

func (p statementParser) showFunctions(start statement.Start) statement.Statement {
	show := &statement.ShowFunctions{Start: start, Kind: "ALL"}
	if !p.is("FUNCTIONS") {
		show.Kind = p.next().key
	}
	p.expect("FUNCTIONS")
	show.In = p.inDatabase()
	p.accept("LIKE")
	if !p.peek(0).isName() {
		show.Pattern = p.pattern()
		return show
	}
	name := p.objectName()
	last := len(name.Parts) - 1
	show.Pattern = &name.Parts[last]
	if last > 0 {
		show.In = statement.Name{Position: name.Position, Parts: name.Parts[:last]}
	}
	return show
}

func (p statementParser) describe(start statement.Start) statement.Statement {
	// Each of these words is a table's name if nothing follows it.
	if p.peek(1).kind != endToken && p.peek(1).key != "." {
		switch {
		case p.acceptDatabase():
			extended := p.peek(1).isName() && p.accept("EXTENDED")
			return &statement.DescribeDatabase{Start: start, Extended: extended, Name: p.objectName()}
		case p.is("HISTORY", "DETAIL") && (p.peek(1).isName() || p.peek(1).kind == stringToken):
			return p.describeVersioned(start)
		case p.accept("QUERY"), p.is("SELECT", "WITH", "VALUES", "FROM", "("):
			return &statement.DescribeQuery{Start: start, Query: p.queryText()}
		}
		p.accept("TABLE")
	}
	describe := &statement.DescribeTable{Start: start}
	describe.Extended = p.peek(1).isName() && (p.accept("EXTENDED") || p.accept("FORMATTED"))
	describe.Table = p.objectName()
	if p.sees("PARTITION", "(") {
		describe.Partition = p.staticPartition()
	}
	if p.peek(0).isName() && !p.sees("AS", "JSON") {
		describe.Column = p.objectName()
	}
	describe.AsJSON = p.accept("AS", "JSON")
	if describe.AsJSON && !describe.Extended {
		p.peek(-1).Refuse("[DESCRIBE_JSON_NOT_EXTENDED] AS JSON needs DESCRIBE EXTENDED")
	}
	return describe
}
