package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	expireAttempts = 10
	// commitTime is longer than any writer takes from writing a manifest to committing it.
	commitTime = time.Hour
)

// statisticsKeys are the members of the metadata that list a file for some snapshots.
var statisticsKeys = []string{"statistics", "partition-statistics"}

type statisticsFile struct {
	Snapshot int64  `json:"snapshot-id"`
	Path     string `json:"statistics-path"`
}

func (l *log) Expire(ctx context.Context, before time.Time, dryRun bool) (map[string]bool, error) {
	for range expireAttempts {
		needed, err := l.expire(ctx, before, dryRun)
		if !errors.Is(err, tablelog.ErrLostRace) {
			return needed, err
		}
	}
	return nil, retryable.Mark(tablelog.ErrLostRace)
}

func (l *log) expire(ctx context.Context, before time.Time, dryRun bool) (map[string]bool, error) {
	t, err := l.load(ctx)
	if err != nil {
		return nil, err
	}
	current, err := l.open(t, t.pinOf(t.currentID))
	if err == nil {
		err = current.CheckWrite(tablelog.Vacuum)
	}
	if err != nil {
		return nil, err
	}
	refs := t.keptRefs(time.Now())
	kept := t.keptSnapshots(refs, before, time.Now())
	needed, err := current.neededFiles(ctx, kept, before)
	switch {
	case err != nil:
		return nil, err
	case !dryRun && (len(kept) < len(t.snapshots) || len(refs) < len(t.refs)):
		d := l.newDraft(t)
		if err := d.keepOnly(kept, refs); err != nil {
			return nil, err
		}
		return needed, d.swap(ctx)
	}
	// Without a commit, nothing else would notice that a catalog has taken the table over.
	if pointer, isAtPath := l.pointer.(pathPointer); isAtPath {
		err = pointer.checkNoCatalog(ctx, &t.source)
	}
	return needed, err
}

// setting is that of a ref, or else the table's, or else nil.
func (t *table) setting(ofRef *int64, property string) *int64 {
	value := t.properties.GetInt64("history.expire."+property, -1)
	if ofRef != nil || value < 0 {
		return ofRef
	}
	return &value
}

func (t *table) keptRefs(now time.Time) map[string]ref {
	refs := maps.Clone(t.refs)
	maps.DeleteFunc(refs, func(name string, r ref) bool {
		maxAge := t.setting(r.MaxAge, "max-ref-age-ms")
		record := t.snapshot(r.Snapshot)
		return name != mainBranch && maxAge != nil && record != nil && now.UnixMilli()-record.Time > *maxAge
	})
	return refs
}

// keptSnapshots are those that a ref names, that were made or still current at the time or later, or that the table's
// or a branch's retention keeps.
func (t *table) keptSnapshots(refs map[string]ref, before, now time.Time) map[int64]bool {
	cutoff := before.UnixMilli()
	isYoung := func(record *snapshotRecord, maxAge *int64) bool {
		return record.Time >= cutoff || maxAge != nil && now.UnixMilli()-record.Time <= *maxAge
	}
	kept := map[int64]bool{t.currentID: true}
	for i, record := range t.snapshots {
		kept[record.ID] = kept[record.ID] || isYoung(&t.snapshots[i], t.setting(nil, "max-snapshot-age-ms"))
	}
	for i := 1; i < len(t.snapshotLog); i++ {
		if t.snapshotLog[i].Time >= cutoff {
			kept[t.snapshotLog[i-1].Snapshot] = true
		}
	}
	for _, r := range refs {
		kept[r.Snapshot] = true
		if r.Type != "branch" {
			continue
		}
		least := orZero(t.setting(r.MinSnapshots, "min-snapshots-to-keep"))
		line := t.ancestry(r.Snapshot)
		for i := 1; i < len(line); i++ {
			if int64(i) < least || line[i-1].Time >= cutoff || isYoung(line[i], r.MaxSnapshotAge) {
				kept[line[i].ID] = true
			}
		}
	}
	maps.DeleteFunc(kept, func(id int64, isKept bool) bool { return !isKept || t.snapshot(id) == nil })
	return kept
}

// keepOnly removes the other snapshots and refs, and all that speaks of them.
func (d *draft) keepOnly(kept map[int64]bool, refs map[string]ref) error {
	for _, key := range append([]string{"snapshots"}, statisticsKeys...) {
		var items []json.RawMessage
		var of []statisticsFile
		if err := errors.Join(get(d.document, key, &items), get(d.document, key, &of)); err != nil {
			return err
		}
		left := []json.RawMessage{}
		for i, item := range items {
			if kept[of[i].Snapshot] {
				left = append(left, item)
			}
		}
		if len(left) < len(items) {
			d.document[key] = encode(left)
		}
	}
	// With a gap in the log, a time in that gap would give the snapshot before it.
	history := []snapshotLogEntry{}
	for _, logged := range d.base.snapshotLog {
		history = append(history, logged)
		if !kept[logged.Snapshot] {
			history = history[:0]
		}
	}
	d.document["snapshot-log"] = encode(history)
	var stored document
	if err := get(d.document, "refs", &stored); err != nil || stored == nil {
		return err
	}
	maps.DeleteFunc(stored, func(name string, _ json.RawMessage) bool { return refs[name].Type == "" })
	d.document["refs"] = encode(stored)
	return nil
}

func (s *snapshot) neededFiles(ctx context.Context, kept map[int64]bool, before time.Time) (map[string]bool, error) {
	t := s.table
	locations, err := s.log.storage.filesOf(ctx, t, slices.Collect(maps.Keys(kept)))
	if err != nil {
		return nil, err
	}
	for _, key := range statisticsKeys {
		var files []statisticsFile
		if err := get(t.document, key, &files); err != nil {
			return nil, err
		}
		for _, file := range files {
			if kept[file.Snapshot] {
				locations = append(locations, file.Path)
			}
		}
	}
	locations = append(locations, t.source.Location)
	for _, previous := range t.metadataLog {
		locations = append(locations, previous.File)
	}
	listed, err := s.log.storage.list(ctx, metadataFolder(t.location, t.properties))
	if err != nil {
		return nil, err
	}
	// A commit that is under way has written files that nothing names yet.
	settled := slices.MinFunc([]time.Time{before, time.Now().Add(-commitTime)}, time.Time.Compare)
	for _, entry := range listed {
		if entry.Modified.After(settled) || path.Base(entry.Key) == hintFile {
			locations = append(locations, entry.Key)
		}
	}
	needed := make(map[string]bool, len(locations))
	for _, location := range locations {
		needed[s.speller.url(location)] = true
	}
	return needed, nil
}

// filesOf returns the manifest lists of some snapshots, their manifests, and the live files in those.
func (s storage) filesOf(ctx context.Context, t *table, snapshots []int64) (locations []string, err error) {
	var mutex sync.Mutex
	byPath := map[string]manifest{}
	err = parallel.Each(ctx, len(snapshots), parallel.StoreCalls, func(ctx context.Context, i int) error {
		record := t.snapshot(snapshots[i])
		manifests, err := s.readManifestList(ctx, record)
		mutex.Lock()
		defer mutex.Unlock()
		locations = append(locations, cmp.Or(record.ManifestList, t.source.Location))
		for _, m := range manifests {
			byPath[m.Path] = m
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	manifests := slices.Collect(maps.Values(byPath))
	named := map[string]bool{}
	err = parallel.Each(ctx, len(manifests), parallel.StoreCalls, func(ctx context.Context, i int) error {
		entries, err := s.readManifest(ctx, manifests[i])
		mutex.Lock()
		defer mutex.Unlock()
		named[manifests[i].Path] = true
		for _, e := range entries {
			named[e.File.Path] = true
		}
		return err
	})
	return slices.AppendSeq(locations, maps.Keys(named)), err
}
