package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
)

const (
	// manifestFiles is the most entries in a manifest, which bounds what the removal of one file has to rewrite.
	manifestFiles = 8192
	// version1BlockSize is the value of a field that format version 1 requires and nobody reads.
	version1BlockSize = 64 << 20
)

// writeManifests writes entries that this snapshot owns, in manifests of one spec and one kind of content each.
func (w *snapshotWriter) writeManifests(ctx context.Context, entries []*entry) error {
	for len(entries) > 0 {
		first := entries[0]
		var group, rest []*entry
		for _, e := range entries {
			if e.layout == first.layout && (e.File.Content == dataContent) == (first.File.Content == dataContent) {
				group = append(group, e)
			} else {
				rest = append(rest, e)
			}
		}
		for part := range slices.Chunk(group, manifestFiles) {
			if err := w.writeManifest(ctx, part); err != nil {
				return err
			}
		}
		entries = rest
	}
	return nil
}

func (w *snapshotWriter) writeManifest(ctx context.Context, entries []*entry) error {
	l := entries[0].layout
	m := manifest{
		SpecID: l.ID, Content: min(entries[0].File.Content, positionDeletes),
		Sequence: w.record.Sequence, MinSequence: w.record.Sequence, Snapshot: &w.record.ID,
	}
	var files, rows [statusDeleted + 1]int64
	summaries := make([]partitionSummary, len(l.Fields))
	for _, e := range entries {
		files[e.Status]++
		rows[e.Status] += e.File.Rows
		if e.Status == statusExisting {
			m.MinSequence = min(m.MinSequence, *e.Sequence)
		}
		e.File.BlockSize = version1BlockSize
		if err := e.encodePartition(summaries); err != nil {
			return err
		}
	}
	m.AddedFiles, m.ExistingFiles, m.DeletedFiles = &files[statusAdded], &files[statusExisting], &files[statusDeleted]
	m.AddedRows, m.ExistingRows, m.DeletedRows = &rows[statusAdded], &rows[statusExisting], &rows[statusDeleted]
	m.Partitions = new(make([]fieldSummary, len(summaries)))
	for i, summary := range summaries {
		(*m.Partitions)[i] = summary.encode()
	}
	meta := map[string][]byte{
		"schema": encode(w.next.schema.Schema), "schema-id": encode(w.next.schema.ID),
		"partition-spec": encode(append([]specField{}, l.Fields...)), "partition-spec-id": encode(l.ID),
		"format-version": encode(w.formatVersion),
	}
	if w.formatVersion > 1 {
		meta["content"] = []byte([]string{"data", "deletes"}[m.Content])
	}
	content, err := writeAvro(manifestSchema(w.formatVersion, l), meta, entries)
	if err != nil {
		return fmt.Errorf("encode a manifest of the Iceberg table: %w", err)
	}
	m.Bytes = int64(len(content))
	m.Path, err = w.write(ctx, fmt.Sprintf("%s-m%d.avro", w.name, len(w.manifests)), content)
	w.manifests = append(w.manifests, m)
	return err
}

// encodePartition is the reverse of decodePartition. It adds the values to their summaries.
func (e *entry) encodePartition(summaries []partitionSummary) error {
	e.File.Partition = make(map[string]any, len(e.partition))
	for i, field := range e.layout.Fields {
		key := partitionKey(field.ID)
		if e.partition[i] == nil {
			e.File.Partition[key] = nil
			summaries[i].hasNull = true
			continue
		}
		literal, err := icebergtype.Literal(e.layout.types[i], *e.partition[i])
		if err == nil {
			e.File.Partition[key], err = toAvro(e.layout.types[i], literal)
		}
		if err != nil {
			return fmt.Errorf("the partition field %s: %w", field.Name, err)
		}
		summaries[i].add(literal)
	}
	return nil
}

type partitionSummary struct {
	hasNull, hasNaN bool
	low, high       ice.Literal
}

func (s *partitionSummary) add(value ice.Literal) {
	if isNaN(value) {
		s.hasNaN = true
		return
	}
	if s.low == nil || compare(value, s.low) < 0 {
		s.low = value
	}
	if s.high == nil || compare(value, s.high) > 0 {
		s.high = value
	}
}

func (s *partitionSummary) encode() fieldSummary {
	summary := fieldSummary{HasNull: s.hasNull, HasNaN: &s.hasNaN}
	summary.Lower, summary.Upper = encodeBounds(s.low, s.high, math.MaxInt)
	return summary
}

// compare orders two values of one type.
func compare(a, b ice.Literal) int {
	switch a := a.(type) {
	case ice.Int32Literal:
		return cmp.Compare(a, b.(ice.Int32Literal))
	case ice.Int64Literal:
		return cmp.Compare(a, b.(ice.Int64Literal))
	case ice.Float32Literal:
		return cmp.Compare(a, b.(ice.Float32Literal))
	case ice.Float64Literal:
		return cmp.Compare(a, b.(ice.Float64Literal))
	case ice.DateLiteral:
		return cmp.Compare(a, b.(ice.DateLiteral))
	case ice.TimeLiteral:
		return cmp.Compare(a, b.(ice.TimeLiteral))
	case ice.TimestampLiteral:
		return cmp.Compare(a, b.(ice.TimestampLiteral))
	case ice.DecimalLiteral:
		return a.Val.Cmp(b.(ice.DecimalLiteral).Val)
	default: // The others are in the order of their bytes.
		return bytes.Compare(*encodeBound(a), *encodeBound(b))
	}
}
