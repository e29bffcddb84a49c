package iceberg

import (
	"context"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// snapshotWriter writes the manifests of one new snapshot.
type snapshotWriter struct {
	*draft
	from      *snapshot
	next      shape
	layouts   map[int]*layout
	record    *snapshotRecord
	manifests []manifest
}

func (d *draft) writeSnapshot(
	ctx context.Context, from *snapshot, next shape, change tablelog.Change,
) (*snapshotRecord, error) {
	record := &snapshotRecord{ID: rand.Int64(), Time: d.time, SchemaID: &next.schema.ID}
	if from.record != nil {
		record.Parent = &from.record.ID
	}
	if d.formatVersion > 1 {
		record.Sequence = d.base.lastSequence + 1
	}
	w := &snapshotWriter{draft: d, from: from, next: next, record: record}
	w.layouts = d.base.layouts(next.fields)
	w.layouts[next.spec.ID] = d.base.layout(next.spec, next.fields)
	added, err := w.newEntries(change.Add)
	if err != nil {
		return nil, err
	}
	removed, err := from.removedEntries(ctx, change.Remove)
	if err != nil {
		return nil, err
	}
	if err := w.writeManifests(ctx, added); err != nil {
		return nil, err
	}
	if err := w.carryOver(ctx, removed); err != nil {
		return nil, err
	}
	record.Summary = encode(summarise(from.record, change, added, slices.Collect(maps.Keys(removed))))
	return record, w.writeList(ctx)
}

func (w *snapshotWriter) newEntries(files []tablelog.File) ([]*entry, error) {
	leaves := leavesOf(w.next.fields, nil)
	modes := make([]metricsMode, len(leaves))
	for i, field := range leaves {
		modes[i] = metricsModeOf(w.properties, field.path)
	}
	entries := make([]*entry, len(files))
	for i, file := range files {
		l := w.layoutOf(file)
		if l == nil || file.Rows < 0 {
			return nil, fmt.Errorf("%s lacks its number of rows, or is not partitioned as the Iceberg table is", file.Location)
		}
		e := &entry{
			Status: statusAdded, Snapshot: &w.record.ID, layout: l, partition: make([]tablelog.Value, len(l.Fields)),
			File: dataFile{Path: file.Location, Format: parquetFormat, Rows: file.Rows, Bytes: file.Bytes},
		}
		for j, position := range l.positions {
			e.partition[position] = file.Values[j]
		}
		for j := 0; j < len(leaves) && file.Range != nil; j++ {
			if err := e.File.noteRange(leaves[j], modes[j], file.Range(leaves[j].path...)); err != nil {
				return nil, fmt.Errorf("the statistics of %s: %w", file.Location, err)
			}
		}
		entries[i] = e
	}
	return entries, nil
}

// layoutOf finds how a new file is partitioned, which another writer may have changed since. It may be nil.
func (w *snapshotWriter) layoutOf(file tablelog.File) *layout {
	same := func(a, b contracts.PartitionField) bool { return a.Column == b.Column && a.Transform == b.Transform }
	fits := func(l *layout) bool {
		return l.unusable == nil && len(file.Values) == len(l.partitions) &&
			slices.EqualFunc(l.partitions, file.Partitions, same)
	}
	if fits(w.layouts[w.next.spec.ID]) {
		return w.layouts[w.next.spec.ID]
	}
	for _, s := range w.base.specs {
		if fits(w.layouts[s.ID]) {
			return w.layouts[s.ID]
		}
	}
	return nil
}

// removedPaths counts the files by their paths in the manifests. A table may have one file twice.
func removedPaths(files []tablelog.File) (map[string]int, error) {
	paths := map[string]int{}
	for _, file := range files {
		stored, err := storedFileOf(file)
		if err != nil {
			return nil, err
		}
		paths[stored.File.Path]++
	}
	return paths, nil
}

// removedEntries returns the entries of the files, and those of the delete files that then apply to no file.
func (s *snapshot) removedEntries(ctx context.Context, files []tablelog.File) (map[*entry]bool, error) {
	paths, err := removedPaths(files)
	if err != nil || len(paths) == 0 {
		return nil, err
	}
	stored, deletes, err := s.storedFiles(ctx, nil)
	if err != nil {
		return nil, err
	}
	removed := map[*entry]bool{}
	for _, e := range deletes {
		removed[e] = true
	}
	for _, file := range stored {
		if paths[file.File.Path] > 0 {
			paths[file.File.Path]--
			removed[file.entry] = true
			continue
		}
		for _, e := range file.deletes {
			delete(removed, e)
		}
	}
	for path, missing := range paths {
		if missing > 0 {
			return nil, fmt.Errorf("%s is no longer a file of the Iceberg table; run again", path)
		}
	}
	return removed, nil
}

// carryOver keeps the base's manifests, and rewrites those that lose files or are to be merged.
func (w *snapshotWriter) carryOver(ctx context.Context, removed map[*entry]bool) error {
	manifests, err := w.from.listManifests(ctx)
	if err != nil {
		return err
	}
	rewrite := w.toMerge(manifests)
	for e := range removed {
		rewrite[e.manifest] = true
	}
	var kept, rewritten []manifest
	for _, m := range manifests {
		if rewrite[m.Path] || !m.isCounted() {
			rewritten = append(rewritten, m)
		} else {
			kept = append(kept, m)
		}
	}
	entries, err := w.from.readEntries(ctx, rewritten)
	if err != nil {
		return err
	}
	var carried []*entry
	for _, old := range entries {
		e := *old
		e.Status = statusExisting
		e.layout = w.layouts[old.layout.ID]
		if removed[old] {
			e.Status = statusDeleted
			e.Snapshot = &w.record.ID
		}
		if err := e.promotePartition(old.layout); err != nil {
			return err
		}
		// Other readers fail on a manifest whose spec needs a dropped column, even if it has no live file.
		if !removed[old] || !lacksSource(e.layout.spec, w.next.fields) {
			carried = append(carried, &e)
		}
	}
	err = w.writeManifests(ctx, carried)
	w.manifests = append(w.manifests, kept...)
	return err
}

// promotePartition restates the values whose type this commit widens. A float's digits are not those of its double.
func (e *entry) promotePartition(before *layout) error {
	for i, value := range e.partition {
		if value == nil || !isFloat(before.types[i]) || before.types[i].Equals(e.layout.types[i]) {
			continue
		}
		literal, err := icebergtype.Literal(before.types[i], *value)
		if err == nil {
			literal, err = literal.To(e.layout.types[i])
		}
		if err != nil {
			return err
		}
		e.partition = slices.Clone(e.partition)
		e.partition[i] = icebergtype.Value(literal)
	}
	return nil
}

// toMerge chooses small manifests, once there are enough of about one size. So a table keeps few manifests, and each
// entry is rewritten only a few times however long the table lives.
func (w *snapshotWriter) toMerge(manifests []manifest) map[string]bool {
	chosen := map[string]bool{}
	if !w.properties.GetBool("commit.manifest-merge.enabled", true) {
		return chosen
	}
	type class struct{ spec, content, size int }
	classes := map[class][]string{}
	for _, m := range manifests {
		if m.Bytes < w.targetBytes()/2 && m.liveFiles() < manifestFiles/2 {
			of := class{m.SpecID, m.Content, (bits.Len64(uint64(m.liveFiles())) - 1) / 4}
			classes[of] = append(classes[of], m.Path)
		}
	}
	enough := max(w.properties.GetInt("commit.manifest.min-count-to-merge", 16), 2)
	for _, paths := range classes {
		for i := 0; i < len(paths) && len(paths) >= enough; i++ {
			chosen[paths[i]] = true
		}
	}
	return chosen
}

func (w *snapshotWriter) targetBytes() int64 {
	return w.properties.GetInt64("commit.manifest.target-size-bytes", 8<<20)
}

func (w *snapshotWriter) writeList(ctx context.Context) error {
	meta := map[string][]byte{
		"format-version": encode(w.formatVersion), "snapshot-id": encode(w.record.ID),
		"parent-snapshot-id": encode(w.record.Parent),
	}
	if w.formatVersion > 1 {
		meta["sequence-number"] = encode(w.record.Sequence)
	}
	content, err := writeAvro(manifestListSchema(w.formatVersion), meta, w.manifests)
	if err != nil {
		return err
	}
	name := "snap-" + strconv.FormatInt(w.record.ID, 10) + "-1-" + w.name + ".avro"
	w.record.ManifestList, err = w.write(ctx, name, content)
	return err
}
