package compile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// maxDuckBytes is the longest query in the DuckDB dialect.
const maxDuckBytes = 1 << 20

var (
	// A colon after a name or a bracket belongs to a cast, a slice, a struct or an alias.
	paramCandidate = regexp.MustCompile(`(^|[^\w:'"\[\])]):([A-Za-z_])`)
	statementEnd   = regexp.MustCompile(`^;(\s|;|--.*|/\*(?s:.*?)\*/)*$`)
)

// duckQuery is a query in the DuckDB dialect that reaches nothing but its inputs.
type duckQuery struct {
	references
	session *duck.Session
	catalog map[string]duckFunction
	tree    node
	inputs  []string
}

// withDuckQuery checks a query and passes it on, with a session that holds no tables and can open no data.
func withDuckQuery(
	ctx context.Context, text string, tables []string, settings Settings, use func(*duckQuery) error,
) error {
	if len(text) > maxDuckBytes {
		return source(text).errorAt(0, "the query is longer than %d bytes; split it into steps", maxDuckBytes)
	}
	session, err := duck.Open(ctx, duck.Config{Threads: 1, Timezone: settings.Timezone})
	if err != nil {
		return err
	}
	defer session.Close()
	q := &duckQuery{references: references{source: source(text)}, session: session}
	if q.catalog, err = duckFunctions(ctx, session); err != nil {
		return err
	}
	if err := q.check(ctx, tables, settings); err != nil {
		return err
	}
	return use(q)
}

// withDollarParams has `$` for the colon of each possible parameter. Offsets stay the same, and the parser then
// says which of them are parameters and which lie in strings or comments.
func (q *duckQuery) withDollarParams() source {
	return source(paramCandidate.ReplaceAllString(string(q.source), "${1}$$${2}"))
}

func (q *duckQuery) check(ctx context.Context, tables []string, settings Settings) (err error) {
	if q.tree, err = q.withDollarParams().parse(ctx, q.session); err != nil {
		return err
	}
	if err := q.walk(q.tree, nil); err != nil {
		return err
	}
	for _, call := range q.functions {
		if _, known := q.catalog[functionName(call)]; !known && call["is_operator"] != true {
			hint := suggest.Hint(functionName(call), slices.Sorted(maps.Keys(q.catalog)))
			return q.source.errorAt(call.offset(), "unknown function %q%s", functionName(call), hint)
		}
	}
	var outline spark.Outline
	for _, table := range q.tables {
		outline.Tables = append(outline.Tables, q.source.name(table.text("table_name"), table.offset()))
	}
	for _, param := range q.params {
		outline.Params = append(outline.Params, q.source.name(param.text("identifier"), param.offset()))
	}
	q.inputs, err = resolve(outline, tables, settings)
	return err
}

// bound is the query with its parameters as typed literals and no closing semicolon, fit to be a subquery.
func (q *duckQuery) bound(ctx context.Context, params map[string]contracts.Param) string {
	text := string(q.source[:q.end(ctx)])
	slices.SortFunc(q.params, func(a, b node) int { return cmp.Compare(b.offset(), a.offset()) })
	for _, use := range slices.CompactFunc(q.params, func(a, b node) bool { return a.offset() == b.offset() }) {
		name := use.text("identifier")
		after := text[min(len(text), use.offset()+1+len(name)):]
		text = withDuckValue(text[:use.offset()], params[name], after) + after
	}
	return text
}

// end is the offset of the closing semicolon, or the query's length.
func (q *duckQuery) end(ctx context.Context) int {
	text := q.withDollarParams()
	for at := range len(text) {
		if text[at] != ';' || !statementEnd.MatchString(string(text[at:])) {
			continue
		}
		// The semicolon may lie in a string, and then the text before it is another query or none.
		if tree, err := text[:at].parse(ctx, q.session); err == nil && reflect.DeepEqual(tree, q.tree) {
			return at
		}
	}
	return len(text)
}

func duckInputs(ctx context.Context, text string, tables []string, settings Settings) (inputs []string, err error) {
	err = withDuckQuery(ctx, text, tables, settings, func(q *duckQuery) error {
		inputs = q.inputs
		return nil
	})
	return inputs, err
}

func duckCompile(
	ctx context.Context, text string, tables map[string]contracts.Schema, settings Settings,
) (compiled spark.Query, err error) {
	err = withDuckQuery(ctx, text, slices.Sorted(maps.Keys(tables)), settings, func(q *duckQuery) error {
		for _, input := range q.inputs {
			if _, err := q.session.ExecContext(ctx, emptyView(input, tables[input])); err != nil {
				return err
			}
		}
		bound := q.bound(ctx, settings.Params)
		schema, err := q.session.Describe(ctx, bound)
		if err != nil {
			return q.source.errorAt(q.errorOffset(err), "%s", duck.WithoutExcerpt(err))
		}
		proof := rowWiseProof{ctx: ctx, session: q.session, functions: q.catalog}
		rowWise := proof.query(q.tree)
		compiled = spark.Query{
			SQL: castColumns(bound, schema), Schema: schema, Inputs: q.inputs,
			RowWise: rowWise, OnePass: rowWise, Repeatable: rowWise,
		}
		if settings.WithTraces && rowWise && len(q.inputs) == 1 && !slices.ContainsFunc(q.functions, makesRows) {
			compiled.Traces = []spark.Trace{duckTrace(compiled, tables[q.inputs[0]])}
		}
		return nil
	})
	return compiled, err
}

func emptyView(name string, schema contracts.Schema) string {
	columns := make([]string, len(schema))
	for i, column := range schema {
		columns[i] = "NULL::" + duck.TypeName(column.Type) + " AS " + duck.Ident(column.Name)
	}
	return "CREATE VIEW " + duck.Ident(name) + " AS SELECT " + strings.Join(columns, ", ") + " WHERE false"
}

func castColumns(query string, schema contracts.Schema) string {
	columns := make([]string, len(schema))
	for i, column := range schema {
		columns[i] = fmt.Sprintf("CAST(#%d AS %s)", i+1, duck.TypeName(column.Type))
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM (" + query + "\n)"
}

// errorOffset finds the place that the excerpt in a binder error points at.
func (q *duckQuery) errorOffset(err error) int {
	excerpt := duck.Excerpt.FindStringSubmatch(err.Error())
	if excerpt == nil {
		return 0
	}
	line := []rune(strings.TrimSuffix(excerpt[2], "..."))
	column := min(max(len(excerpt[3])-len(excerpt[1]), 0), len(line))
	if at := strings.Index(string(q.source), string(line)); at >= 0 {
		return at + len(string(line[:column]))
	}
	return 0
}
