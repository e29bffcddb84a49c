package contracts

import "time"

// The kinds of change that look after a versioned table's files. They change no row, and have an Upkeep.
const (
	OptimizeTable ChangeKind = "optimize table"
	VacuumTable   ChangeKind = "vacuum table"
)

// Upkeep has the part for the kind of its change.
type Upkeep struct {
	Optimize *Compaction `json:"optimize,omitempty"`
	Vacuum   *Retention  `json:"vacuum,omitempty"`
}

// Compaction says which files of a table are put together. Its outcome counts files.
type Compaction struct {
	// Partitions and Rows choose files as those of a read do, in the Timezone.
	Partitions string     `json:"partitions,omitempty"`
	Rows       *Condition `json:"rows,omitempty"`
	Timezone   string     `json:"timezone,omitempty"`
	// SortBy sorts each partition, all of whose files are then rewritten.
	SortBy []string `json:"sort_by,omitempty"`
	// FileBytes, unless 0, is about how large a file gets.
	FileBytes int64 `json:"file_bytes,omitempty"`
	// MinFiles is how many small files a partition must have for them to be rewritten, if that is more than two.
	MinFiles int `json:"min_files,omitempty"`
	// All rewrites the files that need it no more than the others.
	All bool `json:"all,omitempty"`
}

// Retention says which of a table's versions and files are kept. Its outcome counts the files that were removed.
type Retention struct {
	// All that was replaced or written since OlderThan is kept. If that is zero, it is so long before the removal starts
	// as Period says.
	OlderThan time.Time     `json:"older_than,omitzero"`
	Period    time.Duration `json:"period,omitempty"`
	// Versions is how many of the newest are kept in any case.
	Versions int `json:"versions,omitempty"`
	// KeepsOrphans leaves the files that no version has named, and KeepsVersions removes only those.
	KeepsOrphans  bool `json:"keeps_orphans,omitempty"`
	KeepsVersions bool `json:"keeps_versions,omitempty"`
}
