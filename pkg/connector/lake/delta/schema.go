package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// These are keys of a field's metadata.
const (
	commentKey      = "comment"
	declaredKey     = "__CHAR_VARCHAR_TYPE_STRING"
	idKey           = "delta.columnMapping.id"
	physicalNameKey = "delta.columnMapping.physicalName"
	typeChangesKey  = "delta.typeChanges"
)

// These are names of types.
const (
	structType = "struct"
	arrayType  = "array"
	mapType    = "map"
	voidType   = "void"
)

var scalarKinds = map[string]contracts.Kind{
	"boolean": contracts.Boolean, "byte": contracts.TinyInt, "short": contracts.SmallInt, "integer": contracts.Int,
	"long": contracts.BigInt, "float": contracts.Float, "double": contracts.Double, "string": contracts.String,
	"binary": contracts.Binary, "date": contracts.Date, "timestamp": contracts.Timestamp,
	"timestamp_ntz": contracts.TimestampNTZ, voidType: contracts.Void,
}

func scalarOf(name string) (t contracts.Type, known bool) {
	if strings.HasPrefix(name, "decimal") {
		t, err := contracts.ParseType(name)
		return t, err == nil && t.Kind == contracts.Decimal
	}
	kind, known := scalarKinds[name]
	return contracts.Of(kind), known
}

// scalarName is "" for a type that no new column can have.
func scalarName(t contracts.Type) string {
	if t.Kind == contracts.Decimal {
		return t.String()
	}
	for name, kind := range scalarKinds {
		if kind == t.Kind && kind != contracts.Void {
			return name
		}
	}
	return ""
}

// dataType is a type in Spark's JSON. A scalar is only its name there.
type dataType struct {
	Name              string        `json:"type"`
	Fields            []structField `json:"fields,omitempty"`
	Element           *dataType     `json:"elementType,omitempty"`
	ContainsNull      *bool         `json:"containsNull,omitempty"`
	Key               *dataType     `json:"keyType,omitempty"`
	Value             *dataType     `json:"valueType,omitempty"`
	ValueContainsNull *bool         `json:"valueContainsNull,omitempty"`
}

// nestedType is dataType without its methods for JSON.
type nestedType dataType

type structField struct {
	Name     string                     `json:"name"`
	Type     dataType                   `json:"type"`
	Nullable *bool                      `json:"nullable"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

func (t *dataType) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &t.Name)
	}
	return json.Unmarshal(text, (*nestedType)(t))
}

func (t dataType) MarshalJSON() ([]byte, error) {
	if t.isNested() {
		return []byte(toJSON(nestedType(t))), nil
	}
	return json.Marshal(t.Name)
}

func (t dataType) isNested() bool {
	return t.Name == structType || t.Name == arrayType || t.Name == mapType
}

func parseSchema(text string) (schema dataType, err error) {
	if len(text) > maxSchemaBytes || isTooDeep(text) {
		return schema, fmt.Errorf("its schema is over 16 MiB or over %d levels of JSON deep, "+
			"which is the most that Millrace reads", maxSchemaDepth)
	}
	if err := json.Unmarshal([]byte(text), &schema); err != nil {
		return schema, fmt.Errorf("its schema cannot be read: %w", err)
	}
	if schema.Name != structType || len(schema.Fields) == 0 {
		return schema, errors.New("its schema has no columns")
	}
	return schema, nil
}

func isTooDeep(text string) bool {
	tokens := json.NewDecoder(strings.NewReader(text))
	tokens.UseNumber()
	for depth := 0; depth <= maxSchemaDepth; {
		token, err := tokens.Token()
		switch {
		case err != nil:
			return false
		case token == json.Delim('{'):
			depth++
		case token == json.Delim('}'):
			depth--
		}
	}
	return true
}

// parts returns the element of an array, or the key and the value of a map, as fields without metadata.
func (t dataType) parts() []structField {
	switch {
	case t.Name == arrayType && t.Element != nil:
		return []structField{{Name: "element", Type: *t.Element, Nullable: t.ContainsNull}}
	case t.Name == mapType && t.Key != nil && t.Value != nil:
		return []structField{
			{Name: "key", Type: *t.Key, Nullable: new(false)},
			{Name: "value", Type: *t.Value, Nullable: t.ValueContainsNull},
		}
	default:
		return nil
	}
}

// all yields every field and part at any depth, with its path.
func (t dataType) all() iter.Seq2[string, structField] {
	return func(yield func(string, structField) bool) { t.walk("", yield) }
}

func (t dataType) walk(path string, yield func(string, structField) bool) bool {
	for _, field := range append(t.parts(), t.Fields...) {
		inner := joinPath(path, field.Name)
		if !yield(inner, field) || !field.Type.walk(inner, yield) {
			return false
		}
	}
	return true
}

// joinPath is for messages, so it cuts a path that a hostile schema makes long.
func joinPath(path, name string) string {
	if path == "" {
		return name
	}
	return fmt.Sprintf("%.200s.%s", path, name)
}

// check refuses a type that Millrace does not know, and fields that cannot be told apart.
func (t dataType) check(path string, mapped bool) error {
	if _, isScalar := scalarOf(t.Name); !isScalar && len(t.parts()) == 0 && t.Name != structType {
		return fmt.Errorf("its column %q has the type %.50q, which Millrace does not read", path, t.Name)
	}
	if t.Name != structType && len(t.Fields) > 0 || t.Name == structType && len(t.Fields) == 0 {
		return fmt.Errorf("its column %q is a %s with %d fields", path, t.Name, len(t.Fields))
	}
	seen := map[string]bool{}
	for _, field := range t.Fields {
		marks := []string{"name " + strings.ToLower(field.Name)}
		if mapped {
			if field.text(physicalNameKey) == "" || field.id() < 0 {
				return fmt.Errorf("it has columnMapping, but its column %q lacks a physical name or an id",
					joinPath(path, field.Name))
			}
			marks = append(marks, "physical name "+field.text(physicalNameKey), fmt.Sprint("id ", field.id()))
		}
		for _, mark := range marks {
			if seen[mark] {
				return fmt.Errorf("two of its columns have the %.200s; give one another", mark)
			}
			seen[mark] = true
		}
	}
	for _, field := range append(t.parts(), t.Fields...) {
		if err := field.Type.check(joinPath(path, field.Name), mapped); err != nil {
			return err
		}
	}
	return nil
}

// text returns a string of the field's metadata, or "".
func (f structField) text(key string) (value string) {
	if raw := f.Metadata[key]; raw != nil && json.Unmarshal(raw, &value) == nil {
		return value
	}
	return ""
}

// id is -1 for a field without one.
func (f structField) id() (id int) {
	if json.Unmarshal(f.Metadata[idKey], &id) != nil || id > math.MaxInt32 {
		return -1
	}
	return id
}

func (f structField) storedName(mapped bool) string {
	if mapped && f.Metadata != nil {
		return f.text(physicalNameKey)
	}
	return f.Name
}

func (f structField) isNotNull() bool { return f.Nullable != nil && !*f.Nullable }

func (f structField) field(mapped bool) tablelog.Field {
	field := f.Type.field(f.Name, mapped)
	field.StoredNames = []string{f.storedName(mapped)}
	field.NotNull = f.isNotNull()
	field.Comment = f.text(commentKey)
	field.Declared = f.text(declaredKey)
	if mapped {
		field.ID = max(f.id(), 0)
	}
	return field
}

// field describes a type that has passed check. As in Spark, a struct's fields of the type void are left out.
func (t dataType) field(name string, mapped bool) tablelog.Field {
	field := tablelog.Field{Name: name}
	for _, part := range t.parts() {
		field.Children = append(field.Children, part.field(mapped))
	}
	switch t.Name {
	case arrayType:
		field.Type = contracts.ArrayOf(field.Children[0].Type)
	case mapType:
		field.Type = contracts.MapOf(field.Children[0].Type, field.Children[1].Type)
	case structType:
		for _, child := range t.Fields {
			if child.Type.Name != voidType {
				field.Children = append(field.Children, child.field(mapped))
			}
		}
		field.Type = contracts.StructOf(tablelog.Definition{Fields: field.Children}.Schema()...)
	default:
		field.Type, _ = scalarOf(t.Name)
	}
	return field
}

type typeChange struct {
	FromType  string `json:"fromType"`
	ToType    string `json:"toType"`
	FieldPath string `json:"fieldPath,omitempty"`
	// TableVersion is in tables of the feature's preview.
	TableVersion *int64 `json:"tableVersion,omitempty"`
}

func (f structField) typeChanges() (changes []typeChange, err error) {
	if raw := f.Metadata[typeChangesKey]; raw != nil {
		err = json.Unmarshal(raw, &changes)
	}
	return changes, err
}

// widens reports whether the feature typeWidening allows a change between two scalars.
func widens(fromName, toName string) bool {
	from, _ := scalarOf(fromName)
	to, isKnown := scalarOf(toName)
	size := integerBits[from.Kind]
	switch {
	case !isKnown:
		return false
	case to.Kind == contracts.Double:
		return from.Kind == contracts.Float || size > 0 && from.Kind != contracts.BigInt
	case to.Kind == contracts.TimestampNTZ:
		return from.Kind == contracts.Date
	case to.Kind != contracts.Decimal:
		return size > 0 && size < integerBits[to.Kind]
	case from.Kind == contracts.BigInt:
		from = contracts.DecimalOf(20, 0)
	case size > 0:
		from = contracts.DecimalOf(10, 0)
	}
	return from.Kind == contracts.Decimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
}
