package iceberg

import (
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/transform"
)

// spec is one of the ways in which a table has been partitioned.
type spec struct {
	ID     int         `json:"spec-id"`
	Fields []specField `json:"fields"`
}

type specField struct {
	Name      string `json:"name"`
	Transform string `json:"transform"`
	SourceID  int    `json:"source-id"`
	ID        int    `json:"field-id"`
}

// numberFields gives the ids that format version 1 may leave out.
func (s spec) numberFields() {
	for i := range s.Fields {
		if s.Fields[i].ID == 0 {
			s.Fields[i].ID = firstPartitionID + i
		}
	}
}

func (f specField) isVoid() bool { return f.Transform == transform.Void }

func (s spec) isUnpartitioned() bool {
	return !slices.ContainsFunc(s.Fields, func(field specField) bool { return !field.isVoid() })
}

// layout is a spec as it applies to one schema.
type layout struct {
	spec
	// types has the type of each field's values, or nil where the transform is not known.
	types []ice.Type
	// partitions are the fields that say something of the schema's columns, and positions their places in the spec.
	partitions []contracts.PartitionField
	positions  []int
	// unusable is a field for which no value can be computed, or nil.
	unusable *specField
}

func (m *metadata) layout(s spec, fields []tablelog.Field) *layout {
	l := &layout{spec: s, types: make([]ice.Type, len(s.Fields))}
	for i, field := range s.Fields {
		source, path := findField(fields, field.SourceID)
		if path == nil {
			source, _ = icebergtype.Field(m.findType(field.SourceID))
		}
		applied, err := transform.New(field.Transform, source)
		if err == nil {
			l.types[i], _ = icebergtype.Of(applied.Result)
		}
		column := strings.Join(path, ".")
		named, _ := transform.Source(fields, column)
		switch {
		case field.isVoid():
			if l.types[i] == nil {
				l.types[i] = ice.Int32Type{}
			}
		case l.types[i] == nil || path == nil || named.ID != source.ID:
			l.unusable = &s.Fields[i]
		default:
			partition := contracts.PartitionField{Name: field.Name, Column: column, Transform: field.Transform}
			if field.Transform == contracts.Identity {
				partition.Name = column
			}
			l.partitions = append(l.partitions, partition)
			l.positions = append(l.positions, i)
		}
	}
	return l
}

// values returns those of a file's partition values that belong to the layout's partitions.
func (l *layout) values(partition []tablelog.Value) []tablelog.Value {
	values := make([]tablelog.Value, len(l.positions))
	for i, position := range l.positions {
		values[i] = partition[position]
	}
	return values
}

// admits asks the filter about the partition values of a whole manifest.
func (l *layout) admits(filter tablelog.Filter, summaries []fieldSummary) bool {
	if filter == nil || len(l.partitions) == 0 || len(summaries) != len(l.Fields) {
		return true
	}
	ranges := make([]tablelog.Range, len(l.positions))
	for i, position := range l.positions {
		summary := summaries[position]
		ranges[i] = boundedRange(l.types[position], summary.Lower, summary.Upper)
		if !summary.HasNull {
			ranges[i].Nulls = 0
		}
		if summary.HasNaN != nil && !*summary.HasNaN {
			ranges[i].NaNs = 0
		}
	}
	return filter(l.partitions, ranges)
}
