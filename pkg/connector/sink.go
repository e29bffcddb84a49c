package connector

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Sink loads one system. A load goes Prepare, Stage for each chunk, Seal, Publish, Discard, and may
// jump to Discard at any point before Publish.
//
// Each call may run in a different process, may be killed at any point, and may be repeated, also after
// it succeeded. So a sink remembers nothing between calls: what it needs later it returns as State.
// Errors worth a repeat are marked with retryable.Mark. A Sink is safe for concurrent use, and a
// cancelled context stops the work on the server too.
type Sink interface {
	// Prepare checks the load's columns against the target, without changing the target.
	Prepare(ctx context.Context, load Load) (State, error)
	// Stage puts one chunk beside the target, and fails if a value would not arrive exactly.
	// Attempts at one chunk may overlap; only one of them is passed to Seal.
	Stage(ctx context.Context, load Load, prepared State, part Part) error
	// Seal gathers the winning parts and checks their row counts. The target is still untouched.
	// From here to the end of Publish no other load of Millrace's has this target, but one may have
	// created or replaced it since Prepare.
	Seal(ctx context.Context, load Load, prepared State, parts []Part) (State, error)
	// Publish makes the sealed rows show, exactly once however often it is called.
	Publish(ctx context.Context, load Load, sealed State, parts []Part) (contracts.WriteOutcome, error)
	// Discard removes all that any attempt of the load left beside the target, and never the target.
	Discard(ctx context.Context, load Load) error
	// Sidecar returns the store beside the load's target. The load needs no Schema.
	Sidecar(load Load) Sidecar
	Close() error
}

// ErrUnchanged marks an error of Publish after which the target is known to be as it was.
var ErrUnchanged = errors.New("the table is unchanged")

// State is what a sink passes from one phase of a load to a later one. Its size does not grow with the load.
type State = json.RawMessage

// Load is one write step of one run.
type Load struct {
	ID     string // unique to this run and step; lower-case letters, digits and _
	Write  contracts.Write
	Schema contracts.Schema
	// Marked is set by WithoutChangeColumns if the chunks have contracts.MarkColumn. It names the columns that count in
	// a marked row: those of the key and of latest_by.
	Marked []string
	// Declared has the columns that come as they are from a table which promises more than their types say.
	Declared []contracts.Declared
	// Timezone is the job's, for moving between instants and wall-clock times.
	Timezone string
	// Evaluation is for Write.Where, which package replace evaluates.
	Evaluation Evaluation
	// Resources are the job's. Zero sets no bound.
	Resources contracts.Resources
	// Continues says that the rows add to those of earlier loads, so that Prepare fails on a missing target.
	Continues bool
	// Attempt is unique to this call; lower-case letters and digits.
	Attempt string
	// Scratch is a private folder that lasts for this call.
	Scratch string
}

// Evaluation is what a Spark SQL expression depends on beside the time zone. It is the same in all calls for a load.
type Evaluation struct {
	Params map[string]contracts.Param
	ANSI   bool
	// Now is the run's current_timestamp().
	Now time.Time
}

// CheckTarget refuses to create the target of a load that continues earlier ones. Prepare must call it.
func (l Load) CheckTarget(missing bool) error {
	if missing && l.Continues {
		return errors.New("the target is missing, and an incremental read gives it only the new rows; " +
			"check the connection, or run once with --full-refresh to load everything")
	}
	return nil
}

// Part is one chunk of a load. It has at least one row.
type Part struct {
	Index   int
	Attempt string // of the Stage call that it belongs to
	Rows    int64
	Bytes   int64 // of its file
	// Fetch returns the path of the chunk's Parquet file, valid for this call. The file is Millrace's own, and has
	// the columns of Load.Schema, which DuckDB reads in the types of duck.TypeName.
	Fetch func(ctx context.Context) (string, error)
	// Name tells the chunk's file from any other.
	Name string
	// Other, if set, returns the load's chunk at another index, for a sink that stages several together. That chunk
	// may not have been made yet, and it may have no rows. Attempt is not set in it.
	Other func(ctx context.Context, index int) (_ Part, isMade bool, _ error)
	// Of is the number of the load's chunks, counting those without rows. It is 0 in a preview.
	Of int
}

// Rows counts the rows of all parts.
func Rows(parts []Part) (rows int64) {
	for _, part := range parts {
		rows += part.Rows
	}
	return rows
}

// Bytes adds up the sizes of all parts' files.
func Bytes(parts []Part) (bytes int64) {
	for _, part := range parts {
		bytes += part.Bytes
	}
	return bytes
}
