package sink

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

var logFolders = map[contracts.StorageFormat]string{
	contracts.DeltaTable: "_delta_log", contracts.IcebergTable: "metadata",
}

// CheckOutside refuses other files a folder that is a versioned table's, or lies in one. No reader of that table would
// see them, and its VACUUM would delete them.
func CheckOutside(ctx context.Context, store objectstore.Store, folder string) error {
	format, err := versioned.Recognise(ctx, store, folder)
	if format != "" {
		return fmt.Errorf("it is a table of the format %s, whose log in %s decides its rows; write to it with that "+
			"format (`format: %[1]s` in a job file), or choose another path", format, logFolders[format])
	}
	if err != nil && !isLasting(ctx, err) {
		return err
	}
	return checkAbove(ctx, store, folder)
}

func checkAbove(ctx context.Context, store objectstore.Store, folder string) error {
	for folder != "" {
		folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		format, err := versioned.Recognise(ctx, store, folder)
		if format != "" {
			return fmt.Errorf("it lies in another table, %s, of the format %s; choose a path outside that table",
				path.Clean(folder), format)
		}
		if err != nil && !isLasting(ctx, err) { // A writer need not have the right to look above its own folder.
			return err
		}
	}
	return nil
}

// checkFolder refuses to create a table among other files, which its VACUUM would delete.
func (t *target) checkFolder(ctx context.Context) error {
	folder := t.table.Place.Folder()
	if folder == "" {
		return errors.New("its folder is a whole connection; name a folder in it")
	}
	if err := checkAbove(ctx, t.store(), folder); err != nil {
		return err
	}
	entries, err := t.store().List(ctx, folder, objectstore.AnyDepth)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(entries, func(entry objectstore.Entry) bool {
		return !t.mayLieInNewTable(strings.TrimPrefix(entry.Key, folder))
	})
	if i < 0 {
		return nil
	}
	// Another program may have created the table meanwhile.
	snapshot, err := newest(ctx, t.table)
	if err != nil {
		return err
	}
	if snapshot != nil {
		return commit.RetryIfOvertaken(fmt.Errorf("%s: %w", entries[i].Key, objectstore.ErrChanged))
	}
	return fmt.Errorf("its folder holds files that are not of a table in the format %s, such as %s; "+
		"write to a new path or delete the folder first", t.table.Format(), entries[i].Key)
}

// mayLieInNewTable reports whether a file is hidden, or is one that a load stores before it creates the table.
func (t *target) mayLieInNewTable(name string) bool {
	names := strings.Split(name, "/")
	isOfTable := func(name string) bool {
		return name == commit.DefinitionFile || slices.Contains(place.LogFolders, name)
	}
	_, otherLog := versioned.OfLogFile(name)
	switch {
	case names[0]+"/" == ownFolder || names[0] == logFolders[t.table.Format()]:
		return true
	case otherLog != "" || slices.ContainsFunc(names, isOfTable):
		return false
	default:
		return partition.IsHidden(name) || ownFileName.MatchString(path.Base(name))
	}
}
