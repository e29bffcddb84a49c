package sparktable

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// foundFile is a data file.
type foundFile struct {
	objectstore.Entry
	place    catalog.Place // of the location under which it was found
	location catalog.Location
}

func (f foundFile) named() contracts.NamedObject {
	return contracts.NamedObject{Name: strings.TrimPrefix(f.location.String(), "file://"), Object: f.place.Object(f.Entry)}
}

// below is the file's path under the location at which it was found, or "" if that is the file itself.
func (f foundFile) below() string {
	return strings.TrimPrefix(strings.TrimPrefix(f.Key, f.place.Key), "/")
}

func (f foundFile) inSubfolder() bool { return strings.Contains(f.below(), "/") }

// inOrderOfWriting keeps the rows of one insert after those of the one before.
func inOrderOfWriting(files []foundFile) {
	slices.SortStableFunc(files, func(a, b foundFile) int { return a.Modified.Compare(b.Modified) })
}

// selector chooses data files as Spark does, by the options of their storage.
type selector struct {
	hiveText  bool
	recursive bool
	glob      string
	// before and after bound the time of a file's last change, unless they are zero.
	before, after time.Time
}

func newSelector(storage contracts.Storage, zone *time.Location) (s selector, err error) {
	s.hiveText = storage.Format == contracts.HiveTextFiles
	if s.recursive, err = boolOption(storage, "recursiveFileLookup"); err != nil {
		return s, err
	}
	s.glob, _ = sparkfile.Option(storage.Options, "pathGlobFilter")
	if s.glob != "" && !doublestar.ValidatePattern(s.glob) {
		return s, fmt.Errorf("the option pathGlobFilter, %q, is not a valid glob; check its brackets", s.glob)
	}
	if name, isSet := sparkfile.Option(storage.Options, "timeZone"); isSet {
		if named, err := time.LoadLocation(name); err == nil { // The format's own check reports a wrong name.
			zone = named
		}
	}
	if s.before, err = timeOption(storage, "modifiedBefore", zone); err != nil {
		return s, err
	}
	s.after, err = timeOption(storage, "modifiedAfter", zone)
	return s, err
}

func boolOption(storage contracts.Storage, name string) (bool, error) {
	text, isSet := sparkfile.Option(storage.Options, name)
	isTrue := strings.EqualFold(text, "true")
	if isSet && !isTrue && !strings.EqualFold(text, "false") {
		return false, fmt.Errorf("the option %s is %q; write true or false", name, text)
	}
	return isTrue, nil
}

func timeOption(storage contracts.Storage, name string, zone *time.Location) (time.Time, error) {
	text, isSet := sparkfile.Option(storage.Options, name)
	if !isSet {
		return time.Time{}, nil
	}
	moment, err := time.ParseInLocation(time.DateTime, strings.Replace(text, "T", " ", 1), zone)
	if err != nil {
		return moment, fmt.Errorf("the option %s is %q; write a time such as 2024-05-01T13:00:00", name, text)
	}
	return moment, nil
}

// hides reports whether a path, below the folder that was asked for, is no part of its rows.
func (s selector) hides(below string) bool {
	if s.hiveText && strings.Contains("/"+below, "/_") {
		return true
	}
	return partition.IsHidden(below) || !s.hiveText && strings.HasSuffix(below, "._COPYING_")
}

// takes reports whether the options let a file be read.
func (s selector) takes(file foundFile) bool {
	return (s.glob == "" || doublestar.MatchUnvalidated(s.glob, path.Base(file.Key))) &&
		(s.before.IsZero() || file.Modified.Before(s.before)) && (s.after.IsZero() || file.Modified.After(s.after))
}

// folderListing is what lies under a location.
type folderListing struct {
	// files are all that are not hidden, at any depth.
	files []foundFile
	// listed has the hidden files too.
	listed []objectstore.Entry
	// written are the keys of the folders in which Millrace takes turns.
	written []string
}

func (s selector) list(ctx context.Context, at catalog.Place, location catalog.Location) (folderListing, error) {
	var found folderListing
	entries, err := at.Store.List(ctx, at.Folder(), objectstore.AnyDepth)
	found.listed = entries
	for _, entry := range entries {
		below := strings.TrimPrefix(entry.Key, at.Folder())
		if _, format := versioned.OfLogFile(below); format == contracts.DeltaTable {
			return found, versioned.RefusePlain(entry.Key)
		}
		if log := logIn(below); log != "" {
			return found, fmt.Errorf("the log in %s decides which files of %s hold its rows, and a script does not "+
				"read it; export the table as plain files", log, location)
		}
		if strings.HasPrefix(path.Base(below), commit.OwnPrefix) {
			found.written = append(found.written, path.Dir(entry.Key))
		}
		if !s.hides(below) {
			file := foundFile{Entry: entry, place: at, location: location}
			file.location.Path = path.Join(location.Path, below)
			found.files = append(found.files, file)
		}
	}
	return found, err
}

// logIn returns the folder of a log, such as Delta's, that a path lies in, or "".
func logIn(below string) string {
	for name := range strings.SplitSeq(path.Dir(below), "/") {
		if slices.Contains(place.LogFolders, name) {
			return name
		}
	}
	return ""
}

// filesAt returns the data files of a catalog's table or partition.
func (s selector) filesAt(ctx context.Context, reach catalog.Reach, text string, isTable bool) ([]foundFile, error) {
	location, err := catalog.ParseLocation(text)
	if err != nil {
		return nil, err
	}
	at, err := reach(text)
	if err != nil {
		return nil, err
	}
	found, err := s.list(ctx, at, location)
	if err == nil && len(found.files) == 0 {
		found.files, err = s.fileAt(ctx, at, location)
	}
	for _, file := range found.files {
		inPartition, _ := partition.Of(file.below())
		switch {
		case s.recursive || !file.inSubfolder():
		case s.hiveText:
			return nil, fmt.Errorf("%s lies in a subfolder, which a table of Hive's text cannot have; move it", file.location)
		case isTable && len(inPartition.Names) > 0:
			return nil, fmt.Errorf("%s lies in a partition's folder, but the table has no partitions; "+
				"create it with PARTITIONED BY, and run MSCK REPAIR TABLE", file.location)
		}
	}
	files := slices.DeleteFunc(found.files, func(file foundFile) bool {
		return file.inSubfolder() && !s.recursive || !s.takes(file)
	})
	inOrderOfWriting(files)
	return files, err
}

// fileAt returns the file that a location names, unless it names none or a hidden one.
func (s selector) fileAt(ctx context.Context, at catalog.Place, location catalog.Location) ([]foundFile, error) {
	if at.Key == "" || s.hides(path.Base(at.Key)) {
		return nil, nil
	}
	entry, err := at.Store.Stat(ctx, at.Key)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	}
	return []foundFile{{Entry: entry, place: at, location: location}}, err
}
