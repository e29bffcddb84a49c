package analyser

import (
	"cmp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

const (
	// maxViewDepth is Spark's limit on views that read views.
	maxViewDepth = 100
	// inlinedUses is how often one view is written out in a query, where filters reach its tables. Further uses share
	// one CTE, or views that each read another twice would double the SQL at every level.
	inlinedUses = 8
)

// Resolver says what the name of a table stands for.
type Resolver func(name statement.Name) (Table, error)

// Table is an input of a query, or else a View.
type Table struct {
	// Qualifier is its whole name, such as spark_catalog, sales, orders. The last parts of it may stand before the name
	// of a column. Two different views must not have the same one.
	Qualifier []string
	// Columns are an input's. A view has those that it was made with, as Selection.Columns gave them.
	Columns []contracts.CatalogColumn
	// Step is the name under which the translated query reads an input. Empty files have none, and no columns.
	Step string
	// Bytes, if set, estimates an input's size as text. A DataFrame keeps the order of a small one, as Spark does.
	Bytes func() int64
	// FileNames is set for an input that is read from files.
	FileNames FileNames
	View      *View
	// Frame is set for a view that was made of a DataFrame.
	Frame *Deferred
}

// View is a query that is translated wherever its name is used.
type View struct {
	Query statement.Source
	// Stored means that the text is not part of the script. A fault in it is reported where the script uses the view.
	Stored bool
	// Settings are those that it was made with.
	Settings expr.Settings
	// QueryColumns are the names that the query's columns had then. Without them, columns are matched by position.
	QueryColumns []string
	// Mode is Binding if it is empty, as for a temporary view.
	Mode statement.SchemaMode
	// Resolve is for the names in Query, and knows the database that the view was made in.
	Resolve Resolver
	// Version tells it from another view of its name, which a DataFrame may still read.
	Version string
}

// viewUses is what is known of a view within one query.
type viewUses struct {
	count  int
	shared *cte
}

func (a *analyser) nameOf(node *syntax.Table) statement.Name {
	position, _ := a.Text.Place(node.Start)
	return statement.Name{Position: position, Parts: node.Parts, AsOf: a.asOf(node.AsOf)}
}

// resolved reads a table or a view of a script.
func (a *analyser) resolved(node *syntax.Table) relation {
	table, err := a.resolve(a.nameOf(node))
	if err != nil {
		panic(&syntax.Refusal{Span: node.Span, Message: err.Error(), Cause: err})
	}
	if len(table.Qualifier) == 0 {
		table.Qualifier = node.Parts
	}
	var rows relation
	switch {
	case table.View != nil:
		rows = a.view(node.Span, table)
	case table.Frame != nil:
		rows = a.relation(table.Frame, nil)
	default:
		rows = a.input(node.Span, table)
	}
	return a.qualified(rows, node.Span, table.Qualifier)
}

// qualified gives a relation the whole name of a table.
func (a *analyser) qualified(rows relation, at syntax.Span, qualifier []string) relation {
	last := len(qualifier) - 1
	rows = a.renamed(rows, at, qualifier[last], nil)
	for i := range rows.columns {
		rows.columns[i].database = qualifier[:last]
	}
	return rows
}

func (a *analyser) input(at syntax.Span, table Table) relation {
	if table.Step == "" {
		return relation{from: a.nest("SELECT true AS " + a.Fresh("c") + " WHERE false")}
	}
	if len(table.Columns) == 0 {
		at.Refuse("this table has no columns")
	}
	a.tables[table.Step] = contracts.CatalogTable{Columns: table.Columns}.Schema()
	a.databases = merged(a.databases, []string{table.Step})
	if a.openSubqueries == 0 {
		a.mainInputs = merged(a.mainInputs, []string{table.Step})
	}
	rows := a.scan(table.Step)
	if table.FileNames != 0 {
		rows.files = a.scans[len(a.scans)-1]
		rows.files.fileNames = table.FileNames
	}
	rows.columns = slices.Clone(rows.columns)
	values := rows.values()
	for i := range table.Columns {
		rows.columns[i].presence.Required = table.Columns[i].NotNull
		rows.columns[i].stored = &table.Columns[i]
		values[i] = a.At(at, "the table").PadStored(values[i], table.Columns[i])
	}
	return a.source(a.replaced(rows, values), table.Bytes)
}

// replaced gives each column of a relation a new value. Those that keep their SQL stay as they are.
func (a *analyser) replaced(rows relation, values []expr.Expr) relation {
	var computed []string
	for i, value := range values {
		if value.SQL == rows.columns[i].id {
			continue
		}
		rows.columns[i].id = a.Fresh("c")
		rows.columns[i].t = value.Type
		rows.columns[i].presence = value.Presence
		rows.columns[i].origin = origin{}
		computed = append(computed, value.SQL+" AS "+rows.columns[i].id)
	}
	if computed != nil {
		rows.from = a.nest("SELECT *, " + strings.Join(computed, ", ") + " FROM " + rows.from)
		rows.joined = false
	}
	return rows
}

func (a *analyser) view(at syntax.Span, table Table) relation {
	name := statement.Name{Parts: table.Qualifier}.String() + table.View.Version
	if first := slices.Index(a.openViews, name); first >= 0 {
		at.Refuse("[RECURSIVE_VIEW] a view cannot read itself: %s -> %s", strings.Join(a.openViews[first:], " -> "), name)
	}
	if len(a.openViews) == maxViewDepth {
		at.Refuse("[VIEW_EXCEED_MAX_NESTED_DEPTH] views nest more than %d deep here; make one a table", maxViewDepth)
	}
	if a.views[name] == nil {
		a.views[name] = &viewUses{}
	}
	uses := a.views[name]
	uses.count++
	if uses.shared != nil {
		return a.readCTE(uses.shared, at)
	}
	volatiles := a.volatiles
	rows := a.viewRows(at, name, table)
	random := a.volatiles > volatiles // Each use then needs rows of its own.
	if uses.count <= inlinedUses || random {
		return rows
	}
	shared := a.cteName()
	a.sharedViews = append(a.sharedViews, shared+" AS (SELECT * FROM "+rows.from+")")
	rows.from = shared
	uses.shared = &cte{relation: rows}
	return a.readCTE(uses.shared, at)
}

// withSharedViews puts the definitions of the shared views around the FROM of a whole query.
func (a *analyser) withSharedViews(from string) string {
	if a.sharedViews == nil {
		return from
	}
	return a.nest("WITH " + strings.Join(a.sharedViews, ", ") + " SELECT * FROM " + from)
}

// viewRows analyses a view's query on its own, where no CTE and no column of the query around it can be seen.
func (a *analyser) viewRows(at syntax.Span, name string, table Table) relation {
	view := table.View
	text := expr.Text{Source: view.Query.Indexed()}
	if view.Stored {
		text.Stored = "the view " + name
		text.UsedAt, _ = a.Text.Place(at.Start)
	}
	settings := view.Settings
	settings.Timezone = cmp.Or(settings.Timezone, a.Timezone)
	defer a.restoreCTEs(a.ctes)
	a.ctes = map[string]*cte{}
	enclosing := a.visible
	a.resolve = view.Resolve
	a.openViews = append(slices.Clone(a.openViews), name)
	if view.Stored {
		a.sessionVariables = nil
	}
	named := len(a.named)
	var rows relation
	a.Within(text, settings, func() { rows = a.relation(a.parse().Query, nil) })
	a.visible = enclosing
	a.named = a.named[:named]
	rows.columns = rows.visible()
	if view.Mode == statement.Evolution {
		return rows
	}
	return a.frozen(a.At(at, name), rows, table)
}

// frozen gives a view's rows the columns that it was made with.
func (a *analyser) frozen(c *expr.Call, rows relation, table Table) relation {
	rows.columns = frozenColumns(c, rows.columns, table)
	values := rows.values()
	for i := range table.Columns {
		made := &table.Columns[i]
		rows.columns[i].name = made.Name
		rows.columns[i].unnamed = false
		to := syntax.ValueType(c.Span, *made)
		switch from := values[i].Type; {
		case table.View.Mode == statement.TypeEvolution:
			continue
		case table.View.Mode != statement.Compensation && !expr.CanUpCast(from, to):
			c.Refuse("[CANNOT_UP_CAST_DATATYPE] the view %s was made when its column %s was %s, and it has become %s; "+
				"make the view again", c.Function, made.Name, to, from)
		}
		rows.columns[i].stored = made
		values[i] = c.StrictCast(values[i], to)
		if values[i].Fallible {
			a.fallibles++
		}
	}
	return a.replaced(rows, values)
}

// frozenColumns finds, among the columns that a view's query has now, those that it had.
func frozenColumns(c *expr.Call, columns []column, table Table) []column {
	const changed = "[INCOMPATIBLE_VIEW_SCHEMA_CHANGE] the query of the view %s no longer gives %s; make the view again"
	names := table.View.QueryColumns
	if len(names) != len(table.Columns) {
		if len(columns) < len(table.Columns) {
			c.Refuse(changed, c.Function, "all its columns")
		}
		return columns[:len(table.Columns)]
	}
	left := index(columns).byName
	kept := make([]column, len(names))
	for i, name := range names {
		key := strings.ToLower(name)
		if len(left[key]) == 0 {
			c.Refuse(changed, c.Function, "the column "+name)
		}
		kept[i] = left[key][0]
		left[key] = left[key][1:]
	}
	for _, name := range names {
		if len(left[strings.ToLower(name)]) > 0 {
			c.Refuse(changed, c.Function, "the same number of columns named "+name)
		}
	}
	return kept
}
