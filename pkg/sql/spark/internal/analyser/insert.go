package analyser

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// insertion is an INSERT that is being matched with its table.
type insertion struct {
	*analyser
	statement.Insertion
	columns []contracts.CatalogColumn
	// positions has the position in columns of each lower-case name.
	positions map[string]int
	// static has the value of each column that PARTITION gives one.
	static map[int]statement.PartitionValue
	// fillsFields lets a struct lack some of its column's fields.
	fillsFields bool
}

func (a *analyser) newInsertion(into statement.Insertion, columns []contracts.CatalogColumn) insertion {
	in := insertion{
		analyser: a, Insertion: into, columns: columns, fillsFields: into.FillsFields,
		positions: map[string]int{}, static: map[int]statement.PartitionValue{},
	}
	for i, column := range columns {
		in.positions[strings.ToLower(column.Name)] = i
	}
	return in
}

// atInsert reports at the word INSERT what goes wrong between the query and the table.
func (in insertion) atInsert(work func()) {
	in.Within(expr.Text{Source: statement.SourceAt(in.Position, "INSERT INTO "+in.Table.String())}, in.Settings, work)
}

// Insert translates the query into one that has exactly the columns of a table, but for those which its database
// fills.
func (s Script) Insert(into statement.Insertion, columns []contracts.CatalogColumn) Result {
	a := s.a
	a.defaulted = into.Defaulted
	in := a.newInsertion(into, columns)
	var targets []int
	in.atInsert(func() { targets = in.targets() })
	query := a.parse().Query
	if !into.ByName {
		var filled []contracts.CatalogColumn
		for _, position := range targets {
			filled = append(filled, columns[position])
		}
		a.noteDefaults(query, filled)
	}
	rows := a.relation(query, nil)
	var values []expr.Expr
	in.atInsert(func() {
		given := rows.values()
		if into.AddsColumns && !into.ByName && into.Columns == nil {
			for _, extra := range given[min(len(targets), len(given)):] {
				targets = append(targets, in.addColumn(extra))
			}
		}
		values = in.row(in.match(targets, given))
	})
	return a.result(query, rows, values)
}

// addColumn gives the table a last column with a value's name and type, and returns its position.
func (in *insertion) addColumn(value expr.Expr) int {
	key := strings.ToLower(value.Name)
	if _, exists := in.positions[key]; exists {
		in.whole().Refuse("[COLUMN_ALREADY_EXISTS] the query has more columns than %s, and the extra one has the name "+
			"%.100q, which is taken; rename it, or leave it out", in.Table, value.Name)
	}
	in.positions[key] = len(in.columns)
	added := contracts.CatalogColumn{Column: contracts.Column{Name: value.Name, Type: value.Type}}
	in.columns = append(slices.Clip(in.columns), added)
	return in.positions[key]
}

func (in insertion) position(name string) int {
	position, found := in.positions[strings.ToLower(name)]
	if !found {
		class := "UNRESOLVED_COLUMN.WITH_SUGGESTION"
		if in.ByName {
			class = "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS"
		}
		names := contracts.CatalogTable{Columns: in.columns}.Schema().Names()
		in.whole().Refuse("[%s] %s has no column %q%s", class, in.Table, name, suggest.Hint(name, names))
	}
	return position
}

// targets lists the columns that the query's own fill, by position.
func (in insertion) targets() []int {
	for _, value := range in.Partition {
		if !value.Dynamic {
			in.static[in.position(value.Column)] = value
		}
	}
	if in.Columns != nil {
		return in.namedTargets(in.Columns, "COLUMN_ALREADY_EXISTS")
	}
	var targets []int
	for i := range in.columns {
		if _, isStatic := in.static[i]; !isStatic {
			targets = append(targets, i)
		}
	}
	return targets
}

func (in insertion) namedTargets(names []string, repeatedClass string) []int {
	var targets []int
	seen := map[int]bool{}
	for _, name := range names {
		position := in.position(name)
		if _, isStatic := in.static[position]; isStatic {
			in.whole().Refuse("[STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST] %s has its value in PARTITION already", name)
		}
		if seen[position] {
			in.whole().Refuse("[%s] the column %s is given twice", repeatedClass, name)
		}
		seen[position] = true
		targets = append(targets, position)
	}
	return targets
}

// match finds the query's value for each position of the table that has one.
func (in insertion) match(targets []int, values []expr.Expr) map[int]expr.Expr {
	if in.ByName {
		var names []string
		for _, value := range values {
			names = append(names, value.Name)
		}
		targets = in.namedTargets(names, "INCOMPATIBLE_DATA_FOR_TABLE.AMBIGUOUS_COLUMN_NAME")
	}
	if len(values) != len(targets) {
		class := "NOT_ENOUGH_DATA_COLUMNS"
		if len(values) > len(targets) {
			class = "TOO_MANY_DATA_COLUMNS"
		}
		var names []string
		for _, position := range targets {
			names = append(names, in.columns[position].Name)
		}
		in.whole().Refuse("[INSERT_COLUMN_ARITY_MISMATCH.%s] %s takes %d columns here (%.500s), and the query gives %d",
			class, in.Table, len(targets), strings.Join(names, ", "), len(values))
	}
	given := map[int]expr.Expr{}
	for i, position := range targets {
		given[position] = values[i]
	}
	return given
}

// row is the value to store in each column of the table.
func (in insertion) row(given map[int]expr.Expr) []expr.Expr {
	c := in.analyser.At(in.whole(), "INSERT")
	var values []expr.Expr
	for i, column := range in.columns {
		value, isGiven := given[i]
		static, isStatic := in.static[i]
		switch {
		case isStatic:
			value = staticValue(c, static, column)
		case isGiven:
			how := expr.Assignment{
				Path: column.Name, ByName: in.ByName, ElementsByName: in.Columns != nil, FillsFields: in.fillsFields,
				AnyCast: in.AnyCast,
			}
			value = c.Assign(value, column.Type, how)
		case slices.Contains(in.Defaulted, column.Name):
			continue
		default:
			value = in.omittedValue(c, column)
		}
		values = append(values, checked(c, value, column))
	}
	return values
}

// omittedValue is what a new row has in a column that it is given no value for.
func (a *analyser) omittedValue(c *expr.Call, column contracts.CatalogColumn) expr.Expr {
	if column.NotNull && column.Default == "" {
		c.Refuse("[INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA] the column %s is NOT NULL and has no default; "+
			"give it a value", column.Name)
	}
	return a.defaultValue(c.Span, column)
}

// checked applies a column's length and its NOT NULL to a value of its type.
func checked(c *expr.Call, value expr.Expr, column contracts.CatalogColumn) expr.Expr {
	value = c.FitLength(value, column)
	if column.NotNull {
		missing := c.Raise(column.Type, "NOT_NULL_ASSERT_VIOLATION",
			"the column %s is NOT NULL, and a row has NULL for it", expr.StringOf(column.Name))
		value = c.Exact(column.Type, "CASE WHEN $1 IS NULL THEN $2 ELSE $1 END", value, missing)
	}
	return expr.Expr{SQL: value.SQL, Type: column.Type, Name: column.Name}
}

// staticValue casts the text of a static partition value. It fails at once, even if no row is inserted.
func staticValue(c *expr.Call, value statement.PartitionValue, column contracts.CatalogColumn) expr.Expr {
	if value.Null {
		return expr.Null(column.Type)
	}
	cast := c.WithANSI(c.StoreAssignment != expr.LegacyPolicy, func() expr.Expr {
		return c.FitLength(c.Cast(expr.StringOf(value.Value), column.Type), column)
	})
	return c.Folded(cast)
}

// PartitionValue spells a static partition value, or returns nil for the default partition.
func (s Script) PartitionValue(value statement.PartitionValue, column contracts.CatalogColumn) *string {
	c := s.a.At(s.a.whole(), "PARTITION")
	text := c.Folded(c.Try().Cast(staticValue(c, value, column), expr.String)).Literal
	if text.Null || text.Text == "" {
		return nil
	}
	return &text.Text
}

// noteDefaults finds the words DEFAULT that stand for the whole value of a column.
func (a *analyser) noteDefaults(query syntax.Relation, columns []contracts.CatalogColumn) {
	switch node := query.(type) {
	case *syntax.With:
		a.noteDefaults(node.Body, columns)
	case *syntax.Ordered:
		a.noteDefaults(node.Input, columns)
	case *syntax.Aliased:
		a.noteDefaults(node.Input, columns)
	case *syntax.Values:
		for _, row := range node.Rows {
			a.noteRowDefaults(row, columns)
		}
	case *syntax.Select:
		if len(node.Items) == 1 && isStar(node.Items[0]) {
			a.noteDefaults(node.From, columns)
		}
		a.noteRowDefaults(node.Items, columns)
	}
}

// noteRowDefaults counts the values before any star from the first column, and those after all stars from the last.
func (a *analyser) noteRowDefaults(row []syntax.Expr, columns []contracts.CatalogColumn) {
	for i, value := range row {
		name, isName := value.(*syntax.Name)
		if !isName || !isDefaultWord(name) {
			continue
		}
		position := i
		if slices.ContainsFunc(row[:i], isStar) {
			if slices.ContainsFunc(row[i:], isStar) {
				continue
			}
			position = len(columns) - (len(row) - i)
		}
		if position >= 0 && position < len(columns) {
			checkDefaultKnown(name.Span, columns[position], a.defaulted)
			a.defaults[name] = columns[position]
		}
	}
}

func isDefaultWord(name *syntax.Name) bool {
	return len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "DEFAULT")
}

func isStar(node syntax.Expr) bool {
	_, found := node.(*syntax.Star)
	return found
}

// defaultValue is a column's default, or NULL. It has the column's type.
func (a *analyser) defaultValue(at syntax.Span, column contracts.CatalogColumn) expr.Expr {
	to := syntax.ValueType(at, column)
	if column.Default == "" {
		return expr.Null(to)
	}
	text := expr.Text{Source: statement.Source{Text: column.Default}, Stored: "the default of " + column.Name}
	text.UsedAt, _ = a.Text.Place(at.Start)
	var value expr.Expr
	a.Within(text, a.Settings, func() {
		value = a.At(a.whole(), "DEFAULT").StrictCast(a.constantExpression(), to)
	})
	value.Name = "DEFAULT"
	return value
}

// constantExpression analyses the current text as an expression that is the same for every row.
func (a *analyser) constantExpression() expr.Expr {
	node := syntax.ParseExpression(a.Text.Text, a.identifierText)
	if containsNode(node, func(part syntax.Expr) bool { return needsColumn(part) && !isVolatile(part) }) {
		node.At().Refuse("[INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION] a default cannot have a subquery")
	}
	s := a.scopeOver(relation{}, nil, "DEFAULT")
	s.stage = nil
	return s.expr(node)
}

// ExistsDefault checks a column's default, and returns the Spark SQL of its present value.
func (s Script) ExistsDefault(column contracts.CatalogColumn) string {
	c := s.a.At(s.a.whole(), "DEFAULT")
	s.a.sessionVariables = nil // A table outlives the session.
	value := s.a.defaultValue(c.Span, column)
	if s.a.volatiles > 0 {
		c.Refuse("[INVALID_DEFAULT_VALUE.NON_DETERMINISTIC] the default of %s cannot be random", column.Name)
	}
	c.Folded(c.FitLength(value, column))
	if expr.IsNested(column.Type) {
		return column.Default
	}
	return sparkLiteral(c, c.Folded(value))
}

// sparkLiteral writes a constant that is not nested as Spark SQL.
func sparkLiteral(c *expr.Call, value expr.Expr) string {
	t := value.Type
	if t.Kind == contracts.Binary && !value.IsNull() {
		return "X'" + c.Folded(c.Exact(expr.String, "hex($1)", value)).Literal.Text + "'"
	}
	text := c.Folded(c.Try().Cast(value, expr.String)).Literal
	quoted := "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text.Text) + "'"
	switch {
	case text.Null:
		return "NULL"
	case t.Kind == contracts.String:
		return quoted
	case expr.Is(t, contracts.Int, contracts.Boolean):
		return text.Text
	case expr.IsDatetime(t):
		return strings.ToUpper(t.String()) + " " + quoted
	default:
		return "CAST(" + quoted + " AS " + strings.ToUpper(t.String()) + ")"
	}
}
