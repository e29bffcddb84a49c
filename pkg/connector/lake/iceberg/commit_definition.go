package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// shape is the schema and the spec that a table has after a commit.
type shape struct {
	fields []tablelog.Field
	schema *schema
	spec   spec
}

func (d *draft) define(definition tablelog.Definition) (next shape, err error) {
	t := d.base
	d.formatVersion = cmp.Or(formatVersionOf(definition.Properties), t.formatVersion)
	next = shape{fields: definition.Fields, schema: t.schemaOf(definition.Fields)}
	next.spec, err = t.planSpec(definition.Fields, definition.Partitions, d.formatVersion)
	if err != nil {
		return next, err
	}
	if !t.exists() {
		d.location = definition.Location
		d.document["location"] = encode(d.location)
		d.document["snapshots"] = []byte("[]")
	}
	if err := d.setSchema(next.schema); err != nil {
		return next, err
	}
	d.setSpec(next.spec)
	d.setFormatVersion(next)
	d.properties = maps.Collect(maps.All(definition.Properties))
	delete(d.properties, formatVersionProperty)
	for key, value := range map[string]string{
		commentProperty: definition.Comment, definitionsProperty: t.properties[definitionsProperty],
	} {
		if value != "" {
			d.properties[key] = value
		}
	}
	return next, d.keepSortOrder(next.fields)
}

func (d *draft) setSchema(next *schema) error {
	t := d.base
	if next.ID == t.schemaID {
		return nil
	}
	for _, id := range next.FieldIDs() {
		// The definition was planned on an older base, and another writer has used its ids since.
		if id <= t.lastColumnID && t.schemaWith(id) != t.schema(t.schemaID) {
			return fmt.Errorf("the columns of the Iceberg table at %s have changed meanwhile; run again", t.location)
		}
	}
	d.document.add("schemas", encode(next.Schema))
	d.document["current-schema-id"] = encode(next.ID)
	d.document["last-column-id"] = encode(max(t.lastColumnID, next.HighestFieldID()))
	return nil
}

func (d *draft) setSpec(next spec) {
	if d.base.spec(next.ID) == nil {
		d.document.add("partition-specs", encode(next))
	}
	lastID := d.base.lastPartitionID
	for _, field := range next.Fields {
		lastID = max(lastID, field.ID)
	}
	d.document["default-spec-id"] = encode(next.ID)
	d.document["last-partition-id"] = encode(lastID)
}

// setFormatVersion writes the members that only one of the versions has or needs.
func (d *draft) setFormatVersion(next shape) {
	d.document["format-version"] = encode(d.formatVersion)
	d.document["table-uuid"] = encode(cmp.Or(d.base.uuid, uuid.NewString()))
	if d.formatVersion == 1 {
		if next.schema.ID != d.base.schemaID {
			d.document["schema"] = encode(next.schema.Schema)
		}
		d.document["partition-spec"] = encode(next.spec.Fields)
		return
	}
	delete(d.document, "schema")
	delete(d.document, "partition-spec")
	d.document["last-sequence-number"] = encode(d.base.lastSequence)
}

type sortOrder struct {
	ID     int         `json:"order-id"`
	Fields []sortField `json:"fields"`
}

type sortField struct {
	SourceID int `json:"source-id"`
}

// keepSortOrder makes the table unsorted if it has no order, or loses a column of its order.
func (d *draft) keepSortOrder(fields []tablelog.Field) error {
	var orders []sortOrder
	var current int
	err := errors.Join(get(d.document, "sort-orders", &orders), get(d.document, "default-sort-order-id", &current))
	if err != nil {
		return err
	}
	isLost := func(field sortField) bool {
		_, path := findField(fields, field.SourceID)
		return path == nil
	}
	at := slices.IndexFunc(orders, func(order sortOrder) bool { return order.ID == current })
	if at >= 0 && !slices.ContainsFunc(orders[at].Fields, isLost) {
		return nil
	}
	if !slices.ContainsFunc(orders, func(order sortOrder) bool { return order.ID == 0 }) {
		d.document.add("sort-orders", encode(sortOrder{Fields: []sortField{}}))
	}
	d.document["default-sort-order-id"] = encode(0)
	return nil
}

// checkKeptFiles refuses a definition that the files which stay in the table do not fit.
func (s *snapshot) checkKeptFiles(ctx context.Context, next shape, change tablelog.Change) error {
	required := newlyRequired(next.fields, s.definition.Fields)
	lacking := func(m manifest) bool {
		used := s.layouts[m.SpecID].spec
		return lacksSource(used, next.fields) && !lacksSource(used, s.definition.Fields)
	}
	manifests, err := s.listManifests(ctx)
	if err != nil {
		return err
	}
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m manifest) bool {
		return m.Content != dataContent || required == "" && !change.Definition.Replaces && !lacking(m)
	})
	entries, err := s.readEntries(ctx, manifests)
	if err != nil {
		return err
	}
	removed, err := removedPaths(change.Remove)
	switch {
	case err != nil, !slices.ContainsFunc(entries, func(e *entry) bool { return removed[e.File.Path] == 0 }):
		return err
	case change.Definition.Replaces:
		return errors.New("the Iceberg table's columns can be replaced only with all its rows; overwrite the whole table")
	case required != "":
		return fmt.Errorf("column %s of the Iceberg table cannot become NOT NULL, as stored rows may lack it", required)
	default:
		return errors.New("the Iceberg table cannot lose a column by which some of its files are partitioned; " +
			"rewrite them with OPTIMIZE first")
	}
}

// newlyRequired names a field that must have a value and did not have to before, or is "".
func newlyRequired(fields, before []tablelog.Field) string {
	for _, field := range fields {
		old, path := findField(before, field.ID)
		if field.NotNull && !old.NotNull {
			return contracts.QuoteName(field.Name)
		}
		if inner := newlyRequired(field.Children, old.Children); path != nil && inner != "" {
			return contracts.QuoteName(field.Name) + "." + inner
		}
	}
	return ""
}
