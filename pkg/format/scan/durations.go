package scan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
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

// parquetShapes is the contracts.Evidence.Shapes of Parquet, whose files state all else about their types.
type parquetShapes struct {
	DurationUnits map[string]string `json:"duration_units,omitempty"`
}

// recall starts from the units that earlier scans found, if there is evidence of any.
func (d *Durations) recall(evidence *contracts.Evidence) error {
	if evidence == nil || len(evidence.Shapes) == 0 {
		return nil
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	earlier := parquetShapes{DurationUnits: d.units}
	err := json.Unmarshal(evidence.Shapes, &earlier)
	d.units = earlier.DurationUnits
	return err
}

// remember stores the units for the next scan.
func (d *Durations) remember(evidence *contracts.Evidence) (err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if evidence != nil && len(d.units) > 0 {
		evidence.Shapes, err = json.Marshal(parquetShapes{DurationUnits: d.units})
	}
	return err
}

func (d *Durations) notes() (notes []string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, path := range slices.Sorted(maps.Keys(d.units)) {
		notes = append(notes, fmt.Sprintf("column %q holds durations, as whole %s", path, d.units[path]))
	}
	return notes
}
