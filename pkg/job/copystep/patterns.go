package copystep

import (
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
)

// pattern is an entry of `tables` or `except`, or a name given with --table.
type pattern struct{ schema, table string }

func parsePattern(text string) pattern {
	schema, table, _ := connector.SplitTable(text) // It was checked with the job.
	return pattern{schema, table}
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?") }

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

func (p pattern) matcher(flags string) func(connector.ListedTable) bool {
	compile := func(part string) *regexp.Regexp {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(part, "?"))
		return regexp.MustCompile("(?s" + flags + ")^" + wildcards.Replace(quoted) + "$")
	}
	schema := compile(p.schema)
	table := compile(p.table)
	return func(listed connector.ListedTable) bool {
		inSchema := p.schema == "" && listed.Default || p.schema != "" && schema.MatchString(listed.Schema)
		return inSchema && table.MatchString(listed.Name)
	}
}

// find returns the positions of the tables that the pattern matches. Case is ignored, unless a plain name is spelled
// exactly as a table's. So one of two tables that differ only in case can be named.
func (p pattern) find(tables []connector.ListedTable) (found []int) {
	matches := p.matcher("")
	if hasWildcard(p.schema+p.table) || !slices.ContainsFunc(tables, matches) {
		matches = p.matcher("i")
	}
	for at, table := range tables {
		if matches(table) {
			found = append(found, at)
		}
	}
	return found
}

var plainName = regexp.MustCompile(`^[\pL\pN_-]+$`)

// spell writes a name as connector.SplitTable reads it. The schema may be "".
func spell(schema, table string) string {
	quote := func(name string) string {
		if plainName.MatchString(name) {
			return name
		}
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	if schema == "" {
		return quote(table)
	}
	return quote(schema) + "." + quote(table)
}

// nameOf is what a read calls the table. It does not depend on the pattern that found it, so neither does its cursor.
func nameOf(table connector.ListedTable) string {
	if table.Default {
		return spell("", table.Name)
	}
	return spell(table.Schema, table.Name)
}
