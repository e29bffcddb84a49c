package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// deleteOldMetadata is set in a new table. Each metadata file repeats all snapshots, so that the files together would
// grow with the square of the commits.
const deleteOldMetadata = "write.metadata.delete-after-commit.enabled"

// noTable is the base of a new table.
func (l *log) noTable() *snapshot {
	empty := &metadata{
		document: document{}, formatVersion: 2, location: l.location, currentID: noSnapshot,
		lastPartitionID: firstPartitionID - 1, schemaID: -1, specID: -1,
	}
	return &snapshot{log: l, table: &table{metadata: empty}, pin: pin{snapshot: noSnapshot}}
}

func (t *table) exists() bool { return len(t.schemas) > 0 }

func (l *log) baseOf(base tablelog.Snapshot) *snapshot {
	if base == nil {
		return l.noTable()
	}
	return base.(*snapshot)
}

func (l *log) Plan(base tablelog.Snapshot, wanted tablelog.Definition) (tablelog.Definition, error) {
	from := l.baseOf(base)
	t := from.table
	properties, err := t.planProperties(wanted)
	if err != nil {
		return wanted, err
	}
	mapping, err := nameMapping(properties)
	if err != nil {
		return wanted, err
	}
	if len(wanted.Fields) == 0 {
		return wanted, errors.New("an Iceberg table needs at least one column")
	}
	planner := fieldPlanner{lastID: t.lastColumnID}
	fields, err := planner.plan(wanted.Fields, from.definition.Fields, "")
	if err != nil {
		return wanted, err
	}
	if mapping != nil {
		mapping = extendMapping(mapping, fields)
		properties[nameMappingProperty] = string(encode(mapping))
	}
	planned := t.schemaOf(fields)
	fields, err = planned.fields(planned.Fields(), mapping)
	if err != nil {
		return wanted, err
	}
	partitioning, err := t.planSpec(fields, wanted.Partitions, formatVersionOf(properties))
	if err != nil {
		return wanted, err
	}
	location := cmp.Or(from.definition.Location, l.location, catalog.Normalise(wanted.Location))
	if location == "" {
		return wanted, errors.New("a new Iceberg table needs a location")
	}
	definition := define(location, fields, t.layout(partitioning, fields), properties)
	keepsAny := slices.ContainsFunc(fields, func(field tablelog.Field) bool { return field.ID <= t.lastColumnID })
	definition.Replaces = t.exists() && (planner.replaces || !keepsAny)
	return definition, nil
}

func formatVersionOf(properties ice.Properties) int {
	return properties.GetInt(formatVersionProperty, 0)
}

func (t *table) planProperties(wanted tablelog.Definition) (ice.Properties, error) {
	properties := maps.Collect(maps.All(wanted.Properties))
	if wanted.Comment != "" {
		properties[commentProperty] = wanted.Comment
	}
	if !t.exists() && properties[deleteOldMetadata] == "" {
		properties[deleteOldMetadata] = "true"
	}
	version := cmp.Or(properties[formatVersionProperty], strconv.Itoa(t.formatVersion))
	properties[formatVersionProperty] = version
	switch {
	case version != "1" && version != "2":
		return nil, fmt.Errorf("format-version is %.20q, and Millrace writes versions 1 and 2 of Iceberg's format", version)
	case t.exists() && formatVersionOf(properties) < t.formatVersion:
		return nil, fmt.Errorf("an Iceberg table cannot go back from format version %d to %s", t.formatVersion, version)
	case properties["encryption.key-id"] != "":
		return nil, errEncrypted
	}
	return properties, nil
}

// fieldPlanner gives ids to new fields, and checks what becomes of the others.
type fieldPlanner struct {
	lastID int
	// replaces says that a new field takes the place of a dropped one, whose values it would hide.
	replaces bool
}

// plan takes the fields of one parent, and those that it has now. Like Spark, it numbers them before their children.
func (p *fieldPlanner) plan(wanted, stored []tablelog.Field, parent string) ([]tablelog.Field, error) {
	fields := slices.Clone(wanted)
	before := make([]tablelog.Field, len(fields))
	names := tablelog.Definition{Fields: fields}.Schema()
	for i, field := range fields {
		if field.Name == "" || names.Index(field.Name) != i {
			return nil, fmt.Errorf("each column of an Iceberg table needs a name of its own, which %s%s is not",
				parent, contracts.QuoteName(field.Name))
		}
		at := slices.IndexFunc(stored, func(old tablelog.Field) bool { return old.ID == field.ID })
		if at >= 0 {
			before[i] = stored[at]
			continue
		}
		p.lastID++
		fields[i].ID = p.lastID
		p.replaces = p.replaces || slices.ContainsFunc(stored, func(old tablelog.Field) bool {
			isKept := slices.ContainsFunc(wanted, func(other tablelog.Field) bool { return other.ID == old.ID })
			return !isKept && strings.EqualFold(old.Name, field.Name)
		})
	}
	for i := range fields {
		if err := p.planType(&fields[i], before[i], parent+contracts.QuoteName(fields[i].Name)); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// planType takes a field without an id as before for one that is new.
func (p *fieldPlanner) planType(field *tablelog.Field, before tablelog.Field, name string) (err error) {
	refusal := fmt.Errorf("column %s of an Iceberg table cannot change from %s to %s; Iceberg only widens int to "+
		"bigint, float to double, and the precision of a decimal", name, before.Type, field.Type)
	switch kind := field.Type.Kind; kind {
	case contracts.Array, contracts.Map, contracts.Struct:
		if len(field.Children) == 0 {
			field.Children = tablelog.NewField(field.Name, field.Type).Children
		}
		if len(field.Children) == 0 {
			return fmt.Errorf("column %s is a struct without fields, which Parquet cannot hold", name)
		}
		if before.ID != 0 && before.Type.Kind != kind {
			return refusal
		}
		field.Children, err = p.plan(field.Children, before.Children, name+".")
		return err
	}
	if field.Stored == "" && before.Type.Kind == field.Type.Kind {
		field.Stored = before.Stored
	}
	stored, err := icebergtype.Of(*field)
	if err != nil {
		return fmt.Errorf("column %s: %w; cast it to another", name, err)
	}
	if before.ID == 0 {
		return nil
	}
	old, err := icebergtype.Of(before)
	if err != nil || !canPromote(old, stored) {
		return refusal
	}
	return nil
}

func canPromote(from, to ice.Type) bool {
	switch from := from.(type) {
	case ice.Int32Type:
		return from.Equals(to) || to.Equals(ice.Int64Type{})
	case ice.Float32Type:
		return isFloat(to)
	case ice.DecimalType:
		wider, isDecimal := to.(ice.DecimalType)
		return isDecimal && wider.Scale() == from.Scale() && wider.Precision() >= from.Precision()
	default:
		return from.Equals(to)
	}
}

// schemaOf returns the schema that has planned fields: the current one, or else a new one.
func (t *table) schemaOf(fields []tablelog.Field) *schema {
	current := cmp.Or(t.schema(t.schemaID), &schema{Schema: ice.NewSchema(0)})
	var identifiers []int
	for _, id := range current.IdentifierFieldIDs {
		field, _ := findField(fields, id)
		if !field.NotNull { // The rest of a key does not identify a row.
			identifiers = nil
			break
		}
		identifiers = append(identifiers, id)
	}
	id := 0
	for _, other := range t.schemas {
		id = max(id, other.ID+1)
	}
	next := ice.NewSchemaWithIdentifiers(id, identifiers, current.nestedFields(fields)...)
	unchanged := ice.NewSchemaWithIdentifiers(id, current.IdentifierFieldIDs, current.Fields()...)
	if t.exists() && sameFields(next, unchanged) {
		return current
	}
	return &schema{Schema: next, defaults: current.defaults}
}

// sameFields compares two schemas as they are stored, but for their initial defaults, which cannot change.
func sameFields(a, b *ice.Schema) bool {
	describe := func(s *ice.Schema) string {
		fields, _ := (&schema{Schema: s}).fields(s.Fields(), nil)
		return string(encode(fields))
	}
	return describe(a) == describe(b)
}

// nestedFields converts planned fields, and keeps the defaults that they have in the schema.
func (s *schema) nestedFields(fields []tablelog.Field) []ice.NestedField {
	converted := make([]ice.NestedField, len(fields))
	for i, field := range fields {
		old, _ := s.FindFieldByID(field.ID)
		converted[i] = ice.NestedField{
			ID: field.ID, Name: field.Name, Required: field.NotNull, Doc: field.Comment, WriteDefault: old.WriteDefault,
		}
		if initial := s.defaults[field.ID]; initial != nil {
			converted[i].InitialDefault = initial
		}
		children := s.nestedFields(field.Children)
		switch field.Type.Kind {
		case contracts.Array:
			element := children[0]
			converted[i].Type = &ice.ListType{ElementID: element.ID, Element: element.Type, ElementRequired: element.Required}
		case contracts.Map:
			key, value := children[0], children[1]
			converted[i].Type = &ice.MapType{
				KeyID: key.ID, KeyType: key.Type, ValueID: value.ID, ValueType: value.Type, ValueRequired: value.Required,
			}
		case contracts.Struct:
			converted[i].Type = &ice.StructType{FieldList: children}
		default:
			converted[i].Type, _ = icebergtype.Of(field) // Plan has checked it.
		}
	}
	return converted
}
