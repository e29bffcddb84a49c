package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file reads the statements that Delta and Iceberg add for looking after their tables.

// tableOrPath: name | string
func (p statementParser) tableOrPath() statement.Name {
	if p.peek(0).kind == stringToken {
		return statement.PathName(p.position(), contracts.DeltaTable, p.strings())
	}
	return p.objectName()
}

// refuseDeltaCommand names those of Delta's statements that are not supported, which are no errors of syntax.
func (p statementParser) refuseDeltaCommand() {
	switch at := p.peek(0); {
	case p.sees("CONVERT", "TO"):
		at.Refuse("CONVERT TO DELTA is not supported; copy the rows with CREATE TABLE … USING delta AS SELECT")
	case p.is("GENERATE"):
		at.Refuse("GENERATE is not supported; let the other program read the Delta table's log")
	case p.sees("REORG", "TABLE"):
		at.Refuse("REORG TABLE is not supported; OPTIMIZE rewrites the files that have deleted rows")
	}
}

// optimize: tableOrPath (WHERE expression)? (ZORDER BY ('(' name, … ')' | name, …))?
func (p statementParser) optimize(start statement.Start) statement.Statement {
	optimize := &statement.Optimize{Start: start, Table: p.tableOrPath()}
	if p.is("FULL") {
		p.peek(0).Refuse("OPTIMIZE … FULL is not supported, as it needs liquid clustering; write ZORDER BY")
	}
	if p.accept("WHERE") {
		optimize.Where = new(p.expressionText())
	}
	if !p.accept("ZORDER", "BY") {
		return optimize
	}
	if p.is("(") {
		optimize.ZOrderBy = enclosed(p.parser, p.zOrderColumn)
	} else {
		optimize.ZOrderBy = list(p.parser, p.zOrderColumn)
	}
	return optimize
}

func (p statementParser) zOrderColumn() string {
	name := p.name()
	if p.is(".") {
		p.peek(0).Refuse("ZORDER BY a field of a struct is not supported; name whole columns")
	}
	return name
}

// vacuum: tableOrPath (LITE | FULL | RETAIN number HOURS | DRY RUN)*
func (p statementParser) vacuum(start statement.Start) statement.Statement {
	vacuum := &statement.Vacuum{Start: start, Table: p.tableOrPath()}
	for {
		switch {
		case p.accept("LITE"), p.accept("FULL"): // They differ only in how the files are found.
		case p.is("USING"):
			p.peek(0).Refuse("VACUUM … USING INVENTORY is not supported; leave it out, and the table's folder is listed")
		case vacuum.Retain == nil && p.accept("RETAIN"):
			vacuum.Retain = new(p.hours())
		case p.accept("DRY", "RUN"):
			vacuum.DryRun = true
		default:
			return vacuum
		}
	}
}

func (p statementParser) hours() time.Duration {
	const mostHours = 100 * 366 * 24
	hours, err := strconv.ParseFloat(p.peek(0).text, 64)
	if p.peek(0).kind != numberToken || err != nil {
		p.expected("a number of hours")
	}
	p.next()
	p.expect("HOURS")
	return time.Duration(min(hours, mostHours) * float64(time.Hour))
}

// restore: TABLE? name TO? asOf
func (p statementParser) restore(start statement.Start) statement.Statement {
	p.accept("TABLE")
	restore := &statement.Restore{Start: start, Table: p.objectName()}
	p.accept("TO")
	if !p.seesAsOf() {
		p.expected("VERSION AS OF or TIMESTAMP AS OF")
	}
	restore.Version = p.textOf(func() { p.asOf() })
	return restore
}

// describeVersioned: HISTORY tableOrPath (LIMIT integer)? | DETAIL tableOrPath
func (p statementParser) describeVersioned(start statement.Start) statement.Statement {
	if p.next().key == "DETAIL" {
		return &statement.DescribeDetail{Start: start, Table: p.tableOrPath()}
	}
	history := &statement.DescribeHistory{Start: start, Table: p.tableOrPath()}
	if !p.accept("LIMIT") {
		return history
	}
	limit, err := strconv.ParseUint(p.peek(0).text, 10, 64)
	if p.peek(0).kind != numberToken || err != nil {
		p.expected("a whole number")
	}
	p.next()
	history.Limit = new(int(min(limit, math.MaxInt32)))
	return history
}

// parameters are those of each procedure, in Iceberg's order.
var parameters = map[statement.Procedure][]string{
	statement.RewriteDataFiles: {"table", "strategy", "sort_order", "options", "where"},
	statement.ExpireSnapshots: {
		"table", "older_than", "retain_last", "max_concurrent_deletes", "stream_results", "snapshot_ids",
		"clean_expired_metadata",
	},
	statement.RemoveOrphanFiles: {"table", "older_than", "location", "dry_run", "max_concurrent_deletes"},
}

// procedureCall: (name '.')? SYSTEM '.' name '(' ((name '=>')? constant), … ')'
func (p statementParser) procedureCall(start statement.Start) statement.Statement {
	at := p.peek(0)
	name := p.objectName()
	last := len(name.Parts) - 1
	call := &statement.Call{
		Start: start, Procedure: statement.Procedure(strings.ToLower(name.Parts[last])), Arguments: map[string]string{},
	}
	known := parameters[call.Procedure]
	if known == nil || last < 1 || last > 2 || !strings.EqualFold(name.Parts[last-1], "system") {
		at.Refuse("CALL %s is not supported; the procedures are system.%s, system.%s and system.%s", name,
			statement.RewriteDataFiles, statement.ExpireSnapshots, statement.RemoveOrphanFiles)
	}
	if last == 2 {
		call.Catalog = name.Parts[0]
	}
	var given []string
	var byName bool
	enclosed(p.parser, func() string {
		at := p.peek(0)
		var parameter string
		switch {
		case at.isName() && p.peek(1).key == "=>":
			byName = true
			parameter = strings.ToLower(p.name())
			p.next()
		case byName:
			at.Refuse("[UNEXPECTED_POSITIONAL_ARGUMENT] an argument without a name cannot follow one with a name")
		case len(given) < len(known):
			parameter = known[len(given)]
		}
		if !slices.Contains(known, parameter) || slices.Contains(given, parameter) {
			at.Refuse("%s takes each of these arguments once, and no other: %s", call.Procedure, strings.Join(known, ", "))
		}
		given = append(given, parameter)
		p.procedureArgument(call, parameter)
		return parameter
	})
	if call.Table.Parts == nil {
		at.Refuse("[REQUIRED_PARAMETER_NOT_FOUND] %s needs the argument `table`", call.Procedure)
	}
	return call
}

func (p statementParser) procedureArgument(call *statement.Call, parameter string) {
	position := p.position()
	node := p.expression()
	if parameter == "options" {
		call.Options = p.constantPairs(node)
		return
	}
	switch text := p.constantText(node); {
	case text == nil:
	case parameter == "table":
		call.Table = statement.Name{Position: position, Parts: tableInText(node.At(), *text)}
	default:
		call.Arguments[parameter] = *text
	}
}

// tableInText reads the name that an argument gives as a string. A path stands for the Iceberg table there.
func tableInText(at Span, text string) (parts []string) {
	if strings.Contains(text, "/") && !strings.Contains(text, "`") {
		return []string{string(contracts.IcebergTable), text}
	}
	if err := Catch(func() { parts = ParseObjectName(text) }); err != nil {
		at.Refuse("%.200q is not the name of a table", text)
	}
	return parts
}

func (p statementParser) constantPairs(node Expr) map[string]string {
	call, isCall := node.(*Call)
	if !isCall || call.Name != "map" || len(call.Args)%2 != 0 {
		node.At().Refuse("write the options as map('name', 'value', …)")
	}
	pairs := map[string]string{}
	for pair := range slices.Chunk(call.Args, 2) {
		key, value := p.constantText(pair[0]), p.constantText(pair[1])
		if key == nil || value == nil {
			pair[0].At().Refuse("an option's name and value cannot be NULL")
		}
		pairs[*key] = *value
	}
	return pairs
}
