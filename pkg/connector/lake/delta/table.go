package delta

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// table is a protocol and metadata, with what follows from them.
type table struct {
	protocol *protocol
	metadata *metadata

	schema     dataType
	definition tablelog.Definition
	// partitions are the partition columns, in their own order.
	partitions []tablelog.Field
	// leaves are the scalars that can have statistics, in order. leafAt finds them by their joined names.
	leaves []leaf
	leafAt map[string]leaf
}

// leaf is a scalar column, or a scalar within structs.
type leaf struct {
	names, storedNames []string
	dataType           contracts.Type
	// column is the position of its top-level column among those in the files.
	column int
	// wasFloat says that the statistics of older files are those of a float.
	wasFloat bool
}

func joinNames(names []string) string { return strings.Join(names, "\x00") }

func (t *table) properties() properties { return t.metadata.Configuration }

// isMapped reports whether columns have physical names and ids.
func (t *table) isMapped() bool { return t.properties().mappingMode() != noMapping }

// interpret fills in the table from its protocol and metadata, and refuses what Millrace cannot read.
func (t *table) interpret(location string) (err error) {
	if err := t.protocol.checkReader(); err != nil {
		return err
	}
	if provider := t.metadata.Format.Provider; provider != "" && !strings.EqualFold(provider, "parquet") {
		return fmt.Errorf("its files are %.50q, and Millrace reads only Parquet there", provider)
	}
	if t.schema, err = parseSchema(t.metadata.SchemaString); err != nil {
		return err
	}
	if err := t.checkRead(); err != nil {
		return err
	}
	if err := t.schema.check("", t.isMapped()); err != nil {
		return err
	}
	for _, name := range t.metadata.PartitionColumns {
		at := slices.IndexFunc(t.schema.Fields, func(f structField) bool { return strings.EqualFold(f.Name, name) })
		if at < 0 || t.schema.Fields[at].Type.isNested() {
			return fmt.Errorf("it is partitioned by %.100q, which is not a scalar column of it", name)
		}
		t.partitions = append(t.partitions, t.schema.Fields[at].field(t.isMapped()))
	}
	t.definition = t.describe(location)
	t.leafAt = map[string]leaf{}
	t.addLeaves(t.schema.Fields, leaf{})
	return nil
}

func (t *table) describe(location string) tablelog.Definition {
	definition := tablelog.Definition{
		Location: location, DataLocation: location,
		Fields:            t.schema.field("", t.isMapped()).Children,
		PartitionsInFiles: t.protocol.supports(materializePartitionColumns),
		ByID:              t.properties().mappingMode() == mappingByID,
		Comment:           t.metadata.Description,
		Properties:        maps.Clone(t.metadata.complete().Configuration),
	}
	if t.properties().isTrue(enableChangeFeed) {
		definition.ChangeFolder = catalog.Join(location, "_change_data")
	}
	for _, column := range t.partitions {
		definition.Partitions = append(definition.Partitions,
			contracts.PartitionField{Name: column.Name, Column: column.Name, Transform: contracts.Identity})
	}
	return definition
}

func (t *table) addLeaves(fields []structField, parent leaf) {
	column := 0
	for _, field := range fields {
		next := leaf{
			column:      parent.column,
			names:       append(slices.Clone(parent.names), field.Name),
			storedNames: append(slices.Clone(parent.storedNames), field.storedName(t.isMapped())),
		}
		if len(parent.names) == 0 {
			if slices.ContainsFunc(t.partitions, func(p tablelog.Field) bool { return p.Name == field.Name }) {
				continue
			}
			next.column = column
			column++
		}
		t.addLeaves(field.Type.Fields, next)
		if field.Type.isNested() || field.Type.Name == voidType {
			continue
		}
		next.dataType, _ = scalarOf(field.Type.Name)
		changes, _ := field.typeChanges()
		next.wasFloat = slices.ContainsFunc(changes, func(c typeChange) bool { return c.FromType == "float" })
		t.leaves = append(t.leaves, next)
		t.leafAt[joinNames(next.names)] = next
	}
}

// complete returns the metadata with empty lists in place of missing ones, which other readers insist on.
func (m metadata) complete() *metadata {
	m.Format.Provider = "parquet"
	if m.Format.Options == nil {
		m.Format.Options = map[string]string{}
	}
	if m.PartitionColumns == nil {
		m.PartitionColumns = []string{}
	}
	if m.Configuration == nil {
		m.Configuration = properties{}
	}
	return &m
}
