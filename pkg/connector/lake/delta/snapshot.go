package delta

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

type snapshot struct {
	table
	log     *deltaLog
	version tablelog.Version
	// anchor is the version's commit, or its checkpoint if the commit is gone.
	anchor       objectstore.Entry
	transactions map[string]*transaction
	domains      map[string]*domain

	// checkpoint may be nil. The file actions after it are the recent ones.
	checkpoint *checkpoint
	recent     []fileAction

	loading sync.Mutex
	files   *fileSet
}

func (s *snapshot) Version() tablelog.Version { return s.version }

func (s *snapshot) Pin() string { return strconv.FormatInt(s.version.ID, 10) + "@" + s.metadata.ID }

// Definition returns a copy, since callers change it to ask for another.
func (s *snapshot) Definition() tablelog.Definition { return s.describe(s.log.location) }

func (s *snapshot) CheckWrite(operation tablelog.Operation) error {
	expected := effect{operation: operation, hasChangeFiles: true}
	switch operation {
	case tablelog.Overwrite, tablelog.Update, tablelog.Merge:
		expected.addsRows = true
		expected.removesRows = true
	case tablelog.Append:
		expected.addsRows = true
	case tablelog.Delete:
		expected.removesRows = true
	}
	return s.log.explain(s.checkWrite(expected))
}

func (s *snapshot) Files(ctx context.Context, filter tablelog.Filter) ([]tablelog.File, error) {
	set, err := s.fileSet(ctx)
	if err != nil {
		return nil, s.log.explain(err)
	}
	files := make([]tablelog.File, 0, len(set.live))
	for _, location := range set.ordered() {
		file, err := s.file(location, set.live[location])
		if err != nil {
			return nil, s.log.explain(fmt.Errorf("%s: %w", location, err))
		}
		if filter == nil || filter(file.Partitions, partitionRanges(file)) {
			files = append(files, file)
		}
	}
	return files, nil
}

// ordered returns the locations of the live files, the oldest first. The order must not depend on which checkpoint was
// read, because row ids count the files.
func (f *fileSet) ordered() []string {
	return slices.SortedFunc(maps.Keys(f.live), func(a, b string) int {
		return cmp.Or(cmp.Compare(f.live[a].ModificationTime, f.live[b].ModificationTime), strings.Compare(a, b))
	})
}

func (t *table) file(location string, added *addFile) (tablelog.File, error) {
	values, err := t.partitionValues(added)
	file := tablelog.File{
		Location: location, Bytes: added.Size, Rows: countRows(added.Stats), Partitions: t.definition.Partitions,
		Values: values, Deletes: added.DeletionVector.id(), Entry: added,
	}
	stats := sync.OnceValue(func() statistics { return parseStats(added.Stats) })
	file.Range = func(path ...string) tablelog.Range {
		for i, column := range t.partitions {
			if len(path) == 1 && path[0] == column.Name {
				return rangeOfOne(values[i], file.Rows)
			}
		}
		return t.rangeOf(stats(), path, added.DeletionVector != nil)
	}
	return file, err
}

func partitionRanges(file tablelog.File) []tablelog.Range {
	ranges := make([]tablelog.Range, len(file.Values))
	for i, value := range file.Values {
		ranges[i] = rangeOfOne(value, file.Rows)
	}
	return ranges
}

// rangeOfOne is the range of rows that all have one value.
func rangeOfOne(value tablelog.Value, rows int64) tablelog.Range {
	switch {
	case value == nil:
		return tablelog.Range{Nulls: rows}
	case *value == "nan": // That is no bound for a float, and it is rare enough as a string.
		return tablelog.Range{NaNs: tablelog.Unknown}
	default:
		return tablelog.Range{Min: value, Max: value}
	}
}
