package delta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// schemaChange builds a table's next schema. It keeps the metadata of the fields that stay, and refuses a change under
// which the stored files would be read wrongly.
type schemaChange struct {
	old, next *table
	// isFresh says that no file stays, so any schema will do.
	isFresh bool
	// lastID is the highest id that has been given out, and lastOldID the highest before this change.
	lastID, lastOldID int
}

func newSchemaChange(old, next *table, isFresh bool) *schemaChange {
	last := int(old.properties().number(maxColumnID, 0))
	for _, field := range old.schema.all() {
		last = max(last, field.id())
	}
	return &schemaChange{old: old, next: next, isFresh: isFresh, lastID: last, lastOldID: last}
}

func (c *schemaChange) apply(wanted []tablelog.Field) (dataType, error) {
	c.reserveIDs(wanted)
	schema, err := c.structOf("", &c.old.schema, wanted)
	if c.next.isMapped() {
		c.next.properties()[maxColumnID] = strconv.Itoa(c.lastID)
	}
	return schema, err
}

// reserveIDs makes room for the ids that an earlier plan gave.
func (c *schemaChange) reserveIDs(fields []tablelog.Field) {
	for _, field := range fields {
		c.lastID = max(c.lastID, field.ID)
		c.reserveIDs(field.Children)
	}
}

// structOf takes the stored struct, or nil for a new one.
func (c *schemaChange) structOf(path string, old *dataType, wanted []tablelog.Field) (dataType, error) {
	left := map[string]*structField{}
	if old != nil {
		for i, field := range old.Fields {
			left[field.storedName(c.old.isMapped())] = &old.Fields[i]
		}
	}
	built := dataType{Name: structType}
	for _, field := range wanted {
		var stored *structField
		if len(field.StoredNames) > 0 {
			stored = left[field.StoredNames[0]]
			delete(left, field.StoredNames[0])
		}
		inner := joinPath(path, field.Name)
		if !c.isFresh && old != nil && field.NotNull && (stored == nil || !stored.isNotNull()) {
			return built, fmt.Errorf("its column %q cannot become NOT NULL, as stored rows may lack it; allow NULL", inner)
		}
		next, err := c.fieldOf(inner, stored, field)
		if err != nil {
			return built, err
		}
		built.Fields = append(built.Fields, next)
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		if left[name].Type.Name == voidType { // No definition shows it.
			continue
		}
		if c.old.protocol.supports("clustering") {
			return built, fmt.Errorf("its column %q cannot be dropped or replaced, as it has the feature clustering; "+
				"use another program", joinPath(path, left[name].Name))
		}
		if err := c.checkUnused(joinPath(path, left[name].Name), "dropped"); err != nil {
			return built, err
		}
	}
	return built, nil
}

// checkUnused refuses to take its name from a column, if files or expressions may know it by that.
func (c *schemaChange) checkUnused(path, fate string) error {
	if c.isFresh {
		return nil
	}
	if !c.next.isMapped() {
		return fmt.Errorf("its column %q can be %s only under columnMapping; first set the property '%s' = 'name'",
			path, fate, mappingMode)
	}
	return c.checkNoExpressions(path, fate)
}

// checkNoExpressions refuses a change of a column in a table with expressions that may name it.
func (c *schemaChange) checkNoExpressions(path, fate string) error {
	for _, name := range []string{"invariants", "checkConstraints", "generatedColumns"} {
		if use := featureNamed(name).useIn(c.old); use != "" {
			return fmt.Errorf("its column %q cannot be %s, as it uses the feature %s (%.300s); use another program",
				path, fate, name, use)
		}
	}
	return nil
}

func (c *schemaChange) fieldOf(path string, old *structField, wanted tablelog.Field) (structField, error) {
	built := structField{Name: wanted.Name, Nullable: new(!wanted.NotNull), Metadata: map[string]json.RawMessage{}}
	var oldType *dataType
	if old != nil {
		if old.Name != wanted.Name {
			if err := c.checkUnused(path, "renamed"); err != nil {
				return built, err
			}
		}
		maps.Copy(built.Metadata, old.Metadata)
		oldType = &old.Type
	}
	if c.isFresh {
		maps.DeleteFunc(built.Metadata, func(key string, _ json.RawMessage) bool { return c.endsWithOldFiles(key) })
	}
	changes, _ := built.typeChanges()
	built.setText(commentKey, wanted.Comment)
	built.setText(declaredKey, wanted.Declared)
	if c.next.isMapped() && (old == nil || !c.old.isMapped()) {
		c.mapField(built, old, wanted)
	}
	var err error
	built.Type, err = c.typeOf(typePlace{column: path, changes: &changes}, oldType, wanted)
	if len(changes) > 0 {
		built.Metadata[typeChangesKey] = json.RawMessage(toJSON(changes))
	}
	return built, err
}

// endsWithOldFiles reports whether a key of a field's metadata is left behind when a table is replaced.
func (c *schemaChange) endsWithOldFiles(key string) bool {
	if key == idKey || key == physicalNameKey {
		return !c.next.isMapped()
	}
	return strings.HasPrefix(key, "delta.") || key == "CURRENT_DEFAULT"
}

func (f structField) setText(key, value string) {
	delete(f.Metadata, key)
	if value != "" {
		f.Metadata[key] = json.RawMessage(toJSON(value))
	}
}

// mapField gives a field its id and its physical name, or keeps those of an earlier plan.
func (c *schemaChange) mapField(built structField, old *structField, wanted tablelog.Field) {
	id := wanted.ID
	name := "col-" + uuid.NewString()
	if id <= c.lastOldID || len(wanted.StoredNames) == 0 {
		c.lastID++
		id = c.lastID
	} else {
		name = wanted.StoredNames[0]
	}
	if old != nil { // The stored files have it under this name.
		name = old.Name
	}
	built.Metadata[idKey] = json.RawMessage(strconv.Itoa(id))
	built.setText(physicalNameKey, name)
}

// typePlace is where a type stands: in a struct's field, and maybe within its arrays and maps.
type typePlace struct {
	column, within string
	// changes are those of the struct's field.
	changes *[]typeChange
}

func (c *schemaChange) typeOf(at typePlace, old *dataType, wanted tablelog.Field) (dataType, error) {
	kind := wanted.Type.Kind
	name := scalarName(wanted.Type)
	if kind == contracts.Struct || kind == contracts.Array || kind == contracts.Map {
		name = string(kind)
	}
	path := at.column
	if at.within != "" {
		path = joinPath(path, at.within)
	}
	switch {
	case name == "":
		return dataType{}, fmt.Errorf("its column %q cannot be of the type %s; cast it to another", path, wanted.Type)
	case old == nil || old.Name == name:
	case c.isFresh:
		old = nil
	default:
		if err := c.checkWidening(path, old.Name, name); err != nil {
			return dataType{}, err
		}
		*at.changes = append(*at.changes, typeChange{FromType: old.Name, ToType: name, FieldPath: at.within})
	}
	children := wanted.Children
	if len(children) == 0 {
		children = tablelog.NewField("", wanted.Type).Children
	}
	switch kind {
	case contracts.Struct:
		return c.structOf(path, old, children)
	case contracts.Array, contracts.Map:
		return c.collectionOf(at, old, children)
	default:
		return dataType{Name: name}, nil
	}
}

// collectionOf returns an array for one part, and a map for two.
func (c *schemaChange) collectionOf(at typePlace, old *dataType, wanted []tablelog.Field) (dataType, error) {
	nullable := new(!wanted[len(wanted)-1].NotNull)
	built := dataType{Name: arrayType, Element: &dataType{}, ContainsNull: nullable}
	types := []*dataType{built.Element}
	if len(wanted) > 1 {
		built = dataType{Name: mapType, Key: &dataType{}, Value: &dataType{}, ValueContainsNull: nullable}
		types = []*dataType{built.Key, built.Value}
	}
	for i, part := range built.parts() {
		inner := at
		inner.within = joinPath(at.within, part.Name)
		var oldType *dataType
		if old != nil {
			stored := old.parts()[i]
			oldType = &stored.Type
			if !c.isFresh && part.isNotNull() && !stored.isNotNull() {
				return built, fmt.Errorf("the items of its column %q cannot become NOT NULL; allow NULL", at.column)
			}
		}
		var err error
		if *types[i], err = c.typeOf(inner, oldType, wanted[i]); err != nil {
			return built, err
		}
	}
	return built, nil
}

func (c *schemaChange) checkWidening(path, from, to string) error {
	shown := func(name string) string {
		t, _ := scalarOf(name)
		return cmp.Or(t.String(), name)
	}
	refusal := fmt.Sprintf("its column %q cannot change from %s to %s", path, shown(from), shown(to))
	switch {
	case !widens(from, to):
		return fmt.Errorf("%s; cast the new values, or replace the table", refusal)
	case !c.next.properties().isTrue(enableTypeWidening):
		return fmt.Errorf("%s without the feature typeWidening; cast the new values, or first set the property '%s' = 'true'",
			refusal, enableTypeWidening)
	default:
		return c.checkNoExpressions(path, "widened")
	}
}
