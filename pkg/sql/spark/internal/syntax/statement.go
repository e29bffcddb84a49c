package syntax

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// statementParser reads the statements around queries. It parses their queries and expressions to check them and to
// find their ends, and keeps only their text.
type statementParser struct {
	*parser
	text statement.Source
	// places is the same text, indexed for finding positions.
	places statement.Source
}

// ParseStatement reads one statement of a script, and lists the functions that it calls. Evaluate computes a constant
// string. It refuses by a panic, for Catch.
func ParseStatement(source statement.Source, evaluate func(Expr) string) (statement.Statement, []*Call) {
	words := leadingWords(source.Text)
	refuseUnsupported(words)
	if raw := rawStatement(source, words); raw != nil {
		return raw, nil
	}
	p := statementParser{parser: newParser(source.Text, evaluate), text: source, places: source.Indexed()}
	parsed := p.statement()
	for p.is(";") {
		p.next()
	}
	p.expectEnd("the end of the statement")
	return parsed, p.parsed.Calls
}

// leadingWords returns a statement's first few tokens, as far as they are words. What follows may be no SQL at all.
func leadingWords(text string) []token {
	const most = 6
	l := lexer{text: text}
	var words []token
	for l.skipBlanks(); len(words) < most && l.at < len(text); l.skipBlanks() {
		start := l.at
		if !isWordByte(text[start]) {
			return append(words, token{Span: Span{start, start + 1}, kind: symbolToken, key: text[start : start+1]})
		}
		word := l.word()
		word.Span = Span{start, l.at}
		words = append(words, word)
		if l.at < len(text) && text[l.at] == '/' || words[0].key == "SET" && len(words) == 3 {
			break
		}
	}
	return words
}

func (p statementParser) position() statement.Position { return p.places.Locate(p.start()) }

func (p statementParser) statement() statement.Statement {
	start := statement.Start{Position: p.position()}
	switch {
	case p.seesChange():
		return p.changeStatement(start)
	case p.is("SELECT", "WITH", "VALUES", "FROM", "TABLE", "(", "INSERT"):
		return p.queryOrInsert(start)
	case p.is("CREATE", "REPLACE"):
		return p.create(start)
	case p.accept("ALTER"):
		return p.alter(start)
	case p.accept("DROP"):
		return p.drop(start)
	case p.accept("SHOW"):
		return p.show(start)
	case p.accept("DESCRIBE"), p.accept("DESC"):
		return p.describe(start)
	case p.accept("USE"):
		database := p.peek(1).isName() && p.acceptDatabase()
		return &statement.Use{Start: start, Database: database, Name: p.objectName()}
	case p.accept("SET"):
		return p.set(start)
	case p.accept("DECLARE"):
		return p.declare(start)
	case p.accept("EXECUTE", "IMMEDIATE"):
		return p.execute(start)
	case p.accept("EXPLAIN"):
		return p.explain(start)
	case p.accept("COMMENT", "ON"):
		return p.commentOn(start)
	case p.accept("LOAD", "DATA"):
		return p.loadData(start)
	case p.accept("EXIT"), p.accept("QUIT"):
		return &statement.Exit{Start: start}
	}
	return p.upkeep(start)
}

// upkeep reads the statements that look after a table that exists.
func (p statementParser) upkeep(start statement.Start) statement.Statement {
	switch {
	case p.accept("TRUNCATE"):
		p.expect("TABLE")
		return &statement.Truncate{Start: start, Table: p.objectName(), Partition: p.staticPartition()}
	case p.accept("OPTIMIZE"):
		return p.optimize(start)
	case p.accept("VACUUM"):
		return p.vacuum(start)
	case p.accept("RESTORE"):
		return p.restore(start)
	case p.accept("CALL"):
		return p.procedureCall(start)
	case p.accept("MSCK", "REPAIR"), p.accept("REPAIR"):
		return p.repair(start)
	case p.accept("ANALYZE"):
		return p.analyze(start)
	case p.accept("CACHE"):
		return p.cache(start)
	case p.accept("UNCACHE", "TABLE"):
		return &statement.Uncache{Start: start, IfExists: p.accept("IF", "EXISTS"), Table: p.objectName()}
	case p.accept("CLEAR", "CACHE"):
		return &statement.ClearCache{Start: start}
	case p.accept("REFRESH", "TABLE"):
		return &statement.Refresh{Start: start, Table: p.objectName()}
	case p.accept("REFRESH"):
		return &statement.Refresh{Start: start, Path: p.stringValue()}
	}
	p.refuseDeltaCommand()
	p.expected("a statement, such as SELECT, INSERT, CREATE or SET")
	return nil
}

func (p statementParser) explain(start statement.Start) statement.Statement {
	explain := &statement.Explain{Start: start}
	if p.is("EXTENDED", "FORMATTED", "CODEGEN", "COST") {
		explain.Mode = p.next().key
	}
	p.deeper()
	explain.Statement = p.statement()
	return explain
}

func (p statementParser) repair(start statement.Start) statement.Statement {
	p.expect("TABLE")
	repair := &statement.Repair{Start: start, Table: p.objectName(), Add: true}
	if p.is("ADD", "DROP", "SYNC") {
		repair.Add = !p.is("DROP")
		repair.Drop = !p.is("ADD")
		p.next()
		p.expect("PARTITIONS")
	}
	return repair
}

func (p statementParser) analyze(start statement.Start) statement.Statement {
	analyze := &statement.Analyze{Start: start}
	if p.accept("TABLES") {
		analyze.Database = p.inDatabase()
	} else {
		p.expect("TABLE")
		analyze.Table = p.objectName()
		analyze.Partition = p.partition()
	}
	p.expect("COMPUTE", "STATISTICS")
	switch {
	case p.accept("NOSCAN"):
		analyze.NoScan = true
	case analyze.Table.Parts == nil:
	case p.accept("FOR", "ALL", "COLUMNS"):
		analyze.AllColumns = true
	case p.accept("FOR", "COLUMNS"):
		analyze.Columns = list(p.parser, p.name)
	}
	return analyze
}

func (p statementParser) cache(start statement.Start) statement.Statement {
	cache := &statement.Cache{Start: start, Lazy: p.accept("LAZY")}
	p.expect("TABLE")
	at := p.peek(0)
	cache.Table = p.objectName()
	if p.accept("OPTIONS") {
		cache.Options = p.properties()
	}
	cache.Query = p.optionalQuery()
	if cache.Query != nil && len(cache.Table.Parts) > 1 {
		at.Refuse("[TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS] CACHE TABLE … AS makes a temporary view, which has no database")
	}
	return cache
}

func (p statementParser) drop(start statement.Start) statement.Statement {
	switch {
	case p.acceptDatabase():
		drop := &statement.DropDatabase{Start: start, IfExists: p.accept("IF", "EXISTS"), Name: p.objectName()}
		drop.Cascade = !p.accept("RESTRICT") && p.accept("CASCADE")
		return drop
	case p.accept("TEMPORARY", "VARIABLE"), p.accept("TEMP", "VARIABLE"), p.accept("TEMPORARY", "VAR"),
		p.accept("TEMP", "VAR"):
		return &statement.DropVariable{Start: start, IfExists: p.accept("IF", "EXISTS"), Name: p.objectName()}
	case !p.is("TABLE", "VIEW"):
		p.expected("TABLE, VIEW, DATABASE or TEMPORARY VARIABLE")
	}
	drop := &statement.Drop{Start: start, View: p.next().key == "VIEW"}
	drop.IfExists = p.accept("IF", "EXISTS")
	drop.Name = p.objectName()
	drop.Purge = !drop.View && p.accept("PURGE")
	return drop
}

func (p statementParser) acceptDatabase() bool {
	return p.accept("DATABASE") || p.accept("SCHEMA") || p.accept("NAMESPACE")
}

// ParseObjectName reads the name of a table, a view or a database. It refuses by a panic, for Catch.
func ParseObjectName(text string) []string {
	p := &parser{source: text, tokens: lex(text)}
	parts := p.objectParts()
	p.expectEnd("the end of the name")
	return parts
}

func (p statementParser) objectName() statement.Name {
	return statement.Name{Position: p.position(), Parts: p.objectParts()}
}

func (p *parser) objectParts() []string {
	parts := p.dottedName().Parts
	if p.is("-") && p.peek(-1).End == p.start() {
		p.peek(0).Refuse("[INVALID_IDENTIFIER] put a name with a hyphen in backticks")
	}
	return parts
}

// inDatabase: ((FROM | IN) name)?
func (p statementParser) inDatabase() statement.Name {
	if p.accept("FROM") || p.accept("IN") {
		return p.objectName()
	}
	return statement.Name{}
}

func (p statementParser) stringValue() string {
	if p.peek(0).kind != stringToken {
		p.expected("a string in quotes")
	}
	return p.strings()
}

// optionalString: (keywords string)?
func (p statementParser) optionalString(keywords ...string) *string {
	if !p.accept(keywords...) {
		return nil
	}
	return new(p.stringValue())
}

// textOf runs read, and returns the text that it has passed.
func (p statementParser) textOf(read func()) statement.Source {
	start := p.start()
	read()
	span := p.since(start)
	return p.text.SliceAt(span.Start, span.End, p.places.Locate(span.Start))
}

func (p statementParser) queryText() statement.Source { return p.textOf(func() { p.query() }) }

func (p statementParser) expressionText() statement.Source {
	return p.textOf(func() { p.expression() })
}

// optionalQuery: (AS? query)?
func (p statementParser) optionalQuery() *statement.Source {
	if !p.accept("AS") && !p.is("SELECT", "WITH", "VALUES", "FROM", "TABLE", "(") {
		return nil
	}
	return new(p.queryText())
}

// constantText is a constant cast to a string, or nil for NULL.
func (p statementParser) constantText(node Expr) *string {
	literal, written := node.(*Literal)
	switch {
	case written && literal.Kind == contracts.Void:
		return nil
	case written && literal.Kind == contracts.String: // This spares most statements a DuckDB.
		return new(literal.Text)
	}
	return new(p.evaluate(&Cast{exprNode: exprNode{node.At()}, Value: node, To: contracts.Of(contracts.String)}))
}

// partition: (PARTITION '(' name ('=' constant)?, … ')')?
func (p statementParser) partition() statement.Partition {
	if !p.accept("PARTITION") {
		return nil
	}
	seen := map[string]bool{}
	return enclosed(p.parser, func() statement.PartitionValue {
		at := p.peek(0)
		value := p.partitionValue()
		if seen[strings.ToLower(value.Column)] {
			at.Refuse("[DUPLICATE_KEY] PARTITION names %q twice", value.Column)
		}
		seen[strings.ToLower(value.Column)] = true
		return value
	})
}

func (p statementParser) partitionValue() statement.PartitionValue {
	column := p.name()
	if p.is("<", "<=", ">", ">=", "<>", "!=") {
		p.peek(0).Refuse("[PARSE_SYNTAX_ERROR] Spark names partitions with = only; list each one")
	}
	if !p.accept("=") && !p.accept("==") {
		return statement.PartitionValue{Column: column, Dynamic: true}
	}
	enclosed := p.is("(")
	node := p.expression()
	if enclosed || !isLiteral(node) {
		node.At().Refuse("[PARSE_SYNTAX_ERROR] a partition's value is a literal; " +
			"to compute it, name only the column here and give the value in the query")
	}
	text := p.constantText(node)
	if text == nil {
		return statement.PartitionValue{Column: column, Null: true}
	}
	return statement.PartitionValue{Column: column, Value: *text}
}

func isLiteral(node Expr) bool {
	switch node.(type) {
	case *Literal, *Number, *IntervalLiteral:
		return true
	default:
		return false
	}
}

// staticPartition is partition where each column needs a value.
func (p statementParser) staticPartition() statement.Partition {
	start := p.start()
	partition := p.partition()
	for _, value := range partition {
		if value.Dynamic {
			p.since(start).Refuse("[INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE] the partition column %q needs a value",
				value.Column)
		}
	}
	return partition
}

func (p statementParser) requiredPartition() statement.Partition {
	if !p.is("PARTITION") {
		p.expected("PARTITION")
	}
	return p.staticPartition()
}

// propertyKey: string | name ('.' name)*
func (p statementParser) propertyKey() string {
	if p.peek(0).kind == stringToken {
		return p.next().text
	}
	start := p.at
	p.dottedName()
	var key strings.Builder
	for _, part := range p.tokens[start:p.at] {
		key.WriteString(p.source[part.Start:part.End]) // Spark keeps the backticks of a key
	}
	return key.String()
}

// properties: '(' key '='? (string | number | TRUE | FALSE), … ')'
func (p statementParser) properties() map[string]string {
	return p.pairs(func() string {
		switch {
		case p.is("TRUE", "FALSE"):
			return strings.ToLower(p.next().key)
		case p.peek(0).kind == numberToken:
			return p.next().text
		default:
			return p.stringValue()
		}
	})
}

func (p statementParser) pairs(value func() string) map[string]string {
	pairs := map[string]string{}
	enclosed(p.parser, func() string {
		at := p.peek(0)
		key := p.propertyKey()
		if _, repeated := pairs[key]; repeated {
			at.Refuse("[DUPLICATE_KEY] the key %.100q is given twice", key)
		}
		p.accept("=")
		pairs[key] = value()
		return key
	})
	return pairs
}
