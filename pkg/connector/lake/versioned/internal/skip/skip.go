// Package skip tells from a file's partition and statistics that none of its rows can meet a condition. Whatever it
// cannot be sure of counts as a possible match.
package skip

import (
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/transform"
)

// Test is a condition on a table's rows. It is safe for concurrent use, and its zero value matches every file.
type Test struct {
	operator contracts.Operator
	parts    []Test

	field tablelog.Field
	// low and high bound the value that the field is compared with. They differ where that is not known exactly.
	low, high point
	// value is set if they are the same.
	value tablelog.Value
}

// New prepares a condition, which may be nil. Its times are in the zone.
func New(definition tablelog.Definition, condition *contracts.Condition, zone *time.Location) Test {
	if condition == nil {
		return Test{}
	}
	t := Test{operator: condition.Operator}
	if t.operator == contracts.And || t.operator == contracts.Or {
		for _, part := range condition.Parts {
			t.parts = append(t.parts, New(definition, part, zone))
		}
		return t
	}
	at := definition.Schema().Index(condition.Column)
	if at < 0 || len(definition.Fields[at].Children) > 0 {
		return Test{}
	}
	t.field = definition.Fields[at]
	if t.operator == contracts.IsNull || t.operator == contracts.IsNotNull {
		return t
	}
	var isKnown bool
	t.low, t.high, t.value, isKnown = operand(condition.Value, t.field, zone)
	if !isKnown {
		t.operator = contracts.IsNotNull // No comparison is true of NULL.
	}
	return t
}

// MayMatch reports whether a file may have a row that meets the condition.
func (t Test) MayMatch(file tablelog.File) bool {
	return t.holds(func(leaf Test) bool { return leaf.mayBeIn(file) })
}

// Filter is the test for a format that keeps ranges of partition values.
func (t Test) Filter() tablelog.Filter {
	if t.operator == "" {
		return nil
	}
	return func(fields []contracts.PartitionField, ranges []tablelog.Range) bool {
		return t.holds(func(leaf Test) bool {
			for i, field := range fields {
				if !leaf.mayBeInPartition(field, ranges[i], false) {
					return false
				}
			}
			return true
		})
	}
}

func (t Test) holds(leaf func(Test) bool) bool {
	switch t.operator {
	case "":
		return true
	case contracts.And:
		return !slices.ContainsFunc(t.parts, func(part Test) bool { return !part.holds(leaf) })
	case contracts.Or:
		return len(t.parts) == 0 || slices.ContainsFunc(t.parts, func(part Test) bool { return part.holds(leaf) })
	default:
		return leaf(t)
	}
}

func (t Test) mayBeIn(file tablelog.File) bool {
	for i, field := range file.Partitions {
		value := file.Values[i]
		values := tablelog.Range{Min: value, Max: value, NaNs: tablelog.Unknown}
		if value == nil {
			values.Nulls = tablelog.Unknown
		}
		if !t.mayBeInPartition(field, values, value == nil) {
			return false
		}
		if field.Column == t.field.Name && field.Transform == contracts.Identity {
			return true // The rows get that value, whatever the file holds.
		}
	}
	if file.Range == nil {
		return true
	}
	values := file.Range(t.field.Name)
	return t.mayBeAmong(values, file.Rows > 0 && values.Nulls == file.Rows)
}

func (t Test) mayBeInPartition(field contracts.PartitionField, values tablelog.Range, onlyNulls bool) bool {
	if field.Column != t.field.Name || field.Transform == transform.Void {
		return true
	}
	if field.Transform == contracts.Identity {
		return t.mayBeAmong(values, onlyNulls)
	}
	applied, err := transform.New(field.Transform, t.field)
	if err != nil {
		return true
	}
	if !t.mayBeAmong(applied.ColumnRange(values), onlyNulls) {
		return false
	}
	if t.operator != contracts.Equal || t.value == nil || !strings.HasPrefix(field.Transform, "bucket") {
		return true
	}
	bucket, err := applied.Apply(t.value)
	wanted, isKnown := pointOf(bucket, applied.Result)
	inBuckets := Test{operator: contracts.Equal, field: applied.Result, low: wanted, high: wanted}
	return err != nil || !isKnown || inBuckets.mayBeAmong(values, false)
}

func (t Test) mayBeAmong(values tablelog.Range, onlyNulls bool) bool {
	switch {
	case t.operator == contracts.IsNull:
		return values.Nulls != 0
	case onlyNulls:
		return false
	case t.operator == contracts.IsNotNull:
		return true
	}
	// An unknown bound lies beyond every value.
	minToHigh, maxToLow := -1, 1
	if least, isKnown := pointOf(values.Min, t.field); isKnown {
		minToHigh = least.compare(t.high)
	}
	if most, isKnown := pointOf(values.Max, t.field); isKnown {
		maxToLow = most.compare(t.low)
	}
	switch t.operator {
	case contracts.Less:
		return minToHigh < 0
	case contracts.LessOrEqual:
		return minToHigh <= 0
	case contracts.Greater:
		return maxToLow > 0
	case contracts.GreaterOrEqual:
		return maxToLow >= 0
	case contracts.Equal:
		return minToHigh <= 0 && maxToLow >= 0
	default:
		return t.value == nil || minToHigh != 0 || maxToLow != 0
	}
}
