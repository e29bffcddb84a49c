package iceberg

import (
	"strconv"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// tally is a count in a snapshot's summary, with the names of what a snapshot adds, removes and then has.
type tally struct {
	added, removed, total string
	of                    func(*dataFile) int64
}

func rowsOf(content int) func(*dataFile) int64 {
	return func(f *dataFile) int64 {
		if f.Content != content {
			return 0
		}
		return f.Rows
	}
}

var tallies = []tally{
	{"added-data-files", "deleted-data-files", "total-data-files",
		func(f *dataFile) int64 { return int64(1 - min(f.Content, 1)) }},
	{"added-delete-files", "removed-delete-files", "total-delete-files",
		func(f *dataFile) int64 { return int64(min(f.Content, 1)) }},
	{"added-files-size", "removed-files-size", "total-files-size", func(f *dataFile) int64 { return f.Bytes }},
	{"added-records", "deleted-records", "total-records", rowsOf(dataContent)},
	{"added-position-deletes", "removed-position-deletes", "total-position-deletes", rowsOf(positionDeletes)},
	{"added-equality-deletes", "removed-equality-deletes", "total-equality-deletes", rowsOf(equalityDeletes)},
}

// summarise describes a snapshot. Its parent may be nil. A total that the parent does not give stays unknown.
func summarise(parent *snapshotRecord, change tablelog.Change, added, removed []*entry) map[string]string {
	summary := map[string]string{
		operationKey: operationName(change), loadKey: change.Load, outcomeKey: string(encode(change.Outcome)),
		"engine-name": "millrace",
	}
	partitions := map[string]bool{}
	sum := func(count tally, name string, entries []*entry) (sum int64) {
		for _, e := range entries {
			sum += count.of(&e.File)
		}
		if sum > 0 {
			summary[name] = strconv.FormatInt(sum, 10)
		}
		return sum
	}
	for _, entries := range [][]*entry{added, removed} {
		for _, e := range entries {
			partitions[e.partitionID()] = true
		}
	}
	summary["changed-partition-count"] = strconv.Itoa(len(partitions))
	for _, count := range tallies {
		total := sum(count, count.added, added) - sum(count, count.removed, removed)
		before := int64(0)
		if parent != nil {
			before = parent.summary().GetInt64(count.total, tablelog.Unknown)
		}
		if before >= 0 && before+total >= 0 {
			summary[count.total] = strconv.FormatInt(before+total, 10)
		}
	}
	return summary
}

// operationName tells readers of changes what to expect of a snapshot.
func operationName(change tablelog.Change) string {
	switch {
	case change.Operation == tablelog.Compact:
		return "replace"
	case len(change.Remove) == 0 && change.Operation != tablelog.Overwrite && change.Operation != tablelog.Delete:
		return "append"
	case len(change.Add) == 0:
		return "delete"
	default:
		return "overwrite"
	}
}
