package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/transform"
)

// planSpec returns the spec that has the wanted partitions: one of the table's, or else a new one.
func (t *table) planSpec(fields []tablelog.Field, wanted []contracts.PartitionField, formatVersion int) (spec, error) {
	planned := spec{Fields: []specField{}}
	for _, partition := range wanted {
		field, err := t.planSpecField(fields, partition)
		if err != nil {
			return planned, err
		}
		planned.Fields = append(planned.Fields, field)
	}
	current := orZero(t.spec(t.specID))
	if t.exists() && slices.EqualFunc(slices.DeleteFunc(slices.Clone(current.Fields), specField.isVoid), planned.Fields,
		specField.sameValues) && !lacksSource(current, fields) {
		return current, nil
	}
	if err := checkDistinct(planned.Fields); err != nil {
		return planned, err
	}
	if formatVersion == 1 {
		planned.Fields = keepPositions(current.Fields, planned.Fields)
		if lacksSource(planned, fields) {
			return planned, errors.New("an Iceberg table of format version 1 cannot lose a column by which it has been " +
				"partitioned; set its property format-version to 2 first")
		}
	}
	lastID := t.lastPartitionID
	for i, field := range planned.Fields {
		if field.ID == 0 || formatVersion == 1 && i >= len(current.Fields) {
			lastID++
			planned.Fields[i].ID = lastID
		}
	}
	for _, other := range t.specs {
		if slices.Equal(other.Fields, planned.Fields) {
			return other, nil
		}
		planned.ID = max(planned.ID, other.ID+1)
	}
	return planned, nil
}

func lacksSource(s spec, fields []tablelog.Field) bool {
	return slices.ContainsFunc(s.Fields, func(field specField) bool {
		_, path := findField(fields, field.SourceID)
		return path == nil
	})
}

func (f specField) sameValues(other specField) bool {
	return f.SourceID == other.SourceID && f.Transform == other.Transform
}

// keepPositions is how format version 1 changes a spec: a field that goes becomes void, and new ones come last.
func keepPositions(current, wanted []specField) []specField {
	fields := append([]specField{}, current...)
	for i, field := range fields {
		if !field.isVoid() && !slices.ContainsFunc(wanted, field.sameValues) {
			fields[i].Transform = transform.Void
			fields[i].Name = fmt.Sprintf("%s_%d", field.Name, field.ID)
		}
	}
	for _, field := range wanted {
		if !slices.ContainsFunc(fields, field.sameValues) {
			fields = append(fields, field)
		}
	}
	return fields
}

// planSpecField gives a field the id that it has had in any spec, and else none.
func (t *table) planSpecField(fields []tablelog.Field, wanted contracts.PartitionField) (specField, error) {
	source, path := transform.Source(fields, wanted.Column)
	if path == nil {
		return specField{}, fmt.Errorf("the table has no column %s to partition by", contracts.QuoteName(wanted.Column))
	}
	if _, err := transform.New(wanted.Transform, source); err != nil {
		return specField{}, err
	}
	name := catalog.PartitionField(wanted.Column, wanted.Transform).Name
	if wanted.Transform != contracts.Identity {
		name = cmp.Or(wanted.Name, name)
	}
	field := specField{Name: name, Transform: wanted.Transform, SourceID: source.ID}
	for _, other := range t.specs {
		if at := slices.IndexFunc(other.Fields, field.sameValues); at >= 0 {
			field.ID = other.Fields[at].ID
		}
	}
	_, clash := transform.Source(fields, name)
	if wanted.Transform != contracts.Identity && clash != nil {
		return field, fmt.Errorf("the partition field %s would have the name of a column; rename that column", name)
	}
	return field, nil
}

func checkDistinct(fields []specField) error {
	isPeriod := func(f specField) bool { return slices.Contains([]string{"year", "month", "day", "hour"}, f.Transform) }
	for i, field := range fields {
		for _, other := range fields[:i] {
			bothPeriods := other.SourceID == field.SourceID && isPeriod(other) && isPeriod(field)
			if other.Name == field.Name || other.sameValues(field) || bothPeriods {
				return fmt.Errorf("an Iceberg table cannot be partitioned by both %s and %s; keep one", other.Name, field.Name)
			}
		}
	}
	return nil
}
