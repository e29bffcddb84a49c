package datafile

import (
	"slices"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

func canFindPartitions(columns contracts.Schema) bool {
	return !slices.ContainsFunc(columns, func(c contracts.Column) bool {
		return c.Type.Kind != contracts.String && c.Type.Kind != contracts.Date && !drift.Integer(c.Type)
	})
}

// partitionRows are the rows of a row group that have the same partition values.
type partitionRows struct {
	values []*string // as Layout.Folder takes them
	rows   []uint32  // nil if they are all of the group's
}

// partitionFinder splits row groups by their partition values, one column after another. It reuses its memory.
type partitionFinder struct {
	layout Layout
	values parquet.Values
	ids    []uint16 // of each row's partition
	rows   []uint32
}

// split is a partition by the earlier columns, with a value of the next: a number, or the index of a text.
type split struct {
	parent uint16
	isSet  bool // it is false for NULL
	value  int64
}

// find returns the partitions of a row group, which last until the next call.
func (f *partitionFinder) find(file *parquet.File, group int, keys []*parquet.Node) ([]partitionRows, error) {
	found := []partitionRows{{}}
	f.ids = slices.Grow(f.ids[:0], file.Groups[group])[:file.Groups[group]]
	clear(f.ids)
	for i, key := range keys {
		column := f.layout.Partitions[i]
		err := file.Read(group, key, &f.values)
		if derived, isDerived := f.layout.Derived[column.Name]; isDerived && err == nil {
			err = derived.Apply(f.values.Numbers)
		}
		if err == nil {
			found, err = f.refine(found, key, column.Type)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(found) == 1 {
		return found, nil
	}
	counts := make([]int, len(found))
	for _, id := range f.ids {
		counts[id]++
	}
	f.rows = slices.Grow(f.rows[:0], len(f.ids))
	room := f.rows[:len(f.ids)]
	for id, count := range counts {
		found[id].rows = room[:0]
		room = room[count:]
	}
	for row, id := range f.ids {
		found[id].rows = append(found[id].rows, uint32(row))
	}
	return found, nil
}

// refine splits the partitions by the column that has been read.
func (f *partitionFinder) refine(
	parents []partitionRows, key *parquet.Node, of contracts.Type,
) (found []partitionRows, err error) {
	numbers := f.values.Numbers
	if of.Kind == contracts.String {
		numbers = f.numberTexts()
	}
	ids := map[split]uint16{}
	// Most rows are found in this cache, which is several times as quick as the map.
	var recent [1024]struct {
		split
		idPlusOne uint16
	}
	next := 0
	for row, level := range f.values.Definitions {
		s := split{parent: f.ids[row], isSet: level == key.Defined}
		if s.isSet {
			s.value = numbers[next]
			next++
		}
		cached := &recent[uint64(s.value+37*int64(s.parent))%uint64(len(recent))]
		if cached.idPlusOne == 0 || cached.split != s {
			if ids[s] == 0 {
				text, isUsual := f.spell(s, of)
				if !isUsual || len(found) == maxOpenFiles {
					return nil, errNotDirect
				}
				found = append(found, partitionRows{values: append(slices.Clone(parents[s.parent].values), text)})
				ids[s] = uint16(len(found))
			}
			cached.split = s
			cached.idPlusOne = ids[s]
		}
		f.ids[row] = cached.idPlusOne - 1
	}
	return found, nil
}

// numberTexts gives each value the index of the first entry that has its text.
func (f *partitionFinder) numberTexts() []int64 {
	first := map[string]int64{}
	numbers := make([]int64, len(f.values.Entries))
	for i, span := range f.values.Entries {
		text := f.values.Text[span.Start:span.End]
		number, isKnown := first[string(text)]
		if !isKnown {
			number = int64(i)
			first[string(text)] = number
		}
		numbers[i] = number
	}
	if len(f.values.Indexes) == 0 {
		return numbers
	}
	for _, index := range f.values.Indexes {
		f.values.Numbers = append(f.values.Numbers, numbers[index])
	}
	return f.values.Numbers
}

// spell writes a value as DuckDB does. It leaves to DuckDB the dates whose years have other than four digits.
func (f *partitionFinder) spell(s split, of contracts.Type) (_ *string, isUsual bool) {
	switch {
	case !s.isSet:
		return nil, true
	case of.Kind == contracts.String:
		span := f.values.Entries[s.value]
		return new(string(f.values.Text[span.Start:span.End])), true
	case of.Kind == contracts.Date:
		day := time.Unix(0, 0).UTC().AddDate(0, 0, int(s.value))
		return new(day.Format(time.DateOnly)), day.Year() >= 1 && day.Year() <= 9999
	default:
		return new(strconv.FormatInt(s.value, 10)), true
	}
}
