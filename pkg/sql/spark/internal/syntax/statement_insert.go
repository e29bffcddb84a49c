package syntax

import (
	"slices"

	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// MaxInserts is the most INSERTs that one FROM may have. Each holds a copy of the FROM.
const MaxInserts = 256

func (p *parser) seesInsert() bool { return p.sees("INSERT", "INTO") || p.sees("INSERT", "OVERWRITE") }

// queryOrInsert: query | (WITH …)? target query | (WITH …)? FROM … (target SELECT …)+
func (p statementParser) queryOrInsert(start statement.Start) statement.Statement {
	if !p.hasInsert() {
		return &statement.Query{Start: start, Source: p.queryText()}
	}
	var shared []statement.Source
	if p.is("WITH") {
		shared = append(shared, p.textOf(func() { p.commonTables() }))
	}
	if p.is("FROM") {
		return &statement.Insert{Start: start, Into: p.multiInsert(shared)}
	}
	into := p.insertTarget()
	nested := p.is("WITH") && shared != nil
	into.Query = p.queryText()
	if nested {
		into.Query = statement.Join(statement.Source{Text: "("}, into.Query, statement.Source{Text: ")"})
	}
	into.Query = statement.Join(append(shared, into.Query)...)
	return &statement.Insert{Start: start, Into: []statement.Insertion{into}}
}

// hasInsert looks ahead for an INSERT.
func (p statementParser) hasInsert() bool {
	ahead := *p.parser
	for ; !ahead.atEnd(); ahead.at++ {
		if ahead.seesInsert() {
			return true
		}
	}
	return p.is("INSERT")
}

func (p statementParser) multiInsert(shared []statement.Source) []statement.Insertion {
	var from Relation
	shared = append(shared, p.textOf(func() {
		p.expect("FROM")
		from = p.from()
	}))
	var inserts []statement.Insertion
	for more := true; more; more = p.is("INSERT") {
		if len(inserts) == MaxInserts {
			p.peek(0).Refuse("one FROM takes at most %d INSERTs; split the statement", MaxInserts)
		}
		into := p.insertTarget()
		body := p.textOf(func() { p.clauses(p.selectQuery(from)) })
		into.Query = statement.Join(append(slices.Clone(shared), body)...)
		inserts = append(inserts, into)
	}
	return inserts
}

// insertTarget: INSERT (INTO | OVERWRITE) TABLE? name (WITH options)? partition? (IF NOT EXISTS)? (BY NAME | columns)?
func (p statementParser) insertTarget() statement.Insertion {
	into := statement.Insertion{Position: p.position()}
	p.expect("INSERT")
	into.Overwrite = p.accept("OVERWRITE")
	if !into.Overwrite {
		p.expect("INTO")
	}
	if into.Overwrite && p.seesDirectory() {
		into.Directory = p.directory()
		return into
	}
	p.accept("TABLE")
	into.Table = p.objectName()
	if p.sees("WITH", "(") {
		p.next()
		into.Options = p.properties()
	}
	if p.is("REPLACE") {
		p.peek(0).Refuse("REPLACE WHERE follows the table's name in an INSERT INTO that is a statement of its own")
	}
	into.Partition = p.partition()
	if p.is("IF") {
		p.checkIfNotExists(into)
		into.IfNotExists = true
	}
	into.ByName = p.accept("BY", "NAME")
	if !into.ByName && p.is("(") && !p.opensQuery(p.at) {
		into.Columns = enclosed(p.parser, p.name)
	}
	return into
}

func (p statementParser) checkIfNotExists(into statement.Insertion) {
	at := p.peek(0)
	p.expect("IF", "NOT", "EXISTS")
	isDynamic := func(value statement.PartitionValue) bool { return value.Dynamic }
	if !into.Overwrite || into.Partition == nil || slices.ContainsFunc(into.Partition, isDynamic) {
		at.Refuse("[PARSE_SYNTAX_ERROR] IF NOT EXISTS needs INSERT OVERWRITE, and a value for each partition column")
	}
}

func (p statementParser) seesDirectory() bool {
	return p.sees("LOCAL", "DIRECTORY") || p.sees("DIRECTORY", "USING") ||
		p.is("DIRECTORY") && p.peek(1).kind == stringToken
}

// directory: LOCAL? DIRECTORY (path? USING name (OPTIONS …)? | path rowFormat? (STORED AS …)?)
func (p statementParser) directory() *statement.Directory {
	start := p.start()
	directory := &statement.Directory{Local: p.accept("LOCAL")}
	storage := &directory.Storage
	p.expect("DIRECTORY")
	if !p.is("USING") {
		storage.Location = p.location()
	}
	if !p.accept("USING") {
		p.rowFormat(storage)
		p.fileFormat(storage)
		checkStorage(p.since(start), *storage)
		return directory
	}
	storage.Using = p.provider()
	if p.accept("OPTIONS") {
		storage.Options = p.properties()
	}
	if hasPathOption(*storage) == (storage.Location != "") {
		p.since(start).Refuse("[PARSE_SYNTAX_ERROR] give the directory once: after DIRECTORY, or as the option path")
	}
	return directory
}

// loadData: LOCAL? INPATH path OVERWRITE? INTO TABLE name partition?
func (p statementParser) loadData(start statement.Start) statement.Statement {
	load := &statement.LoadData{Start: start, Local: p.accept("LOCAL")}
	p.expect("INPATH")
	load.Path = p.stringValue()
	load.Overwrite = p.accept("OVERWRITE")
	p.expect("INTO", "TABLE")
	load.Table = p.objectName()
	load.Partition = p.staticPartition()
	return load
}
