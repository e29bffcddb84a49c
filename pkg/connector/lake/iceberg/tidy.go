package iceberg

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// An attempt that is killed in its commit leaves manifests that no metadata names. So the UUID in the names of a load's
// files has a start that is the same for all its attempts.

const uuidLength = 36

func loadTag(load string) string {
	hash := sha256.Sum256([]byte(load))
	return fmt.Sprintf("%x-%x-4%.3s-", hash[:4], hash[4:6], fmt.Sprintf("%x", hash[6:8]))
}

func attemptName(load string) string {
	tag := loadTag(load)
	return tag + uuid.NewString()[len(tag):]
}

func (l *log) Tidy(ctx context.Context, load string) error {
	t, err := l.load(ctx)
	_, isAtPath := l.pointer.(pathPointer)
	switch {
	case errors.Is(err, tablelog.ErrNoTable) && isAtPath:
		t = l.noTable().table
	case errors.Is(err, tablelog.ErrNoTable):
		return nil // Its catalog may know it by another name, and the files are then that table's.
	case err != nil:
		return err
	}
	folder := metadataFolder(t.location, t.properties)
	place, err := l.storage.reach(folder)
	if err != nil {
		return err
	}
	if err := objectstore.DeleteDrafts(ctx, place.Store, place.Folder()); err != nil {
		return err
	}
	// An attempt writes its manifests first, whose names start with the tag. Nearly always one has, and has committed.
	tag := loadTag(load)
	manifests, err := place.Store.Names(ctx, place.Folder(), tag)
	if err != nil || len(manifests) == 0 {
		return err
	}
	first := manifests[0][:min(len(manifests[0]), uuidLength)]
	ofAnother := func(name string) bool { return !strings.HasPrefix(name, first) }
	if t.exists() && t.find(load) != nil && !slices.ContainsFunc(manifests, ofAnother) {
		return nil
	}
	return l.deleteUnnamed(ctx, t, place, tag)
}

// deleteUnnamed deletes those files of the metadata's folder that have the tag, and that the table does not name.
func (l *log) deleteUnnamed(ctx context.Context, t *table, place catalog.Place, tag string) error {
	var snapshots []int64
	for _, record := range t.snapshots {
		snapshots = append(snapshots, record.ID)
	}
	locations, err := l.storage.filesOf(ctx, t, snapshots)
	if err != nil {
		return err
	}
	named := map[string]bool{path.Base(t.source.Location): true}
	for _, location := range locations {
		named[path.Base(location)] = true
	}
	for _, previous := range t.metadataLog {
		named[path.Base(previous.File)] = true
	}
	names, err := place.Store.Names(ctx, place.Folder(), "")
	if err != nil {
		return err
	}
	// The manifests go last, since a repeat looks for them.
	for _, areManifests := range []bool{false, true} {
		for _, name := range names {
			if !strings.Contains(name, tag) || named[name] || strings.HasPrefix(name, tag) != areManifests {
				continue
			}
			if err := place.Store.Delete(ctx, place.Folder()+name); err != nil {
				return err
			}
		}
	}
	return nil
}
