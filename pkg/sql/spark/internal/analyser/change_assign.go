package analyser

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

const invalidAssignments = "[DATATYPE_MISMATCH.INVALID_ROW_LEVEL_OPERATION_ASSIGNMENTS] "

// setting is a new value for a column, or for the field that a path of names leads to within it.
type setting struct {
	at     syntax.Span
	fields []string
	value  expr.Expr
}

// assigned has the values that a clause gives, by the positions of their columns.
func (c *change) assigned(s *scope, clause syntax.Clause) map[int]expr.Expr {
	settings := map[int][]setting{}
	if clause.All {
		settings = c.settingsOfAll(clause)
	}
	for _, assignment := range clause.Assignments {
		position, fields := c.assignedColumn(assignment.Column)
		if clause.Action == contracts.InsertRow && len(fields) > 0 {
			assignment.Column.Refuse(invalidAssignments + "INSERT takes whole columns; build the struct with named_struct")
		}
		value := c.assignedValue(s, assignment.Value, c.columns[position], fields)
		settings[position] = append(settings[position], setting{at: assignment.Column.Span, fields: fields, value: value})
	}
	values := map[int]expr.Expr{}
	for position, column := range c.columns {
		if settings[position] == nil {
			continue
		}
		call := c.At(settings[position][0].at, string(c.Kind))
		old := func() expr.Expr { return c.storedValue(call, position) }
		values[position] = checked(call, c.applied(settings[position], old, column.Type, column.Name), column)
	}
	return values
}

func (c *change) assignedValue(s *scope, node syntax.Expr, column contracts.CatalogColumn, fields []string) expr.Expr {
	isDefault := func(node syntax.Expr) bool {
		name, isName := node.(*syntax.Name)
		return isName && isDefaultWord(name) && s.input.byName["default"] == nil
	}
	switch {
	case !containsNode(node, isDefault):
		return s.expr(node)
	case !isDefault(node):
		node.At().Refuse("[DEFAULT_PLACEMENT_INVALID] DEFAULT stands alone, as in SET %s = DEFAULT", column.Name)
	case len(fields) > 0:
		return expr.Null(contracts.Of(contracts.Void))
	}
	checkDefaultKnown(node.At(), column, c.target.Defaulted)
	if column.NotNull && column.Default == "" {
		node.At().Refuse("[NO_DEFAULT_COLUMN_VALUE_AVAILABLE] the column %s is NOT NULL and has no default; "+
			"give it a value", column.Name)
	}
	return c.defaultValue(node.At(), column)
}

// pathIn is what a name has after the target's own name, if it starts with that.
func (c *change) pathIn(name *syntax.Name) []string {
	if found, fields := index(c.stored.columns).find(name.Span, name.Parts); found != nil {
		return append([]string{found.name}, fields...)
	}
	for at := len(name.Parts) - 1; at > 0; at-- {
		if c.stored.columns[0].isOf(name.Parts[:at]) {
			return name.Parts[at:]
		}
	}
	return name.Parts
}

func (c *change) positionOf(name string) int {
	return slices.IndexFunc(c.columns, func(c contracts.CatalogColumn) bool { return strings.EqualFold(c.Name, name) })
}

// assignedColumn resolves the left side of an assignment, which only the target's columns can be.
func (c *change) assignedColumn(name *syntax.Name) (position int, fields []string) {
	path := c.pathIn(name)
	position = c.positionOf(path[0])
	if position < 0 {
		c.scopeOver(c.stored, nil, "SET").refuseUnknown(name)
	}
	return position, path[1:]
}

// settingsOfAll gives each column the source's of its name. Where the schema may evolve, the source may lack some.
func (c *change) settingsOfAll(clause syntax.Clause) map[int][]setting {
	source := index(c.source.columns)
	settings := map[int][]setting{}
	for position, column := range c.columns {
		found, _ := source.find(clause.Span, []string{column.Name})
		switch {
		case found == nil && c.evolves():
		case found == nil:
			clause.Refuse("[UNRESOLVED_COLUMN.WITH_SUGGESTION] * takes each of the target's columns from the source, "+
				"which has no column %q; select it there, or list the columns", column.Name)
		case c.evolves() && clause.Action == contracts.UpdateRow:
			settings[position] = byField(setting{at: clause.Span, value: found.value()}, column.Type)
		default:
			settings[position] = []setting{{at: clause.Span, value: found.value()}}
		}
	}
	return settings
}

// byField splits the setting of a struct that lacks some of the target's fields, so that those keep their values.
func byField(whole setting, to expr.Type) []setting {
	if !lacksFields(whole.value.Type, to) {
		return []setting{whole}
	}
	var parts []setting
	for i, field := range whole.value.Type.Fields {
		part := setting{at: whole.at, fields: append(slices.Clone(whole.fields), field.Name)}
		part.value = expr.FieldOf(whole.value, i)
		parts = append(parts, byField(part, to.Fields[to.Fields.Index(field.Name)].Type)...)
	}
	return parts
}

func lacksFields(from, to expr.Type) bool {
	if from.Kind != contracts.Struct {
		return false
	}
	return slices.ContainsFunc(to.Fields, func(field contracts.Column) bool {
		at := from.Fields.Index(field.Name)
		return at < 0 || lacksFields(from.Fields[at].Type, field.Type)
	})
}

// applied is the value of a column or a field after its settings. As in Spark, a struct that was NULL is so no longer
// once one of its fields is set.
func (c *change) applied(settings []setting, old func() expr.Expr, to expr.Type, path string) expr.Expr {
	if len(settings) == 0 {
		return old()
	}
	call := c.At(settings[0].at, string(c.Kind))
	if slices.ContainsFunc(settings, func(s setting) bool { return len(s.fields) == 0 }) {
		if len(settings) > 1 {
			settings[1].at.Refuse(invalidAssignments+"%s is given more than one value; keep one", path)
		}
		how := expr.Assignment{Path: path, ByName: true, AnyCast: c.target.Delta, FillsFields: c.evolves()}
		return call.Assign(settings[0].value, to, how)
	}
	if to.Kind != contracts.Struct {
		call.Refuse(invalidAssignments+"only the fields of a struct can be set, and %s is %s", path, to)
	}
	ofField := make([][]setting, len(to.Fields))
	for _, inner := range settings {
		name := inner.fields[0]
		at := to.Fields.Index(name)
		if at < 0 {
			inner.at.Refuse("[FIELD_NOT_FOUND] %s has no field %q%s", path, name, suggest.Hint(name, to.Fields.Names()))
		}
		inner.fields = inner.fields[1:]
		ofField[at] = append(ofField[at], inner)
	}
	values := make([]expr.Expr, len(to.Fields))
	for i, field := range to.Fields {
		oldField := func() expr.Expr { return expr.FieldOf(old(), i) }
		values[i] = c.applied(ofField[i], oldField, field.Type, path+"."+field.Name)
	}
	return call.StructOf(to.Fields.Names(), values)
}

// evolve adds to the columns those of the source that the statement assigns and the target lacks, and so for the
// fields of structs. A type that the target has stays as it is.
func (c *change) evolve() {
	if !c.evolves() {
		return
	}
	var source contracts.Schema
	for _, column := range c.source.visible() {
		source = append(source, contracts.Column{Name: column.name, Type: column.t})
	}
	takesAll := c.ByName
	var paths [][]string
	for _, clause := range c.Clauses {
		takesAll = takesAll || clause.All
		for _, assignment := range clause.Assignments {
			if clause.When != syntax.NotMatchedBySource {
				paths = append(paths, c.pathIn(assignment.Column))
			}
		}
	}
	if !takesAll {
		source = fieldsOnPaths(source, paths)
	}
	for _, column := range source {
		c.addColumn(column)
	}
}

func (c *change) addColumn(added contracts.Column) {
	position := c.positionOf(added.Name)
	if position < 0 {
		position = len(c.columns)
		c.columns = append(c.columns, contracts.CatalogColumn{Column: added})
	}
	column := &c.columns[position]
	if column.Declared != "" {
		column.Declared = withFieldsOf(syntax.DeclaredType(c.Span, *column), added.Type).DDL()
	}
	column.Type = withFieldsOf(column.Type, added.Type)
	if !column.Type.Storable() || !column.Type.Equal(column.Type.ReplaceVoid(contracts.String)) {
		c.Span.Refuse("the table cannot get the column %s as %s; cast it in the source", column.Name, column.Type)
	}
}

// fieldsOnPaths keeps the fields that the paths lead to or through.
func fieldsOnPaths(fields contracts.Schema, paths [][]string) (kept contracts.Schema) {
	for _, field := range fields {
		var inner [][]string
		for _, path := range paths {
			if strings.EqualFold(path[0], field.Name) {
				inner = append(inner, path[1:])
			}
		}
		if !slices.ContainsFunc(inner, func(path []string) bool { return len(path) == 0 }) {
			field.Type = contracts.StructOf(fieldsOnPaths(field.Type.Fields, inner)...)
			if len(field.Type.Fields) == 0 {
				continue
			}
		}
		kept = append(kept, field)
	}
	return kept
}

// withFieldsOf adds to the structs of a type, at any depth, the fields that only another type has.
func withFieldsOf(t, other expr.Type) expr.Type {
	switch {
	case t.Kind != other.Kind:
	case t.Kind == contracts.Array:
		return contracts.ArrayOf(withFieldsOf(*t.Elem, *other.Elem))
	case t.Kind == contracts.Map:
		return contracts.MapOf(withFieldsOf(*t.Key, *other.Key), withFieldsOf(*t.Elem, *other.Elem))
	case t.Kind == contracts.Struct:
		t.Fields = slices.Clone(t.Fields)
		for _, field := range other.Fields {
			at := t.Fields.Index(field.Name)
			if at < 0 {
				t.Fields = append(t.Fields, field)
			} else {
				t.Fields[at].Type = withFieldsOf(t.Fields[at].Type, field.Type)
			}
		}
	}
	return t
}
