package contracts

import "slices"

// Operator is what a Condition tests.
type Operator string

// The operators, as SQL spells them.
const (
	And            Operator = "AND"
	Or             Operator = "OR"
	IsNull         Operator = "IS NULL"
	IsNotNull      Operator = "IS NOT NULL"
	Equal          Operator = "="
	NotEqual       Operator = "<>"
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
)

// Condition is a test of a source's rows, with Spark's meaning and in no system's dialect.
type Condition struct {
	Operator Operator `json:"operator"`
	// Parts are those of And and Or.
	Parts []*Condition `json:"parts,omitempty"`
	// Column is what the other operators test.
	Column string `json:"column,omitempty"`
	// Value is what a comparison has on its right, as DuckDB prints it. It is a number for a column of numbers, and
	// otherwise has the column's type. A timestamp is in the job's time zone.
	Value string `json:"value,omitempty"`
}

// AllOf joins conditions with AND. Here and in AnyOf, nil stands for a condition that keeps every row.
func AllOf(conditions ...*Condition) *Condition {
	return join(And, slices.DeleteFunc(slices.Clone(conditions), func(c *Condition) bool { return c == nil }))
}

// AnyOf joins conditions with OR.
func AnyOf(conditions ...*Condition) *Condition {
	if slices.Contains(conditions, nil) {
		return nil
	}
	return join(Or, conditions)
}

func join(operator Operator, conditions []*Condition) *Condition {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	default:
		return &Condition{Operator: operator, Parts: conditions}
	}
}
