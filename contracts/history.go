package contracts

// An scd2 write adds these columns to its rows. A version holds from the first up to, but not at, the second, which is
// NULL while the version is current.
const (
	ValidFromColumn = "valid_from"
	ValidToColumn   = "valid_to"
)

// MergesByKey reports whether the mode fits its rows in among the stored ones by their key, so that loading the same
// rows again changes nothing.
func (m WriteMode) MergesByKey() bool { return m == Upsert || m == SCD2 }

// DatesByRun reports whether the write keeps a history whose changes date from the run date.
func (w Write) DatesByRun() bool { return w.Mode == SCD2 && w.ChangedAt == "" }
