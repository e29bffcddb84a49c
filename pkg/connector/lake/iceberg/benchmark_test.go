package iceberg

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// aged returns a table with as many snapshots and files, of which only the last 100 commits were really made.
func aged(b *testing.B, snapshots int) fixture {
	const made = 100
	f := create(b, definitionOf("id bigint, name string, day date", "identity:day"))
	file := func(i int) tablelog.File {
		added := f.file(fmt.Sprint(i), fmt.Sprint(i))
		added.Range = func(...string) tablelog.Range { return tablelog.Range{Min: new("1"), Max: new("2")} }
		return added
	}
	var files []tablelog.File
	for i := range snapshots - made {
		files = append(files, file(i))
	}
	f.add(files...)
	for i := range made - 1 {
		f.add(file(snapshots - made + i))
	}
	t := f.table()
	var records []snapshotRecord
	var history []snapshotLogEntry
	for i := range snapshots - made {
		record := t.snapshots[made-1]
		record.ID -= int64(i + 1)
		records = append(records, record)
		history = append(history, snapshotLogEntry{Time: t.snapshots[0].Time, Snapshot: record.ID})
	}
	f.edit(func(d document) {
		d["snapshots"] = encode(append(records, t.snapshots...))
		d["snapshot-log"] = encode(append(history, t.snapshotLog...))
	})
	return f
}

// BenchmarkLongHistory opens each time with a new Log, as a new process would.
func BenchmarkLongHistory(b *testing.B) {
	for _, snapshots := range []int{100, 1000, 10_000} {
		f := aged(b, snapshots)
		b.Run(fmt.Sprintf("open and list/%d", snapshots), func(b *testing.B) {
			for b.Loop() {
				at(b, f.dir).files()
			}
		})
		b.Run(fmt.Sprintf("open and append/%d", snapshots), func(b *testing.B) {
			for b.Loop() {
				fresh := at(b, f.dir)
				fresh.add(fresh.file("new", "1"))
			}
		})
	}
}
