package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// In a ChangeRows write a value counts only where the row's action sets its column.

// HasAction is the condition that a row of such a write has one of the actions.
func HasAction(actions ...contracts.RowAction) string {
	tests := []string{"false"}
	for _, action := range actions {
		tests = append(tests, fmt.Sprintf("%s = %d", contracts.ActionColumn, action))
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

// whereSet keeps a column's rules to the values that count.
func (p *Plan) whereSet(column string, rules []rule) []rule {
	if p.Changes == nil {
		return rules
	}
	setting := slices.DeleteFunc([]contracts.RowAction{contracts.InsertRow, contracts.UpdateRow},
		func(action contracts.RowAction) bool { return !p.Changes.Sets(action, column) })
	for i := range rules {
		rules[i].offender = "CASE WHEN " + HasAction(setting...) + " THEN " + rules[i].offender + " END"
	}
	return rules
}

// requireOfInserts adds the rule that no row is inserted without a column which the table cannot fill.
func (p *Plan) requireOfInserts(table []Column) {
	inserted := p.For(contracts.InsertRow).Targets()
	for _, column := range table {
		if column.mayBeOmitted() || slices.Contains(inserted, column.Name) {
			continue
		}
		p.rules = append(p.rules, rule{
			offender: "CASE WHEN " + HasAction(contracts.InsertRow) + " THEN '' END",
			misfit: Misfit{
				Path: Path{column.Name}, Null: true, Target: column.Type.Name, Reason: "takes no NULL and has no default",
				Remedy: "give it a value in the INSERT, or a DEFAULT in the table",
			},
		})
	}
}

// For returns the plan for the rows that have the action, with the columns that they set. It has nothing to check.
func (p *Plan) For(action contracts.RowAction) *Plan {
	unset := func(m Mapping) bool { return !p.Changes.Sets(action, m.Source) }
	return &Plan{Options: p.Options, Columns: slices.DeleteFunc(slices.Clone(p.Columns), unset), Where: HasAction(action)}
}
