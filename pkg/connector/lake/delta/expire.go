package delta

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func (l *deltaLog) Expire(ctx context.Context, before time.Time, dryRun bool) (map[string]bool, error) {
	needed, err := l.expire(ctx, before, dryRun)
	return needed, l.explain(err)
}

func (l *deltaLog) expire(ctx context.Context, before time.Time, dryRun bool) (map[string]bool, error) {
	all, err := l.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	s, err := l.replay(ctx, all, newest)
	if err != nil {
		return nil, err
	}
	if err := s.checkWrite(effect{operation: tablelog.Vacuum}); err != nil {
		return nil, err
	}
	needed := neededFiles{log: l, locations: map[string]bool{}}
	if err := needed.addVersions(ctx, s, all, before); err != nil {
		return nil, err
	}
	if !dryRun && !s.properties().isFalse(enableLogCleanup) && !s.protocol.supports("checkpointProtection") {
		retention := s.properties().duration(logRetention, defaultLogRetention)
		if err := l.cleanUp(ctx, all, noLater(before, retention)); err != nil {
			return nil, err
		}
	}
	own, err := l.folder.Store.List(ctx, l.key(""), objectstore.AnyDepth)
	for _, file := range own {
		needed.locations[catalog.Join(l.location, l.nameOf(file))] = true
	}
	return needed.locations, err
}

// noLater returns a time, or the start of a period that ends now if that is earlier.
func noLater(t time.Time, period time.Duration) time.Time {
	if start := time.Now().Add(-period); start.Before(t) {
		return start
	}
	return t
}

type neededFiles struct {
	log       *deltaLog
	locations map[string]bool
}

// addVersions adds the files of the newest version, and of those that had not been replaced before a time.
func (n neededFiles) addVersions(ctx context.Context, s *snapshot, all listing, before time.Time) error {
	set, err := s.fileSet(ctx)
	if err != nil {
		return err
	}
	var files []logicalFile
	for _, added := range set.live {
		files = append(files, added.logicalFile)
	}
	isRecent := func(removed *removeFile) bool {
		return removed.DeletionTimestamp != nil && !time.UnixMilli(*removed.DeletionTimestamp).Before(before)
	}
	for _, removed := range set.tombstones {
		if isRecent(removed) {
			files = append(files, removed.logicalFile)
		}
	}
	// The commits also have the change files, and the tombstones that checkpoints have dropped or that lack a time.
	isOld := func(file objectstore.Entry) bool { return file.Modified.Before(before) }
	commits, err := n.log.readCommits(ctx, slices.DeleteFunc(all.timeline(), isOld))
	if err != nil {
		return err
	}
	for _, next := range slices.Concat(commits...) {
		if next.Remove != nil && (next.Remove.DeletionTimestamp == nil || isRecent(next.Remove)) {
			files = append(files, next.Remove.logicalFile)
		}
		if next.ChangeFile != nil {
			files = append(files, logicalFile{Path: next.ChangeFile.Path})
		}
	}
	for _, file := range files {
		if err := n.add(file); err != nil {
			return err
		}
	}
	return nil
}

func (n neededFiles) add(file logicalFile) error {
	location, err := n.log.resolve(file.Path)
	n.locations[location] = true
	if err != nil || file.DeletionVector == nil || file.DeletionVector.StorageType == inlineVector {
		return err
	}
	location, err = n.log.locateVector(file.DeletionVector)
	n.locations[location] = true
	return err
}

// cleanUp deletes the log's files that only versions from before a time need.
func (l *deltaLog) cleanUp(ctx context.Context, all listing, before time.Time) error {
	oldestKept := int64(-1)
	for _, file := range all.timeline() {
		if !file.Modified.After(before) {
			oldestKept = versionOf(file)
		}
	}
	at := slices.IndexFunc(all.checkpoints, func(c checkpointFiles) bool { return c.version <= oldestKept })
	if at < 0 {
		return nil
	}
	// This checkpoint will be all that is left of the earlier commits, so it must be whole.
	first, err := l.openCheckpoint(ctx, all.checkpoints[at], func(tableAction) {})
	if err == nil {
		_, err = l.fileActions(ctx, first)
	}
	if err != nil {
		return err
	}
	// The oldest go first, so that a log which lacks a version lacks all before it too.
	for _, file := range all.files {
		if version, _, ok := splitName(file); ok && version < first.version {
			if err := l.folder.Store.Delete(ctx, file.Key); err != nil {
				return err
			}
		}
	}
	isGone := func(c checkpointFiles) bool { return c.version < first.version }
	return l.cleanUpSidecars(ctx, slices.DeleteFunc(all.checkpoints, isGone))
}

// cleanUpSidecars spares those of the last two days, which may belong to a checkpoint that is being written.
func (l *deltaLog) cleanUpSidecars(ctx context.Context, kept []checkpointFiles) error {
	sidecars, err := l.folder.Store.List(ctx, l.key(sidecarFolder), 1)
	if err != nil || len(sidecars) == 0 {
		return err
	}
	needed := map[string]bool{}
	for _, files := range kept {
		opened, err := l.openCheckpoint(ctx, files, func(tableAction) {})
		if err != nil {
			return err
		}
		for _, key := range opened.sidecars {
			needed[key] = true
		}
	}
	for _, file := range sidecars {
		if !needed[file.Key] && time.Since(file.Modified) > 2*day {
			if err := l.folder.Store.Delete(ctx, file.Key); err != nil {
				return err
			}
		}
	}
	return nil
}
