package upkeep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func vacuum(
	ctx context.Context, table versioned.Table, kept contracts.Retention,
) (outcome contracts.WriteOutcome, err error) {
	if err := catalog.Confirm(ctx); err != nil {
		return outcome, err
	}
	keys, err := unneeded(ctx, table, kept, false)
	if err != nil {
		return outcome, err
	}
	err = parallel.Each(ctx, len(keys), parallel.StoreCalls, func(ctx context.Context, i int) error {
		return table.Place.Store.Delete(ctx, keys[i])
	})
	if err != nil {
		return outcome, err
	}
	outcome.Removed = int64(len(keys))
	outcome.Notes = []string{fmt.Sprintf("removed %d files", len(keys))}
	return outcome, removeEmptied(ctx, table.Place, keys)
}

// unneeded returns the keys of the files that may go. Unless it is a dry run, the log gives up its old versions first.
//
// The order of the steps is what makes it safe at any retention. A load notes each file before it stores it, and drops
// the note only after its commit. So a listed file that a load may commit is either still noted in the second step, or
// in the log in the third. And no commit of Millrace's names a file again once it has been removed, so the answer
// stays true for a process that sleeps before it deletes.
func unneeded(ctx context.Context, table versioned.Table, kept contracts.Retention, dryRun bool) ([]string, error) {
	before, err := cutoff(ctx, table, kept)
	if err != nil {
		return nil, err
	}
	tree, err := table.Place.Store.Walk(ctx, table.Place.Folder())
	if err != nil {
		return nil, err
	}
	files, err := ownFiles(table, tree.Files)
	if err == nil {
		err = refuseSharedFolder(ctx, table.Place.Store, files)
	}
	if err != nil {
		return nil, err
	}
	noted, firstLoad, err := sink.Running(ctx, table, dryRun)
	if err != nil {
		return nil, err
	}
	named, err := expire(ctx, table, kept, earlier(before, firstLoad), dryRun)
	if err != nil {
		return nil, err
	}
	maps.Copy(named.now, noted)
	needed := spare(table, files, named.now)
	var keys []string
	for _, file := range files {
		mayGo := file.Modified.Before(before) // Another program may be about to commit a younger one.
		if kept.KeepsOrphans {
			mayGo = named.formerly[locationOf(table, file.Key)]
		}
		if mayGo && !needed(file.Key) {
			keys = append(keys, file.Key)
		}
	}
	slices.Sort(keys)
	return keys, nil
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

// cutoff is the time from which on all is kept.
func cutoff(ctx context.Context, table versioned.Table, kept contracts.Retention) (time.Time, error) {
	before := time.Now().Add(-kept.Period)
	if !kept.OlderThan.IsZero() {
		before = earlier(kept.OlderThan, time.Now())
	}
	if kept.Versions < 2 {
		return before, nil
	}
	// The last of those to keep was replaced by the last of these.
	newest, err := table.History(ctx, kept.Versions-1)
	for _, version := range newest {
		before = earlier(before, version.Time)
	}
	return before, err
}

// namedFiles has the locations that the log names after it has given up old versions, and those that it named before.
type namedFiles struct{ now, formerly map[string]bool }

func expire(
	ctx context.Context, table versioned.Table, kept contracts.Retention, before time.Time, dryRun bool,
) (named namedFiles, err error) {
	if kept.KeepsOrphans || kept.KeepsVersions {
		if named.formerly, err = table.Expire(ctx, time.Time{}, true); err != nil {
			return named, err
		}
	}
	named.now = named.formerly
	if !kept.KeepsVersions {
		named.now, err = table.Expire(ctx, before, dryRun)
	}
	return named, err
}

func locationOf(table versioned.Table, key string) string {
	return catalog.Join(table.Location, strings.TrimPrefix(key, table.Place.Folder()))
}

// spare returns the test for a file at one of the locations. A location that was not listed may be another way to a
// listed file, as through a link or from before the table was moved, so it spares every file of its name.
func spare(table versioned.Table, listed []objectstore.Entry, locations map[string]bool) func(key string) bool {
	isNeeded := make(map[string]bool, len(listed))
	for _, file := range listed {
		isNeeded[file.Key] = false
	}
	names := map[string]bool{}
	for location := range locations {
		below, isInside := catalog.Within(location, table.Location)
		key := table.Place.Folder() + below
		if _, isListed := isNeeded[key]; isInside && isListed {
			isNeeded[key] = true
		} else {
			names[strings.ToLower(path.Base(location))] = true
		}
	}
	return func(key string) bool { return isNeeded[key] || names[strings.ToLower(path.Base(key))] }
}

// ownNames match the files that a table of each format can have. Whatever else lies in its folder is someone else's.
var ownNames = map[contracts.StorageFormat]*regexp.Regexp{
	contracts.DeltaTable:   regexp.MustCompile(`\.parquet$|^deletion_vector_.*\.bin$`),
	contracts.IcebergTable: regexp.MustCompile(`\.(parquet|avro|orc|puffin|stats|metadata\.json(\.gz)?)$`),
}

// ownFiles leaves out what is hidden, and what belongs to another table in a subfolder.
func ownFiles(table versioned.Table, all []objectstore.Entry) ([]objectstore.Entry, error) {
	top := table.Place.Folder()
	others := map[string]bool{}
	for _, file := range all {
		folder, format := versioned.OfLogFile(file.Key)
		switch {
		case format == contracts.DeltaTable && folder == top && table.Format() != format:
			return nil, errors.New("its folder has a Delta log too, which may need files that Iceberg's does not; " +
				"vacuum it as a Delta table")
		case format != "":
			others[folder] = true
		case path.Base(file.Key) == commit.DefinitionFile || path.Base(file.Key) == commit.SuccessFile:
			others[path.Dir(file.Key)+"/"] = true
		}
	}
	return slices.DeleteFunc(all, func(file objectstore.Entry) bool {
		folder := top
		names := strings.Split(strings.TrimPrefix(file.Key, top), "/")
		for _, name := range names[:len(names)-1] {
			folder += name + "/"
			if others[folder] || isHidden(name) && name != "_change_data" && !strings.Contains(name, "=") {
				return true
			}
		}
		name := names[len(names)-1]
		return isHidden(name) || !ownNames[table.Format()].MatchString(name)
	}), nil
}

func isHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// removeEmptied removes the folders of deleted files, the innermost first, if nothing is left in them.
func removeEmptied(ctx context.Context, table catalog.Place, keys []string) error {
	if table.Store.Path(objectstore.Entry{Key: "."}) == "" {
		return nil // S3 has no folders.
	}
	folders := map[string]bool{}
	for _, key := range keys {
		for folder := path.Dir(key); len(folder) > len(table.Key) && folder != "."; folder = path.Dir(folder) {
			folders[folder+"/"] = true
		}
	}
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
		if err := table.Store.DeleteEmptyFolder(ctx, folder); err != nil {
			return err
		}
	}
	return nil
}
