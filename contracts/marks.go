package contracts

// MarkColumn follows the target's own columns in the rows of a write whose rows may remove their key. It is a TINYINT
// that is never NULL, and holds a RowMark. The write has a key, and is an upsert, an scd2, or the overwrite that a full
// refresh makes of an upsert.
//
// A marked row competes with the load's other rows for its key as any row does: by latest_by, and a repeated key fails
// the load if that picks no row. If it wins, the key is gone from the target; a key that is not there is no error. Only
// its key and its latest_by count, and they may be NULL where the target takes no NULL. Its other values mean nothing:
// they fail no fit, widen no column, and make no difference between two marked rows that tie.
//
// In the outcome, Added counts the unmarked rows that were stored, and Removed the stored rows that went.
const MarkColumn = "_millrace_mark"

// RowMark says whether a row removes its key.
type RowMark int8

// The marks.
const (
	Unmarked RowMark = iota
	// Deleted is a row for which delete_when is true. It gives way to a stored row that is newer by latest_by.
	Deleted
	// Left stands for a key that has left the source. It has no latest_by, and removes the stored row however new.
	Left
)
