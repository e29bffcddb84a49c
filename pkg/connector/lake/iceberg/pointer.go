package iceberg

import "context"

// Pointer keeps which metadata is a table's current one. It is a catalog's entry, or the table's own folder.
type Pointer interface {
	// Load returns the current metadata, or fails with tablelog.ErrNoTable.
	Load(ctx context.Context) (Metadata, error)
	// Swap makes new metadata current if its base still is. It fails with tablelog.ErrLostRace only if it has changed
	// nothing and never will.
	Swap(ctx context.Context, swap Swap) error
}

// Metadata is one state of a table.
type Metadata struct {
	// Location is the URL of its file, as the pointer spells it.
	Location string
	// JSON is the file's content. Load may leave it nil, and the Log then reads the file.
	JSON []byte
	// ReadOnly, if set, says why the table cannot be changed through this pointer.
	ReadOnly error
}

// Swap is a change of a table's metadata.
type Swap struct {
	// Base is what Load returned, with its JSON. It is nil for a new table.
	Base *Metadata
	// JSON is the whole new metadata. Its snapshots, schemas, specs and sort orders are those of the base that it keeps,
	// followed by any new ones.
	JSON []byte
	// Store saves JSON in the table's metadata folder under a name of its own, and returns that file's URL.
	Store func(ctx context.Context) (string, error)
}
