package connector

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// MaxFiles is how many files one step may read.
const MaxFiles = 100_000

// Source is read in two calls, with the job's planning between them. Each may run in a different
// process and may be repeated; only one attempt's result is used, and it is used whole. Errors worth a
// repeat are marked with retryable.Mark. A cancelled context stops the work on the server too.
type Source interface {
	// Describe returns the columns and a Deferred, and no chunks.
	Describe(ctx context.Context, request Request) (contracts.Manifest, error)
	// Extract reads every needed row once. Its schema is need.Columns with their described types; it
	// fails if the source no longer has them, or if a value would not arrive exactly.
	Extract(ctx context.Context, request Request, described contracts.Manifest, need Need) (Result, error)
}

// Request is one call for one read step.
type Request struct {
	Read       contracts.Read
	Params     map[string]contracts.Param // for the :names in Read.Query
	Timezone   string
	ChunkBytes int64 // about how much text a chunk's rows would make; 0 leaves it to the source
	// Written says that a write step takes the rows as they are.
	Written bool
	// Snapshot, if set, is read in place of the connection's own Source.
	Snapshot Source
	// Since is set for an Extract that needs only the later rows.
	Since *Since
	// Fingerprint names the columns of which a database makes a FingerprintColumn. Ranges, if set, need it too.
	Fingerprint []string
	Ranges      *Ranges
	// Evidence is set for an incremental read, whose inferred types must not depend on one night's few rows.
	Evidence *contracts.Evidence
	// Limit, unless 0, lets a read stop once it has that many rows. One that returns fewer has read them all.
	Limit       int64
	Parallelism int
	Memory      int64
	Objects     objectstore.Objects
	Scratch     string // a private folder
	// Keep takes over a file in Scratch. It is safe for concurrent use.
	Keep func(ctx context.Context, path string) (contracts.Object, error)
	// Progress notes the share of the rows that has been read. It is safe for concurrent use.
	Progress func(share float64)
}

// Need is what the later steps use of a source.
type Need struct {
	// Columns has at least one name, in the described order.
	Columns []string `json:"columns"`
	// CountsOnly says that no value is used, so that the one of Columns only stands for the rows.
	CountsOnly bool `json:"counts_only,omitempty"`
	// Partitions, if set, is a DuckDB condition over the partition columns, by name and in the types of
	// duck.TypeName. Partitions where it is false or NULL may be left out; one where it fails may not.
	Partitions string `json:"partitions,omitempty"`
	// Rows, if set, is a condition over the described columns. Rows where it is false or NULL may be left out.
	Rows *contracts.Condition `json:"rows,omitempty"`
	// KeyRules has one for each write of a read with `deletes`. They are for the reader, and mean nothing to a source.
	KeyRules []contracts.KeyRule `json:"key_rules,omitempty"`
}

// Result is what was read. Its chunks are any that scan.Open takes.
type Result struct {
	contracts.Manifest
	// Report has Notes for the summary, such as how the rows were split and whether from one snapshot.
	Report contracts.ReadReport
}
