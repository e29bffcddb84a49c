package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// nameMappingProperty gives ids to the columns of files that have none, such as those of a table that was Hive's.
const nameMappingProperty = "schema.name-mapping.default"

func nameMapping(properties map[string]string) (mapping []ice.MappedField, err error) {
	text := properties[nameMappingProperty]
	if text == "" {
		return nil, nil
	}
	if err := json.Unmarshal([]byte(text), &mapping); err != nil {
		return nil, fmt.Errorf("the property %s of the Iceberg table is not valid: %w", nameMappingProperty, err)
	}
	return mapping, nil
}

func mappedField(mapping []ice.MappedField, id int) ice.MappedField {
	at := slices.IndexFunc(mapping, func(mapped ice.MappedField) bool { return mapped.ID() == id })
	if at < 0 {
		return ice.MappedField{}
	}
	return mapping[at]
}

func isMapped(mapping []ice.MappedField, name string) bool {
	return slices.ContainsFunc(mapping, func(mapped ice.MappedField) bool { return slices.Contains(mapped.Names, name) })
}

// storedNames starts with the field's own name, unless files without ids mean another field by that.
func storedNames(name string, id int, mapping []ice.MappedField) []string {
	mapped := mappedField(mapping, id).Names
	if !slices.Contains(mapped, name) && isMapped(mapping, name) {
		name = fmt.Sprintf("%s_%d", name, id)
	}
	others := slices.DeleteFunc(slices.Clone(mapped), func(other string) bool { return other == name })
	return append([]string{name}, others...)
}

// extendMapping adds the names of new and renamed fields. No name is taken from another field, as old files would then
// give that field's values to the new one.
func extendMapping(mapping []ice.MappedField, fields []tablelog.Field) []ice.MappedField {
	mapping = slices.Clone(mapping)
	for _, field := range fields {
		at := slices.IndexFunc(mapping, func(mapped ice.MappedField) bool { return mapped.ID() == field.ID })
		isFree := !isMapped(mapping, field.Name)
		if at < 0 && !isFree {
			continue
		}
		if at < 0 {
			at = len(mapping)
			mapping = append(mapping, ice.MappedField{FieldID: &field.ID})
		}
		if isFree {
			mapping[at].Names = append(slices.Clone(mapping[at].Names), field.Name)
		}
		mapping[at].Fields = extendMapping(mapping[at].Fields, field.Children)
	}
	return mapping
}
