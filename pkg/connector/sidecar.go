package connector

import "context"

// Sidecar is a small store beside one target, in which incremental reads keep their positions and loads their
// receipts. It also answers the questions that decide whether those still describe the target.
//
// An entry never changes once it is written, and lasts when the target is emptied or dropped. Names are made of
// lower-case letters, digits, _ and -. Each call may be repeated. Only Write creates anything.
type Sidecar interface {
	// Read passes on each entry whose name starts with one of the prefixes.
	Read(ctx context.Context, prefixes []string, found func(Entry) error) error
	// Write stores entries, each whole or not at all.
	Write(ctx context.Context, entries ...Entry) error
	// Delete removes the entries that are there, in order.
	Delete(ctx context.Context, names ...string) error

	// Contents looks at the target as it is now.
	Contents(ctx context.Context) (Contents, error)
	// Published tells whether the load with that ID made its rows show, as far as the target has traces of it.
	// A load that is sealed, and has not begun to publish, is Unpublished.
	Published(ctx context.Context, load string) (Publication, error)
	// Mark notes something of the target's newest rows, just after a load. The cursor names a column that the target
	// may have.
	Mark(ctx context.Context, cursor string) (Marks, error)
	// Holds reports whether the marked rows are still there. Purging old rows leaves them, and emptying the target does
	// not. It is true if the marks cannot be checked. Like Mark, it may go by what Contents has just found.
	Holds(ctx context.Context, marks Marks) (bool, error)
}

// Entry is one named value of a Sidecar.
type Entry struct {
	Name    string
	Content []byte
}

// Contents is what a target holds.
type Contents struct {
	Missing bool
	Rows    int64
	// Exact says that Rows changes only when a client adds or removes rows.
	Exact bool
	// FeedsViews says that other tables keep what was made from its rows, even when it is emptied.
	FeedsViews bool
	// Relays says that it only passes rows on, so that it may be empty although nothing is lost.
	Relays bool
}

// Publication is what became of a load.
type Publication int

// A load that is InDoubt may show in part, or may have left no trace of what it did.
const (
	InDoubt Publication = iota
	Unpublished
	Published
)

// Marks are a sink's own notes of a target's newest rows. A database keeps the highest values of some columns.
type Marks map[string]string
