// Package transform computes the partition values of a versioned table, and tells what they say of their column. The
// transforms are Iceberg's. Delta has only the identity.
package transform

import (
	"fmt"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// Void is the transform whose value is always NULL.
const Void = "void"

// Transform is one transform of one column.
type Transform struct {
	// Result has the type of the values. That of day is a date, and those of year, month, hour and bucket are integers.
	Result tablelog.Field

	source  tablelog.Field
	stored  ice.Type // of the source; nil for the identity and void, which take any type
	applied ice.Transform
}

// Source finds the column of a partition field, which may lie in structs, and returns its names from the top. They are
// nil if there is no such column.
func Source(fields []tablelog.Field, column string) (tablelog.Field, []string) {
	for _, field := range fields {
		if field.Name == column {
			return field, []string{field.Name}
		}
	}
	for _, field := range fields {
		rest, isInside := strings.CutPrefix(column, field.Name+".")
		if !isInside || field.Type.Kind != contracts.Struct {
			continue
		}
		found, path := Source(field.Children, rest)
		if path != nil {
			return found, append([]string{field.Name}, path...)
		}
	}
	return tablelog.Field{}, nil
}

// New reads a transform as contracts.PartitionField spells it. It refuses one that does not suit the column.
func New(name string, source tablelog.Field) (Transform, error) {
	applied, err := ice.ParseTransform(name)
	_, isUnknown := applied.(ice.UnknownTransform)
	if err != nil || isUnknown {
		return Transform{}, fmt.Errorf("%.100q is not a partition transform; "+
			"use identity, year, month, day, hour, bucket or truncate, the last two with a size above 0", name)
	}
	t := Transform{source: source, applied: applied, Result: tablelog.Field{Type: source.Type, Stored: source.Stored}}
	_, isVoid := applied.(ice.VoidTransform)
	_, isIdentity := applied.(ice.IdentityTransform)
	if isVoid || isIdentity && len(source.Children) == 0 {
		return t, nil
	}
	t.stored, err = icebergtype.Of(source)
	if err != nil || !applied.CanTransform(t.stored) {
		return Transform{}, fmt.Errorf("a table cannot be partitioned by %s of column %s, whose type is %s",
			name, contracts.QuoteName(source.Name), source.Type)
	}
	t.Result, _ = icebergtype.Field(applied.ResultType(t.stored))
	if _, isDay := applied.(ice.DayTransform); isDay {
		t.Result.Type = contracts.Of(contracts.Date)
	}
	return t, nil
}

// Apply returns the partition value of one of the column's values.
func (t Transform) Apply(value tablelog.Value) (tablelog.Value, error) {
	_, isVoid := t.applied.(ice.VoidTransform)
	switch {
	case isVoid || value == nil:
		return nil, nil
	case t.stored == nil:
		return value, nil
	}
	literal, err := icebergtype.Literal(t.stored, *value)
	if err != nil {
		return nil, err
	}
	return icebergtype.Value(t.applied.Apply(ice.Optional[ice.Literal]{Valid: true, Val: literal}).Val), nil
}
