// Package tablelog is the contract of a table format whose log names the files of each version, as Delta's and
// Iceberg's do. A format reads and writes only its log. Package versioned does all that concerns rows.
package tablelog

import (
	"context"
	"errors"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// The errors that callers tell apart. An outage is marked as retryable instead.
var (
	ErrNoTable = errors.New("no such table")
	// ErrLostRace says that another commit came first, and that this one has changed nothing and never will.
	ErrLostRace = errors.New("another writer has committed meanwhile")
)

// Log is the log of one table, which need not exist yet. Making one costs nothing. It is safe for concurrent use.
type Log interface {
	Format() contracts.StorageFormat
	// Open returns a version, or fails with ErrNoTable. It refuses by name a feature that a reader must honour and that
	// Millrace does not.
	Open(ctx context.Context, at At) (Snapshot, error)
	// Plan returns what a commit with the wanted definition will store, with ids and stored names given to new fields.
	// The base is nil for a new table. It refuses what the format cannot hold, or this table cannot become.
	Plan(base Snapshot, wanted Definition) (Definition, error)
	// Commit makes the version after base, which is nil for a new table, or fails with ErrLostRace. After any other
	// error the commit may have been made or may yet be, and Find tells.
	Commit(ctx context.Context, base Snapshot, change Change) (Version, error)
	// Find returns the commit of a load, or nil if there is none. Unless since is "" or SinceCreation, it is the Pin
	// of a snapshot that is known to be older than that commit. It fails with ErrForgotten if the log no longer tells.
	Find(ctx context.Context, load, since string) (*Version, error)
	// Tidy deletes what a load's attempts to commit have left in the log's folder, and no version names. None of them may
	// still be able to succeed.
	Tidy(ctx context.Context, load string) error
	// History returns the newest versions first, and all that are kept if the limit is 0.
	History(ctx context.Context, limit int) ([]Version, error)
	// Expire gives up the versions that had been replaced before a time, as far as the format and the table's properties
	// allow. It returns the URL of every file that a kept version names or that the log needs. A dry run changes nothing.
	Expire(ctx context.Context, before time.Time, dryRun bool) (needed map[string]bool, err error)
}

// SinceCreation is the since of a Find for a load that began before its table did. Any part of the log may have had its
// commit. With "" instead, Find judges by the part that is left.
const SinceCreation = "creation"

// ErrForgotten is the error of a Find that needs a part of the log which has been cleaned up.
var ErrForgotten = errors.New("the table's log no longer goes back that far")

// At chooses a version. Its zero value is the newest, and at most one field is set.
type At struct {
	// Version is as a user gives it: a number, or the name of a branch or a tag.
	Version string
	Time    time.Time
	// Pin is from Snapshot.Pin.
	Pin string
}

// Snapshot is one version of a table. It never changes.
type Snapshot interface {
	Version() Version
	// Pin opens this snapshot again in any process, and fails to if the table has been replaced by another. It is short.
	Pin() string
	Definition() Definition
	// Files returns the data files, in an order that is the same for each call. It may leave out those whose partitions
	// the filter rules out. The filter may be nil.
	Files(ctx context.Context, filter Filter) ([]File, error)
	// CheckWrite refuses by name a feature that a writer must honour for this operation, and that Millrace does not.
	CheckWrite(operation Operation) error
	// Deleted returns what a file's Deletes remove from it.
	Deleted(ctx context.Context, file File) (Deleted, error)
}

// Filter reports whether rows that a statement needs may be among those with such partition values. The ranges are by
// the position of the fields.
type Filter func(fields []contracts.PartitionField, ranges []Range) bool

// Version describes a commit.
type Version struct {
	// ID is Delta's version or Iceberg's snapshot id.
	ID   int64
	Time time.Time
	// Operation is in the format's own words.
	Operation string
	// Load and Outcome are set in a commit of Millrace's.
	Load    string
	Outcome contracts.WriteOutcome
	// Parameters are what Delta notes of the operation, such as the mode of a write.
	Parameters map[string]string
	// Metrics are the counts that the commit notes, under the format's own names.
	Metrics map[string]string
}

// Operation is the kind of a commit.
type Operation string

// The operations. Only Append and Define remove no file, and Compact changes no row.
const (
	Append    Operation = "append"
	Overwrite Operation = "overwrite"
	Merge     Operation = "merge" // or an upsert; one that only inserts is an Append
	Update    Operation = "update"
	Delete    Operation = "delete"
	Compact   Operation = "compact"
	Define    Operation = "define"
	// Vacuum is only for CheckWrite.
	Vacuum Operation = "vacuum"
)

// ChangeTypeColumn holds insert, delete, update_preimage or update_postimage.
const ChangeTypeColumn = "_change_type"

// Change is one commit.
type Change struct {
	// Load is unique to the load or the statement, and the same for all its attempts.
	Load      string
	Operation Operation
	// Definition is from Log.Plan. It is nil if the table keeps its own.
	Definition *Definition
	Add        []File
	// Remove has files of the base, as Snapshot.Files gave them.
	Remove []File
	// ChangedRows are files of the rows that come and go, for a commit that also copies others. Each has the columns of a
	// data file, and then ChangeTypeColumn.
	ChangedRows []File
	Outcome     contracts.WriteOutcome
}
