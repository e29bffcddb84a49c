package contracts

import (
	"encoding/json"
	"time"
)

// Incremental makes a read step give only what earlier runs have not loaded: by a column, or else by file.
type Incremental struct {
	Cursor   string   `json:"cursor,omitempty" jsonschema:"The column that grows with each new or changed row. Without it, new files are read"`
	LookBack string   `json:"look_back,omitempty" jsonschema:"Limits how far below the cursor a database or an API is asked for late rows: such as 90m or 3d, or a whole number for a numeric cursor"`
	Key      []string `json:"key,omitempty" jsonschema:"For an append: the columns that identify a row. A table's primary key by default, or else all columns"`
	Param    string   `json:"param,omitempty" jsonschema:"For an API: the query parameter that asks for the records from a value of the cursor on"`
	Deletes  bool     `json:"deletes,omitempty" jsonschema:"Also removes or closes the keys that have left the source"`
}

// Increment is an incremental read's part in a run.
type Increment struct {
	// Line is the ID of the first run in a chain of retries. Each retry keeps it.
	Line string `json:"line"`
	CursorScope
	// Writes are the positions of the write steps that its rows reach, and Appends those that append.
	Writes  []int `json:"writes,omitempty"`
	Appends []int `json:"appends,omitempty"`

	// Base is the run that had last moved the cursor when this one took it.
	Base string `json:"base,omitempty"`
	// From is the position that the job's own record had then, unless the read starts over.
	From *Position `json:"from,omitempty"`
	// Start is what the targets said of the position. It is set by the read's first stage, and counts over From.
	Start *Start `json:"start,omitempty"`
	// Reached becomes the cursor's position once all the writes are published. It is nil if nothing was read.
	Reached *Position `json:"reached,omitempty"`
}

// Begins returns the position from which the read takes its rows, or nil if it takes all.
func (i *Increment) Begins() *Position {
	if i.Start != nil {
		return i.Start.From
	}
	return i.From
}

// Start is where a read begins, and how it found the target of each of its writes.
type Start struct {
	From      *Position  `json:"from,omitempty"`
	Standings []Standing `json:"standings,omitempty"`
	Notes     []string   `json:"notes,omitempty"`
	// Others are the further positions whose rows a target may hold. Only a read with Deletes has them.
	Others []Position `json:"others,omitempty"`
}

// Standing is how a read found one target. The write publishes only if the target still stands there.
type Standing struct {
	Write string `json:"write"` // the step's name
	// Place is the target's address without credentials. Nth counts the read's earlier writes to the same place.
	Place string `json:"place"`
	Nth   int    `json:"nth,omitempty"`
	// Stamp is that of the position that the target had. Void says that it needed all rows in spite of any position.
	Stamp string `json:"stamp,omitempty"`
	Void  bool   `json:"void,omitempty"`
	Rows  int64  `json:"rows,omitempty"`
	// Shared says that other reads keep cursors in the target.
	Shared bool `json:"shared,omitempty"`
	// Confirmed says that the target's record of that position is complete, and needs no rewriting.
	Confirmed bool `json:"confirmed,omitempty"`
}

// CursorScope tells one cursor of a job from another.
type CursorScope struct {
	Source  string   `json:"source"`
	Targets []string `json:"targets,omitempty"`
	// Values and Overrides are digests of the parameters behind the rows.
	Values    string `json:"values"`
	Overrides string `json:"overrides"`
}

// Position is how far a source has been loaded.
type Position struct {
	ID string `json:"id"` // the folder that holds its objects
	// Stamp is the same for positions between which nothing was loaded, and Time is when the first of them was read.
	// A position without a stamp is one of release 5210145, which kept none with its targets.
	Stamp string    `json:"stamp,omitempty"`
	Time  time.Time `json:"time,omitzero"`
	// Job and Places say under which name, and with which targets, it was kept.
	Job    string   `json:"job,omitempty"`
	Places []string `json:"places,omitempty"`
	// High is the cursor's value, and Low is that less the look-back. Both are "" until a row has had one.
	High  string `json:"high,omitempty"`
	Low   string `json:"low,omitempty"`
	Kind  Kind   `json:"kind,omitempty"`
	Scale int    `json:"scale,omitempty"`
	Files int    `json:"files,omitempty"`
	// Memory is a stored CursorMemory.
	Memory Object `json:"memory"`
	// Left has, by the name of a write, a Manifest of the keys that it must remove to get here, unless it has a row for
	// them. Only the run that reaches the position uses it, or a retry of that run.
	Left map[string]Object `json:"left,omitempty"`
}

// Type is the type of High and Low.
func (p *Position) Type() Type {
	if p.Kind == Decimal {
		return DecimalOf(MaxPrecision, p.Scale)
	}
	return Of(p.Kind)
}

// CursorMemory lists the rows or files that have been loaded and that the next read may meet again.
type CursorMemory struct {
	Format int `json:"format"`
	Evidence
	// Ledger has a hash of each row that was loaded. Unless it is Complete, it has only the rows from Low on and those
	// with no value for the cursor.
	Ledger   []LedgerSegment `json:"ledger,omitempty"`
	Complete bool            `json:"complete,omitempty"`
	// Keys is set if the ledger also has the key under which each row went to each write.
	Keys []TargetKey `json:"keys,omitempty"`
	// Seen takes the ledger's place in a memory of release 5210145. It has the identifying columns themselves.
	Seen  Manifest              `json:"seen,omitzero"`
	Files map[string]LoadedFile `json:"files,omitempty"` // by name
}

// LedgerSegment is a part of a ledger. It never changes, so one position shares most of its segments with the next.
type LedgerSegment struct {
	// Identity is the columns that its hashes were made of. Keyed says that they are a key.
	Identity Schema `json:"identity"`
	Keyed    bool   `json:"keyed,omitempty"`
	// PlacedBy names the column by whose ranges it is compared with the source, unless that is the cursor.
	PlacedBy string   `json:"placed_by,omitempty"`
	Rows     Manifest `json:"rows"`
}

// Evidence is what earlier reads have shown of a source whose types are inferred.
type Evidence struct {
	Schema Schema `json:"schema"` // of the last read
	// Shapes sum up the values of all reads, in a form that is the file reader's own.
	Shapes json.RawMessage `json:"shapes,omitempty"`
}

// LoadedFile is a file as it was when it was loaded.
type LoadedFile struct {
	Version string `json:"version"`
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256"`
}

// Cursor is where an incremental read stands.
type Cursor struct {
	Step       string    `json:"step"`
	Source     string    `json:"source"`
	Targets    []string  `json:"targets"`
	Value      string    `json:"value,omitempty" doc:"The highest value of its column that has been loaded"`
	Files      int       `json:"files,omitempty" doc:"How many files have been loaded"`
	Run        string    `json:"run,omitempty" doc:"The run that last moved it"`
	Moved      time.Time `json:"moved,omitzero"`
	Unfinished string    `json:"unfinished,omitempty" doc:"A run that appended some of its rows, and must be retried before another can start"`
}
