package published

import (
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// This file has the record of recent loads, and the rules that keep it small.

const (
	maxLoads = 100
	// MaxPartitions is how many partitions of one load are told apart. A load of more counts as one of the whole table.
	MaxPartitions = 4096
	// maxRecordPartitions keeps a record well below the size of a message of NATS.
	maxRecordPartitions = 4 * MaxPartitions
)

// load is a write or an exec that a run has begun to carry out.
type load struct {
	// ID is that of its connector.Load. Only a receipt has it.
	ID   string `json:"id,omitempty"`
	Run  string `json:"run"`
	Step int    `json:"step"`
	// Series names the runs among which Tick gives the order: those of a job, or of one of its backfills.
	Series string `json:"series,omitempty"`
	// Line is when the first run of its line of retries started, and Started when its own run did.
	Line    time.Time `json:"line"`
	Started time.Time `json:"started"`
	Tick    time.Time `json:"tick,omitzero"`
	// At is when it began to take effect.
	At   time.Time           `json:"at"`
	Mode contracts.WriteMode `json:"mode,omitempty"`
	// Partitions are digests of those that it replaces, by the columns in PartitionBy. Without any it may touch all.
	PartitionBy string   `json:"partition_by,omitempty"`
	Partitions  []string `json:"partitions,omitempty"`
	// Region bounds the rows that a replace_where replaces.
	Region *contracts.Region `json:"region,omitempty"`
	// Recipe is a digest of the job and its arguments, for an upsert in which the rows that come last win.
	Recipe string `json:"recipe,omitempty"`
	// Merged says that it also stands for earlier loads, and so may claim more than any of them did.
	Merged bool `json:"merged,omitempty"`
	// Pending says that only its run's record tells whether it took effect.
	Pending bool `json:"pending,omitempty"`
}

// disjoint reports whether two loads are known to touch different rows.
func (l load) disjoint(other load) bool {
	if l.Region.Disjoint(other.Region) {
		return true
	}
	if len(l.Partitions) == 0 || len(other.Partitions) == 0 || l.PartitionBy != other.PartitionBy {
		return false
	}
	return !slices.ContainsFunc(l.Partitions, func(partition string) bool {
		_, shared := slices.BinarySearch(other.Partitions, partition)
		return shared
	})
}

// covers reports whether every run that the other load would stop is stopped by this one too.
func (l load) covers(other load) bool {
	alike := l.Series == other.Series && l.Mode == other.Mode && l.PartitionBy == other.PartitionBy &&
		slices.Equal(l.Partitions, other.Partitions) && l.Recipe == other.Recipe &&
		(l.Region == nil && other.Region == nil || l.Region.Equal(other.Region))
	earlier := l.Line.Before(other.Line) || l.Started.Before(other.Started) || l.Tick.Before(other.Tick)
	return alike && !earlier && !l.Pending
}

// absorb widens a load so that it also stands for an earlier one.
func (l *load) absorb(earlier load) {
	l.Merged = true
	l.Line = later(l.Line, earlier.Line)
	l.Started = later(l.Started, earlier.Started)
	if l.Series == earlier.Series {
		l.Tick = later(l.Tick, earlier.Tick)
	} else {
		l.Series = ""
	}
	if l.Mode != earlier.Mode {
		l.Mode = contracts.Overwrite
	}
	l.Region = l.Region.Union(earlier.Region)
	if len(l.Partitions) == 0 || len(earlier.Partitions) == 0 || l.PartitionBy != earlier.PartitionBy {
		l.Partitions = nil
		return
	}
	l.Partitions = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.Partitions, earlier.Partitions))))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// loadRecord has the loads of one table, or those that add the same rows, the oldest first.
type loadRecord struct {
	Format int    `json:"format"`
	Loads  []load `json:"loads"`
}

// add notes a load, and makes room. Making room can only make a run seem overtaken, and never the reverse.
func (r *loadRecord) add(next load) {
	r.Format = contracts.Format
	var kept []load
	for _, known := range r.Loads {
		if known.Run != next.Run || known.Step != next.Step {
			kept = append(slices.DeleteFunc(kept, known.covers), known)
		}
	}
	for len(kept) >= maxLoads {
		kept[1].absorb(kept[0])
		kept[1].Pending = false
		kept = kept[1:]
	}
	room := maxRecordPartitions - len(next.Partitions)
	for i := range slices.Backward(kept) {
		room -= len(kept[i].Partitions)
		if room < 0 {
			kept[i].Partitions = nil
		}
	}
	r.Loads = slices.Concat(kept, []load{next})
}
