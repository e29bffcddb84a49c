package scan

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/parquetfile"
)

// Durations remembers the units of a table's durations. Parquet stores those as bare integers, so files that differ in
// the unit would mix their numbers. It is safe for concurrent use, and its zero value is ready.
type Durations struct {
	mutex sync.Mutex
	units map[string]string // by the path of the column
}

func (d *Durations) add(file parquetfile.File) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.units == nil {
		d.units = map[string]string{}
	}
	for _, duration := range file.Durations {
		if earlier, seen := d.units[duration.Path]; seen && earlier != duration.Unit {
			return fmt.Errorf("column %q holds durations in the unit of %s here but of %s in another file; "+
				"read the files of each unit in a step of their own, or leave the column out of `schema`",
				duration.Path, duration.Unit, earlier)
		}
		d.units[duration.Path] = duration.Unit
	}
	return nil
}

func (d *Durations) notes() (notes []string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, path := range slices.Sorted(maps.Keys(d.units)) {
		notes = append(notes, fmt.Sprintf("column %q holds durations, as whole %s", path, d.units[path]))
	}
	return notes
}
