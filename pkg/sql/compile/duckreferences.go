package compile

import (
	"slices"
	"strings"
)

var (
	// Table functions that make rows from their arguments alone.
	harmlessTableFunctions = []string{
		"range", "generate_series", "unnest", "json_each", "json_tree", "repeat", "repeat_row",
	}
	// Scalar functions that look at the engine or bind other SQL.
	engineFunctions = []string{
		"current_setting", "getenv", "getvariable", "current_query", "write_log", "json_serialize_plan", "sleep_ms",
		"pg_sleep",
		"pg_get_viewdef", "pg_get_constraintdef", "get_block_size",
	}
	queryNodes = []string{"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
)

// references collects what a query refers to, and refuses all but its inputs. The session's lock is the
// second line of defence.
type references struct {
	source                    source
	tables, params, functions []node
}

func (r *references) walk(n node, ctes []string) error {
	for _, cte := range n.child("cte_map").list("map") {
		if err := r.walk(cte.child("value"), ctes); err != nil {
			return err
		}
		ctes = append(slices.Clip(ctes), strings.ToLower(cte.text("key")))
	}
	if n.text("type") == "RECURSIVE_CTE_NODE" {
		ctes = append(slices.Clip(ctes), strings.ToLower(n.text("cte_name")))
	}
	if err := r.visit(n, ctes); err != nil {
		return err
	}
	skip := "cte_map"
	if n.text("type") == "TABLE_FUNCTION" {
		n = n.child("function")
		skip = ""
	}
	for _, child := range n.children(skip) {
		if err := r.walk(child, ctes); err != nil {
			return err
		}
	}
	return nil
}

func (r *references) visit(n node, ctes []string) error {
	const rule = "a query can read only its own inputs"
	switch kind := n.text("type"); {
	case kind == "BASE_TABLE" && n.text("schema_name")+n.text("catalog_name") != "":
		return r.source.errorAt(n.offset(), "%s, named with no database or schema", rule)
	case kind == "BASE_TABLE" && !slices.Contains(ctes, strings.ToLower(n.text("table_name"))):
		r.tables = append(r.tables, n)
	case kind == "TABLE_FUNCTION" && !slices.Contains(harmlessTableFunctions, functionName(n.child("function"))):
		return r.source.errorAt(n.offset(), "%s() is not available: %s; read files with a `read` step",
			functionName(n.child("function")), rule)
	case kind == "SHOW_REF" && n.child("query") == nil,
		strings.HasSuffix(kind, "_NODE") && !slices.Contains(queryNodes, kind):
		return r.source.errorAt(n.offset(), "only SELECT is available: %s", rule)
	case n.text("class") == "PARAMETER":
		r.params = append(r.params, n)
	case functionName(n) != "" && slices.Contains(engineFunctions, functionName(n)):
		return r.source.errorAt(n.offset(), "%s() is not available: %s", functionName(n), rule)
	case functionName(n) != "":
		r.functions = append(r.functions, n)
	}
	return nil
}

func functionName(n node) string { return strings.ToLower(n.text("function_name")) }
