package sparktable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// fileSet is a contracts.FileSet as it was listed.
type fileSet struct {
	contracts.FileSet
	selector selector
	zone     *time.Location

	// files has those under the locations, at any depth. One that two locations have is there twice.
	files []foundFile
	// bases has the locations of the folders above which no partition is looked for.
	bases map[string]bool
	// tables are those that Millrace writes to, and that have some of the files.
	tables map[string]commit.Table
	guard  versioned.PlainGuard
}

func (s Source) listFileSet(ctx context.Context, request connector.Request) (set *fileSet, err error) {
	set = &fileSet{FileSet: *request.Read.Files, bases: map[string]bool{}, tables: map[string]commit.Table{}}
	set.guard = versioned.PlainGuard{}
	set.Storage = effective(set.Storage, contracts.CatalogTable{}, request.Read.Settings, request.Timezone)
	if err := sparkfile.Check(set.Storage); err != nil {
		return nil, err
	}
	if set.zone, err = time.LoadLocation(request.Timezone); err != nil {
		return nil, err
	}
	if set.selector, err = newSelector(set.Storage, set.zone); err != nil {
		return nil, err
	}
	reach := s.connections.Reacher()
	for _, text := range set.Locations {
		roots, err := expand(ctx, reach, text)
		if err != nil {
			return nil, err
		}
		var anyExists bool
		for _, root := range roots {
			exists, err := set.add(ctx, s.connections, reach, root, strings.ContainsAny(text, globSigns))
			if err != nil {
				return nil, err
			}
			anyExists = anyExists || exists
		}
		if !anyExists {
			return nil, fmt.Errorf("[PATH_NOT_FOUND] %s does not exist; check the path", text)
		}
	}
	return set, nil
}

// add lists a file or a folder, which may be the match of a glob.
func (set *fileSet) add(
	ctx context.Context, world commit.World, reach catalog.Reach, root catalog.Location, isMatch bool,
) (exists bool, err error) {
	at, err := reach(root.String())
	if err != nil {
		return false, err
	}
	base := root
	found, err := set.selector.list(ctx, at, root)
	if err == nil && len(found.files) == 0 {
		found.files, err = set.selector.fileAt(ctx, at, root)
		base = parentOf(root)
	}
	if err == nil && (base == root || isMatch) {
		err = set.refuseVersioned(ctx, at, found)
	}
	if err != nil {
		return false, err
	}
	for _, file := range found.files {
		if datafile.TagInName(file.Key) != "" {
			found.written = append(found.written, partition.TableOf(file.Key))
		}
	}
	for _, key := range found.written {
		folder := strings.TrimPrefix(key+"/", "./")
		set.tables[at.Connection+"/"+folder] = commit.Table{Store: at.Store, Folder: folder, World: world}
	}
	if len(found.files) == 0 {
		return isThere(ctx, at)
	}
	inOrderOfWriting(found.files)
	set.files = append(set.files, found.files...)
	if len(set.files) > connector.MaxFiles {
		return true, tooManyFiles()
	}
	return true, set.addBase(root, base)
}

func (set *fileSet) refuseVersioned(ctx context.Context, at catalog.Place, found folderListing) error {
	chosen := make([]objectstore.Entry, len(found.files))
	for i, file := range found.files {
		chosen[i] = file.Entry
	}
	folder := at.Folder()
	if len(found.listed) == 0 {
		folder, _ = path.Split(at.Key)
	}
	return set.guard.Check(ctx, at.Store, folder, found.listed, chosen)
}

func parentOf(location catalog.Location) catalog.Location {
	location.Path = path.Dir(location.Path)
	return location
}

// isThere reports whether a place that has no data files is a folder or a hidden file.
func isThere(ctx context.Context, at catalog.Place) (bool, error) {
	tree, err := at.Store.Walk(ctx, at.Folder())
	if err != nil || len(tree.Folders) > 0 || at.Key == "" {
		return true, err
	}
	_, err = at.Store.Stat(ctx, at.Key)
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	}
	return true, err
}

func (set *fileSet) addBase(root, base catalog.Location) (err error) {
	if text, isSet := sparkfile.Option(set.Storage.Options, "basePath"); isSet {
		if base, err = catalog.ParseLocation(text); err != nil {
			return fmt.Errorf("the option basePath: %w", err)
		}
		if _, isWithin := root.Within(base); !isWithin {
			return fmt.Errorf("the option basePath is %s, and %s does not lie in it", base, root)
		}
		base.Scheme = root.Scheme
	}
	set.bases[base.String()] = true
	return nil
}

// partitionOf reads the name=value folders of a folder's path, from its end up to a base. The values stay escaped. It
// also returns the folder above them.
func (set *fileSet) partitionOf(folder catalog.Location) (names, values []string, top string, err error) {
	at := folder
	for ; at.Path != "/" && !set.bases[at.String()]; at = parentOf(at) {
		name, value, isPartition := strings.Cut(path.Base(at.Path), "=")
		if isPartition && (name == "" || value == "") {
			return nil, nil, "", fmt.Errorf("%s is named like a partition, but lacks a column or a value; rename it", at)
		}
		if !isPartition && len(names) > 0 {
			break
		}
		if isPartition {
			names = slices.Insert(names, 0, catalog.Unescape(name))
			values = slices.Insert(values, 0, value)
		}
	}
	if len(names) == 0 {
		at = folder
	}
	return names, values, strings.ToLower(at.String()), nil
}

// discovered is the files of a set that hold its rows, with their partitions.
type discovered struct {
	files []foundFile
	names []string
	// escaped has the values of each partition, and partitions the index of each file's.
	escaped    [][]string
	partitions []int
}

// discover finds the partitions. If there are any, only the files in them count. Otherwise those in subfolders do not.
func (set *fileSet) discover() (found discovered, err error) {
	const none = -1
	indexes := map[catalog.Location]int{}
	tops := map[string]bool{}
	for _, file := range set.files {
		folder := parentOf(file.location)
		if _, known := indexes[folder]; known || set.selector.recursive {
			continue
		}
		names, values, top, err := set.partitionOf(folder)
		if err != nil {
			return found, err
		}
		tops[top] = true
		indexes[folder] = none
		if len(names) == 0 {
			continue
		}
		if found.names == nil {
			found.names = names
		}
		if !partition.SameNames(names, found.names) {
			return found, fmt.Errorf("[CONFLICTING_PARTITION_COLUMN_NAMES] %s is partitioned by %s, and other folders "+
				"by %s; narrow the path", folder, names, found.names)
		}
		indexes[folder] = len(found.escaped)
		found.escaped = append(found.escaped, values)
	}
	if found.names == nil {
		return set.unpartitioned(), nil
	}
	if len(tops) > 1 {
		return found, fmt.Errorf("[CONFLICTING_DIRECTORY_STRUCTURES] the partitions lie under several folders, such as "+
			"%s; give the option basePath, or read each by itself", slices.Sorted(maps.Keys(tops))[:2])
	}
	taken := map[catalog.Location]bool{}
	for _, file := range set.files {
		index := indexes[parentOf(file.location)]
		if index != none && !taken[file.location] && set.selector.takes(file) {
			taken[file.location] = true
			found.files = append(found.files, file)
			found.partitions = append(found.partitions, index)
		}
	}
	return found, nil
}

func (set *fileSet) unpartitioned() discovered {
	files := slices.DeleteFunc(slices.Clone(set.files), func(file foundFile) bool {
		return file.inSubfolder() && !set.selector.recursive || !set.selector.takes(file)
	})
	return discovered{files: files, escaped: [][]string{nil}, partitions: make([]int, len(files))}
}

// listing gives the partition columns the types that are declared for them, or else those that Spark infers.
func (set *fileSet) listing(declared contracts.Schema) (l datafile.Listing, err error) {
	found, err := set.discover()
	if err != nil {
		return l, err
	}
	for i, name := range found.names {
		column := contracts.Column{Name: name, Type: contracts.Of(contracts.String)}
		switch at := declared.Index(name); {
		case at >= 0:
			column = declared[at]
		case !strings.EqualFold(set.Storage.Options[sparkfile.InferPartitionsSetting], "false"):
			column.Type, err = partition.InferAsSpark(found.valuesOf(i))
		}
		if err != nil {
			return l, fmt.Errorf("the partition column %q: %w", name, err)
		}
		if l.Partitions.Index(name) >= 0 {
			return l, fmt.Errorf("[COLUMN_ALREADY_EXISTS] the folders have two values for %q; narrow the path", name)
		}
		l.Partitions = append(l.Partitions, column)
	}
	for _, escaped := range found.escaped {
		values := make(contracts.PartitionValues, len(escaped))
		for i, text := range escaped {
			values[i] = catalog.ValueOf(catalog.Unescape(text))
		}
		castable, err := castables(values, l.Partitions, set.zone)
		if err != nil {
			return l, err
		}
		l.Values = append(l.Values, castable)
	}
	for i, file := range found.files {
		l.Files = append(l.Files, datafile.ListedFile{NamedObject: file.named(), Partition: found.partitions[i]})
	}
	return l, nil
}

func (d discovered) valuesOf(column int) []string {
	values := make([]string, len(d.escaped))
	for i, escaped := range d.escaped {
		values[i] = escaped[column]
	}
	return values
}
