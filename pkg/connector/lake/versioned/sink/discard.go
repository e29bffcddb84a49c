package sink

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// abandonedAfter is how long a load may store nothing before Running ends it.
const abandonedAfter = 7 * 24 * time.Hour

// Running returns the locations of the files that running loads may yet commit, and when the first of those began,
// which is now if there is none. Upkeep must list the table's files before it calls this, and read the log after.
//
// Unless it is a dry run, it discards the loads that have been abandoned.
func Running(ctx context.Context, table versioned.Table, dryRun bool) (map[string]bool, time.Time, error) {
	needed := map[string]bool{}
	oldest := time.Now()
	loads, err := table.Place.Store.Subfolders(ctx, table.Place.Folder()+loadsFolder)
	if err != nil {
		return nil, oldest, err
	}
	for _, load := range loads {
		records, err := table.Place.Store.List(ctx, loadFolder(table, load), 1)
		if err != nil {
			return nil, oldest, err
		}
		if len(records) == 0 {
			continue
		}
		slices.SortFunc(records, func(a, b objectstore.Entry) int { return a.Modified.Compare(b.Modified) })
		if !dryRun && time.Since(records[len(records)-1].Modified) > abandonedAfter {
			if err := discard(ctx, table, load); err != nil {
				return nil, oldest, err
			}
			continue
		}
		// The margin covers the time that Prepare took, and a store whose clock is ahead.
		if began := records[0].Modified.Add(-time.Minute); began.Before(oldest) {
			oldest = began
		}
		if err := addNoted(ctx, table, load, needed); err != nil {
			return nil, oldest, err
		}
	}
	return needed, oldest, nil
}

func addNoted(ctx context.Context, table versioned.Table, load string, locations map[string]bool) error {
	journals, err := sessionsOf(ctx, table, load)
	if err != nil {
		return err
	}
	for _, j := range journals {
		records, err := readAll[noted](ctx, j, filesRecord)
		if err != nil {
			return err
		}
		for _, record := range records {
			for _, location := range record.Locations {
				locations[location] = true
			}
		}
	}
	return nil
}

// discard ends a load, and deletes its journal and those of its files that it has not committed.
func discard(ctx context.Context, table versioned.Table, load string) error {
	journals, err := sessionsOf(ctx, table, load)
	if err != nil {
		return err
	}
	for _, j := range journals {
		if err := j.close(ctx); err != nil {
			return err
		}
		if err := j.deleteUncommitted(ctx); err != nil {
			return err
		}
	}
	if len(journals) > 0 {
		// What a log that cannot be read has left is for VACUUM.
		if err := table.Tidy(ctx, load); err != nil && !isLasting(ctx, err) {
			return err
		}
		if err := table.Place.Store.DeleteFolder(ctx, path.Clean(loadFolder(table, load))); err != nil {
			return err
		}
	}
	return removeEmptyFolders(ctx, table, load)
}

// close makes sure that the session has committed or never will.
func (j journal) close(ctx context.Context) error {
	opened, err := read[header](ctx, j, openRecord)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	j.session = opened.session
	version, err := j.find(ctx)
	if err != nil && !isLasting(ctx, err) {
		return err
	}
	if version == nil {
		if err := j.takeLastTurn(ctx); err != nil {
			return err
		}
	}
	return j.store().Delete(ctx, j.key(openRecord))
}

func (j journal) takeLastTurn(ctx context.Context) error {
	for {
		seen, err := j.turns(ctx)
		if err != nil || !seen.isOpen {
			return err
		}
		if seen.isClosed {
			return j.settle(ctx, seen.pending)
		}
		err = j.takeTurn(ctx, seen.count+1, nil)
		if err != nil && !errors.Is(err, objectstore.ErrExists) && !errors.Is(err, errDiscarded) {
			return err
		}
	}
}

// settle is finish for one who is not the turn's publisher. A commit that is refused for good is refused to that too.
func (j journal) settle(ctx context.Context, pending *plan) error {
	if pending == nil {
		return nil
	}
	snapshot, err := newest(ctx, j.table)
	if err == nil {
		err = j.finish(ctx, pending, snapshot)
	}
	if isLasting(ctx, err) {
		return nil
	}
	return err
}

// deleteUncommitted is for a session that is closed.
func (j journal) deleteUncommitted(ctx context.Context) error {
	records, err := readAll[noted](ctx, j, filesRecord)
	if err != nil || len(records) == 0 {
		return err
	}
	j.session = records[0].session
	strays := map[string]bool{}
	for _, record := range records {
		for _, location := range record.Locations {
			strays[location] = true
		}
	}
	err = j.spareCommitted(ctx, strays)
	if isLasting(ctx, err) {
		return nil // The log does not tell which files it names, so they are left to VACUUM.
	}
	if err != nil {
		return err
	}
	return deleteFiles(ctx, j.table, slices.Collect(maps.Keys(strays)))
}

// spareCommitted takes the files of the load's commit out of a set.
func (j journal) spareCommitted(ctx context.Context, files map[string]bool) error {
	version, err := j.find(ctx)
	if err != nil {
		return err
	}
	if version == nil {
		return j.spareForgotten(ctx, files)
	}
	// What every turn adds is committed. Nearly always that is all, which saves reading the table's list of files.
	taken, err := readAll[turn](ctx, j, turnRecord)
	if err != nil {
		return err
	}
	taken = slices.DeleteFunc(taken, func(t turn) bool { return t.Plan == nil })
	counts := map[string]int{}
	for _, t := range taken {
		for _, file := range t.Plan.ChangedRows { // No version lists these, so a lost turn's are left to VACUUM.
			delete(files, file.Location)
		}
		for _, file := range t.Plan.Add {
			counts[file.Location]++
			if counts[file.Location] == len(taken) {
				delete(files, file.Location)
			}
		}
	}
	if len(files) == 0 {
		return nil
	}
	committed, err := j.table.Open(ctx, tablelog.At{Version: strconv.FormatInt(version.ID, 10)})
	if err != nil {
		return err
	}
	named, err := committed.Files(ctx, nil)
	for _, file := range named {
		delete(files, file.Location)
	}
	return err
}

// spareForgotten is for a load whose commit is not found. If it has no Since and was killed just after that commit, the
// log may have forgotten it without saying so, and may still name its files.
func (j journal) spareForgotten(ctx context.Context, files map[string]bool) error {
	if j.Since != "" {
		return nil
	}
	named, err := j.table.Expire(ctx, time.Time{}, true)
	if errors.Is(err, tablelog.ErrNoTable) {
		return nil
	}
	maps.DeleteFunc(files, func(location string, _ bool) bool { return named[location] })
	return err
}

// deleteFiles also removes the folders that it leaves empty. It deletes only what has the name of a load's data file,
// whatever a damaged journal lists.
func deleteFiles(ctx context.Context, table versioned.Table, locations []string) error {
	return parallel.Each(ctx, len(locations), parallel.StoreCalls, func(ctx context.Context, i int) error {
		if !ownFileName.MatchString(path.Base(locations[i])) {
			return nil
		}
		place, err := table.Reach(locations[i])
		if err != nil {
			return err
		}
		if err := place.Store.Delete(ctx, place.Key); err != nil {
			return err
		}
		below, isInside := catalog.Within(locations[i], table.Location)
		if !isInside || place.Store.Path(objectstore.Entry{Key: place.Key}) == "" {
			return nil
		}
		folder := place.Key
		for range strings.Count(below, "/") {
			folder = path.Dir(folder)
			if err := place.Store.DeleteEmptyFolder(ctx, folder+"/"); err != nil {
				return err
			}
		}
		return nil
	})
}

// removeEmptyFolders leaves no folder of a table that was never created, as Spark would take it for a table's remains.
func removeEmptyFolders(ctx context.Context, table versioned.Table, load string) error {
	top := table.Place.Folder()
	if top == "" || table.Place.Store.Path(objectstore.Entry{Key: table.Place.Key}) == "" {
		return nil
	}
	for _, folder := range []string{loadFolder(table, load), top + loadsFolder, top + ownFolder, top} {
		if err := table.Place.Store.DeleteEmptyFolder(ctx, folder); err != nil {
			return err
		}
	}
	return nil
}
