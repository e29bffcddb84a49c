package catalog

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// PartitionField divides a versioned table by a transform of a column, such as day or bucket[16]. It has the name that
// Iceberg gives it.
func PartitionField(column, transform string) contracts.PartitionField {
	field := contracts.PartitionField{Name: column, Column: column, Transform: transform}
	if transform != contracts.Identity {
		function, _, _ := strings.Cut(transform, "[")
		field.Name += "_" + strings.Replace(function, "truncate", "trunc", 1)
	}
	return field
}

// SpellTransform writes a transform of a column as PARTITIONED BY takes it, such as days(at) or bucket(16, id).
func SpellTransform(column, transform string) string {
	function, size, isSized := strings.Cut(strings.TrimSuffix(transform, "]"), "[")
	switch {
	case function == contracts.Identity:
		return column
	case isSized:
		return function + "(" + size + ", " + column + ")"
	default:
		return function + "s(" + column + ")"
	}
}
