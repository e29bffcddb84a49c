package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// schema is one of a table's schemas.
type schema struct {
	*ice.Schema
	// defaults has the initial defaults by field id, as they were written. The library would round a large number.
	defaults map[int]json.RawMessage
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *schema) UnmarshalJSON(content []byte) error {
	s.Schema = new(ice.Schema)
	if err := s.Schema.UnmarshalJSON(content); err != nil {
		return err
	}
	s.defaults = map[int]json.RawMessage{}
	s.collectDefaults(content)
	return nil
}

func (s *schema) collectDefaults(typeJSON json.RawMessage) {
	var nested struct {
		Element, Key, Value json.RawMessage
		Fields              []struct {
			ID      int
			Type    json.RawMessage
			Default json.RawMessage `json:"initial-default"`
		}
	}
	if json.Unmarshal(typeJSON, &nested) != nil { // It is the name of a type that is not nested.
		return
	}
	for _, field := range nested.Fields {
		if field.Default != nil && string(field.Default) != "null" {
			s.defaults[field.ID] = field.Default
		}
		s.collectDefaults(field.Type)
	}
	for _, part := range []json.RawMessage{nested.Element, nested.Key, nested.Value} {
		s.collectDefaults(part)
	}
}

// fields describes some of the schema's fields that have one parent, with that parent's part of the name mapping.
func (s *schema) fields(siblings []ice.NestedField, mapping []ice.MappedField) ([]tablelog.Field, error) {
	fields := make([]tablelog.Field, len(siblings))
	for i, source := range siblings {
		field, err := s.field(source, mappedField(mapping, source.ID).Fields)
		if err != nil {
			return nil, err
		}
		field.Name = source.Name
		field.ID = source.ID
		field.StoredNames = storedNames(source.Name, source.ID, mapping)
		field.NotNull = source.Required
		field.Comment = source.Doc
		fields[i] = field
	}
	return fields, nil
}

func (s *schema) field(source ice.NestedField, mapping []ice.MappedField) (field tablelog.Field, err error) {
	refuse := func(what string) error {
		name, _ := s.FindColumnName(source.ID)
		return fmt.Errorf("column %s of the Iceberg table has %s, which Millrace cannot read exactly",
			contracts.QuoteName(name), what)
	}
	initial := s.defaults[source.ID]
	if nested, isNested := source.Type.(ice.NestedType); isNested {
		if initial != nil {
			return field, refuse("an initial default of a nested type")
		}
		field.Children, err = s.fields(nested.Fields(), mapping)
		if err == nil {
			field.Type = nestedType(nested, field.Children)
		}
		return field, err
	}
	field, isExact := icebergtype.Field(source.Type)
	if !isExact {
		return field, refuse("the type " + source.Type.String())
	}
	if initial != nil {
		field.Absent, err = defaultValue(source.Type, initial)
	}
	if err != nil {
		return field, errors.Join(refuse("an initial default"), err)
	}
	return field, nil
}

func nestedType(nested ice.NestedType, children []tablelog.Field) contracts.Type {
	switch nested.(type) {
	case *ice.ListType:
		return contracts.ArrayOf(children[0].Type)
	case *ice.MapType:
		return contracts.MapOf(children[0].Type, children[1].Type)
	default:
		return structOf(children)
	}
}

func structOf(fields []tablelog.Field) contracts.Type {
	return contracts.StructOf(tablelog.Definition{Fields: fields}.Schema()...)
}

// defaultValue reads a value as Iceberg writes it in JSON.
func defaultValue(t ice.Type, encoded json.RawMessage) (tablelog.Value, error) {
	text := string(encoded)
	_ = json.Unmarshal(encoded, &text) // A number or a boolean is not in quotes.
	var literal ice.Literal
	var err error
	_, notNumber := strconv.ParseInt(text, 10, 64)
	isTemporal := slices.ContainsFunc([]ice.Type{ice.DateType{}, ice.TimestampType{}, ice.TimestampTzType{}}, t.Equals)
	if isTemporal && notNumber != nil {
		literal, err = ice.StringLiteral(text).To(t)
	} else {
		literal, err = icebergtype.Literal(t, text)
	}
	if err != nil {
		return nil, err
	}
	return icebergtype.Value(literal), nil
}

// findType returns the type of a field in the newest schema that has it, or nil.
func (m *metadata) findType(id int) ice.Type {
	t, _ := cmp.Or(m.schemaWith(id), m.schemas[0]).FindTypeByID(id)
	return t
}

// schemaWith returns the current schema if it has a field, or else the last that has it, or nil.
func (m *metadata) schemaWith(id int) *schema {
	for _, candidate := range slices.Backward(append(slices.Clone(m.schemas), m.schema(m.schemaID))) {
		if _, found := candidate.FindTypeByID(id); found {
			return candidate
		}
	}
	return nil
}

// findField returns a field at any depth, and its names from the top. They are nil if there is no such field.
func findField(fields []tablelog.Field, id int) (tablelog.Field, []string) {
	for _, field := range fields {
		if field.ID == id {
			return field, []string{field.Name}
		}
		found, path := findField(field.Children, id)
		if path != nil {
			return found, append([]string{field.Name}, path...)
		}
	}
	return tablelog.Field{}, nil
}
