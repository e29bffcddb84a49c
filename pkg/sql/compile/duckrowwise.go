package compile

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// duckFunction is what DuckDB's catalog says of all overloads of a name.
type duckFunction struct {
	perRow bool     // none is an aggregate, a window function or unstable
	macros []string // the bodies of those that are macros
}

var duckCatalog struct {
	sync.Mutex
	functions map[string]duckFunction
}

// duckFunctions reads the catalog once a process, as that is slow and it never changes.
func duckFunctions(ctx context.Context, session *duck.Session) (map[string]duckFunction, error) {
	duckCatalog.Lock()
	defer duckCatalog.Unlock()
	if duckCatalog.functions != nil {
		return duckCatalog.functions, nil
	}
	rows, err := session.QueryContext(ctx, `
		SELECT DISTINCT lower(function_name), coalesce(macro_definition, ''),
		       function_type = 'macro' OR (function_type = 'scalar' AND stability = 'CONSISTENT')
		FROM duckdb_functions() WHERE function_type IN ('scalar', 'macro', 'aggregate', 'window')`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	functions := map[string]duckFunction{"unnest": {perRow: true}, "unlist": {perRow: true}}
	for rows.Next() {
		var name, body string
		var perRow bool
		if err := rows.Scan(&name, &body, &perRow); err != nil {
			return nil, err
		}
		function, seen := functions[name]
		function.perRow = perRow && (function.perRow || !seen)
		if body != "" {
			function.macros = append(function.macros, body)
		}
		functions[name] = function
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	duckCatalog.functions = functions
	return functions, nil
}

var (
	perRowClasses = []string{
		"", "BETWEEN", "CASE", "CAST", "COLLATE", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT", "FUNCTION",
		"LAMBDA", "OPERATOR", "PARAMETER", "POSITIONAL_REFERENCE", "STAR", "TYPE",
	}
	// Bare words that parse as columns, but whose value depends on the chunk or the clock.
	unstableWords = []string{
		"rowid", "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
	}
	// Functions that read the clock though the catalog calls them consistent.
	clockFunctions = []string{"age", "current_localtime", "current_localtimestamp"}
)

// rowWiseProof accepts only filters and projections of one table. A query with anything else runs on its whole input.
type rowWiseProof struct {
	ctx       context.Context
	session   *duck.Session
	functions map[string]duckFunction
}

func (p rowWiseProof) query(n node) bool {
	plain := n.text("type") == "SELECT_NODE" && n.text("aggregate_handling") == "STANDARD_HANDLING" &&
		len(n.child("cte_map").list("map")) == 0
	for _, clause := range []string{"modifiers", "group_expressions", "group_sets", "having", "qualify", "sample"} {
		items, isList := n[clause].([]any)
		plain = plain && (n[clause] == nil || isList && len(items) == 0)
	}
	return plain && p.table(n.child("from_table")) && p.all(n.children("from_table"))
}

func (p rowWiseProof) table(n node) bool {
	if n["sample"] != nil {
		return false
	}
	return n.text("type") == "BASE_TABLE" || n.text("type") == "SUBQUERY" && p.query(n.child("subquery").child("node"))
}

func (p rowWiseProof) all(expressions []node) bool {
	return !slices.ContainsFunc(expressions, func(n node) bool { return !p.expression(n) })
}

func (p rowWiseProof) expression(n node) bool {
	names, _ := n["column_names"].([]any)
	for _, name := range names {
		if word, _ := name.(string); slices.Contains(unstableWords, strings.ToLower(word)) {
			return false
		}
	}
	if name := functionName(n); name != "" && !p.function(name) {
		return false
	}
	return slices.Contains(perRowClasses, n.text("class")) && p.all(n.children(""))
}

func (p rowWiseProof) function(name string) bool {
	function := p.functions[name]
	if !function.perRow || slices.Contains(clockFunctions, name) {
		return false
	}
	for _, body := range function.macros {
		tree, err := source("SELECT "+body).parse(p.ctx, p.session)
		if err != nil || strings.Contains(body, name+"(") || !p.all(tree.list("select_list")) {
			return false
		}
	}
	return true
}
