package script

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file has what a word after the name of an Iceberg table stands for, as in db.t.snapshots or db.t.tag_audit.

// metadataColumns has the columns of each metadata table that can be read.
var metadataColumns = map[string]string{
	"snapshots": "committed_at timestamp, snapshot_id bigint, parent_id bigint, operation string, " +
		"manifest_list string, summary map<string,string>",
	"history": "made_current_at timestamp, snapshot_id bigint, parent_id bigint, is_current_ancestor boolean",
	"refs": "name string, type string, snapshot_id bigint, max_reference_age_in_ms bigint, " +
		"min_snapshots_to_keep int, max_snapshot_age_in_ms bigint",
}

// versionPrefixes start a word whose rest is what VERSION AS OF takes.
var versionPrefixes = []string{"branch_", "tag_", "snapshot_id_"}

// metadataTable describes an Iceberg table. Its kind is a key of metadataColumns.
type metadataTable struct {
	of   *contracts.CatalogTable
	kind string
}

func (m *metadataTable) schema() contracts.Schema { return typedAnswer(metadataColumns[m.kind]).schema }

// icebergOwner returns the Iceberg table that all parts of a name but the last stand for, if there is one.
func (e *execution) icebergOwner(name statement.Name, in scope) (_ relation, found bool, _ error) {
	if len(name.Parts) < 3 {
		return relation{}, false, nil
	}
	owner, found, err := e.find(statement.Name{Position: name.Position, Parts: name.Parts[:len(name.Parts)-1]}, in)
	return owner, found && owner.isVersioned() && owner.table.Storage.Format == contracts.IcebergTable, err
}

// partOf returns the metadata table or the version of an Iceberg table that the last part of a name stands for.
func (e *execution) partOf(owner relation, name statement.Name) (relation, error) {
	word := name.Parts[len(name.Parts)-1]
	if name.AsOf != (contracts.AsOf{}) {
		return owner, refuse("AS OF a metadata table", "AS OF is not supported after %s; leave it out", name)
	}
	for _, prefix := range versionPrefixes {
		version, found := strings.CutPrefix(word, prefix)
		if !found || version == "" {
			continue
		}
		if owner.table.Unsupported != "" {
			return owner, unsupportedTable(owner.table)
		}
		owner.qualifier = append(slices.Clone(owner.qualifier), word)
		return e.atVersion(owner, contracts.AsOf{VersionAsOf: version})
	}
	kind := strings.ToLower(word)
	if metadataColumns[kind] == "" {
		return owner, refuse("metadata table", "%.100q is not supported after the name of an Iceberg table; there are "+
			"snapshots, history, refs, branch_NAME and tag_NAME, and DESCRIBE DETAIL counts the files", word)
	}
	return relation{
		key: owner.key + "." + kind, qualifier: append(slices.Clone(owner.qualifier), kind),
		metadata: &metadataTable{of: owner.table, kind: kind},
	}, nil
}

// metadataView gives the rows as constants. They are spread over several views, since the text of one is limited.
func (b *builder) metadataView(named relation) (*spark.View, error) {
	table := named.metadata
	b.reads[table.of.String()] = true
	b.reads[table.of.Location] = true
	batches, err := b.metadataBatches(table)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", named, err)
	}
	selects := make([]string, len(batches))
	for i := range batches {
		selects[i] = fmt.Sprintf("SELECT * FROM `%d`", i)
	}
	resolve := func(name statement.Name) (spark.Table, error) {
		i, err := strconv.Atoi(name.Parts[0])
		return spark.Table{
			Qualifier: slices.Concat(named.qualifier, name.Parts), Columns: columnsOf(table.schema()),
			View: &spark.View{Query: statement.Source{Text: table.query(batches[i])}, Stored: true},
		}, err
	}
	union := statement.Source{Text: strings.Join(selects, " UNION ALL ")}
	return &spark.View{Query: union, Stored: true, Resolve: resolve}, nil
}

// metadataBatches returns the rows in JSON arrays, of which there is at least one.
func (e *execution) metadataBatches(table *metadataTable) ([]string, error) {
	inspector, err := e.world.Inspect(*table.of)
	if err != nil {
		return nil, err
	}
	lineage, err := inspector.Lineage(e.ctx)
	switch table.kind {
	case "snapshots":
		return jsonBatches(lineage.Snapshots), err
	case "history":
		return jsonBatches(lineage.History), err
	default:
		return jsonBatches(lineage.Refs), err
	}
}

func jsonBatches[Row any](rows []Row) []string {
	const batchBytes = 256 << 10
	var batches, batch []string
	size := 0
	for _, row := range rows {
		encoded, _ := json.Marshal(row) // JSON has any text and any integer.
		if size > 0 && size+len(encoded) > batchBytes {
			batches = append(batches, "["+strings.Join(batch, ",")+"]")
			batch = nil
			size = 0
		}
		batch = append(batch, string(encoded))
		size += len(encoded)
	}
	return append(batches, "["+strings.Join(batch, ",")+"]")
}

// query selects the rows of a JSON array, which has times in milliseconds.
func (m *metadataTable) query(rows string) string {
	var values, fields []string
	for _, column := range m.schema() {
		if column.Type.Kind == contracts.Timestamp {
			values = append(values, fmt.Sprintf("timestamp_millis(%[1]s) AS %[1]s", column.Name))
			fields = append(fields, column.Name+": bigint")
			continue
		}
		values = append(values, column.Name)
		fields = append(fields, column.Name+": "+column.Type.String())
	}
	return fmt.Sprintf("SELECT %s FROM inline(from_json('%s', 'array<struct<%s>>'))",
		strings.Join(values, ", "), escapeAll.Replace(rows), strings.Join(fields, ", "))
}
