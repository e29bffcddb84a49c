package analyser

import (
	"cmp"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// scriptState is what only the queries of a script have.
type scriptState struct {
	visible
	orderTracking
	folding
	identities identities
	pythonState
	firstVariable string
	// defaults has the column that each word DEFAULT of an INSERT or a SET VAR stands in.
	defaults map[*syntax.Name]contracts.CatalogColumn
	// defaulted is the INSERT's Insertion.Defaulted.
	defaulted []string
	views     map[string]*viewUses
	// sharedViews are the definitions of the views that became CTEs.
	sharedViews []string
	// openSubqueries counts the subquery expressions being analysed, and mainInputs are the inputs read outside all.
	openSubqueries int
	mainInputs     []string
	// anyFunction lets unknown functions pass in a statement.
	anyFunction bool
}

// visible is the part of the state that changes inside a view.
type visible struct {
	resolve          Resolver
	sessionVariables map[string]Variable
	// arguments are the values that spark.sql gives to the parameters of its text.
	arguments map[string]syntax.Expr
	// openViews are the views being analysed, from the outermost in.
	openViews []string
}

// Script analyses the text of its Env, which is a statement of a script or a part of one. Its methods refuse by a
// panic, for syntax.Catch.
type Script struct{ a *analyser }

// NewScript starts the analysis of one text.
func NewScript(env *expr.Env, resolve Resolver, variables map[string]Variable) Script {
	a := newAnalyser(env, map[string]contracts.Schema{}, nil)
	a.scriptState = scriptState{
		visible:  visible{resolve: resolve, sessionVariables: variables},
		folding:  folding{constants: map[string]*expr.Constants{}},
		defaults: map[*syntax.Name]contracts.CatalogColumn{}, views: map[string]*viewUses{},
	}
	return Script{a}
}

// AllowAnyFunction lets a statement call functions that are unknown here, since another engine may have them.
func (s Script) AllowAnyFunction() { s.a.anyFunction = true }

// whole is the span of all the current text.
func (a *analyser) whole() syntax.Span { return syntax.Span{End: len(a.Text.Text)} }

// Statement parses the text.
func (s Script) Statement() statement.Statement { return s.a.statement(s.a.identifierText) }

// StatementWithoutVariables is Statement, with a stand-in for each name that depends on a variable.
func (s Script) StatementWithoutVariables() statement.Statement {
	return s.a.statement(func(node syntax.Expr) string {
		isName := func(part syntax.Expr) bool {
			_, found := part.(*syntax.Name)
			return found
		}
		if containsNode(node, isName) {
			return "coalesce" // It serves as the name of a function too.
		}
		return s.a.identifierText(node)
	})
}

func (a *analyser) statement(evaluate func(syntax.Expr) string) statement.Statement {
	parsed, calls := syntax.ParseStatement(a.Text.Source, evaluate)
	if a.anyFunction {
		return parsed
	}
	a.resolveCalls(calls)
	return parsed
}

// TableUse is a table's name in a query, with the bytes of the query's text that spell it.
type TableUse struct {
	Name       statement.Name
	Start, End int
}

// Tables lists the uses of tables in the query. It lets unknown functions pass, since another engine may have them.
func (s Script) Tables() []TableUse {
	var uses []TableUse
	for _, table := range syntax.Parse(s.a.Text.Text, s.a.identifierText).Tables {
		uses = append(uses, TableUse{Name: s.a.nameOf(table), Start: table.Start, End: table.End})
	}
	slices.SortFunc(uses, func(a, b TableUse) int { return cmp.Compare(a.Start, b.Start) })
	return uses
}

// Selection is a query with what a table or a view that is made of it needs. See spark.Selection.
type Selection struct {
	Result
	Columns           []contracts.CatalogColumn
	Unnamed, Variable string
	WholeInput        bool
}

// Select translates the query.
func (s Script) Select() Selection {
	query := s.a.parse().Query
	rows := s.a.relation(query, nil)
	selection := Selection{Result: s.a.result(query, rows, rows.values()), Variable: s.a.firstVariable}
	selection.WholeInput = rows.isWholeInput()
	for _, column := range rows.visible() {
		selection.Columns = append(selection.Columns, column.definition())
		if column.unnamed && selection.Unnamed == "" {
			selection.Unnamed = column.name
		}
	}
	return selection
}

// isWholeInput reports whether the rows are those of an input, with all its columns as they are.
func (r relation) isWholeInput() bool {
	columns := r.visible()
	if !r.allRows || len(columns) == 0 || columns[0].origin.scan == nil {
		return false
	}
	return slices.EqualFunc(columns, columns[0].origin.scan.columns, func(c, stored column) bool {
		return c.origin == stored.origin && c.name == stored.name
	})
}

// definition describes the column in a form that can be stored, whatever its type.
func (c column) definition() contracts.CatalogColumn {
	var defined contracts.CatalogColumn
	if c.stored != nil {
		defined = *c.stored
	}
	defined.NotNull = false
	defined.Column = contracts.Column{Name: c.name, Type: c.t}
	if !c.t.Storable() {
		defined.Type = expr.String
		defined.Declared = c.t.DDL()
	}
	return defined
}

// Display translates the query with its own columns, as Env.ForDisplay gives them.
func (s Script) Display() Result {
	s.a.ForDisplay = true
	return s.a.query(s.a.parse().Query)
}

// Print translates the query into one that gives each row as a line of spark-sql.
func (s Script) Print() Result {
	query := s.a.parse().Query
	rows := s.a.relation(query, nil)
	line := s.a.At(query.At(), "the result").ShellLine(rows.values())
	line.Name = "line"
	return s.a.result(query, rows, []expr.Expr{line})
}
