package statement

import (
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Optimize is OPTIMIZE. Here and below, a path in quotes is given as delta.`path`.
type Optimize struct {
	Start
	Table    Name
	Where    *Source // an expression
	ZOrderBy []string
}

// Vacuum is VACUUM. Retain is nil without RETAIN.
type Vacuum struct {
	Start
	Table  Name
	Retain *time.Duration
	DryRun bool
}

// Restore is RESTORE.
type Restore struct {
	Start
	Table Name
	// Version is the clause that says which, as a query would have it after the table's name.
	Version Source
}

// DescribeHistory is DESCRIBE HISTORY. Limit is nil without LIMIT.
type DescribeHistory struct {
	Start
	Table Name
	Limit *int
}

// DescribeDetail is DESCRIBE DETAIL.
type DescribeDetail struct {
	Start
	Table Name
}

// Procedure is the last part of the name after CALL.
type Procedure string

// The procedures of Iceberg's that Millrace has.
const (
	RewriteDataFiles  Procedure = "rewrite_data_files"
	ExpireSnapshots   Procedure = "expire_snapshots"
	RemoveOrphanFiles Procedure = "remove_orphan_files"
)

// Call is CALL.
type Call struct {
	Start
	// Catalog is what stands before `system`, or "".
	Catalog   string
	Procedure Procedure
	// Table is the argument `table`, and Options are the pairs of the argument `options`.
	Table   Name
	Options map[string]string
	// Arguments has the others that are not NULL by their names, cast to strings.
	Arguments map[string]string
}

// PathName is the name of the versioned table at a path.
func PathName(at Position, format contracts.StorageFormat, path string) Name {
	return Name{Position: at, Parts: []string{string(format), path}}
}
