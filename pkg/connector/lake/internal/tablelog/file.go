package tablelog

import "github.com/millrace-etl/millrace/contracts"

// Value is a value that is not nested, or nil for NULL. A timestamp of either kind is its microseconds since 1970, a
// date its days since then, and binary is in hexadecimal. Any other is as DuckDB prints it.
type Value = *string

// Unknown stands for a count that the log does not give.
const Unknown = -1

// File is a Parquet file of a table.
type File struct {
	// Location is its absolute URL, in the form of catalog.Location.
	Location string
	Bytes    int64
	// Rows includes those that Deletes remove. It may be Unknown.
	Rows int64
	// Partitions are those of the table when the file was written, and Values has its value for each.
	Partitions []contracts.PartitionField
	Values     []Value
	// Range returns what the statistics say of a field, which is given by its names from the top. A format makes it
	// decode them only when it is first called.
	Range func(path ...string) Range
	// Deletes is "" unless other files or the log remove some of its rows. It changes whenever those rows do.
	Deletes string
	// Entry is the format's own record of a stored file, which it needs to remove it.
	Entry Entry
}

// Entry is implemented by each format's record of a file.
type Entry interface {
	Format() contracts.StorageFormat
}

// Range bounds the values of a field that are neither NULL nor NaN. A bound need not be one of them, and is nil if it
// is not known. The counts may be Unknown.
type Range struct {
	Min, Max    Value
	Nulls, NaNs int64
}

// AnyValue is the Range of a field without statistics.
var AnyValue = Range{Nulls: Unknown, NaNs: Unknown}

// Deleted is what is removed from a file.
type Deleted struct {
	// Positions count from 0, and ascend.
	Positions []int64
	// Equal also remove the rows that equal one of theirs in some fields.
	Equal []EqualityDeletes
}

// EqualityDeletes is a Parquet file of the values of deleted rows. NULL equals NULL there.
type EqualityDeletes struct {
	Location string
	Bytes    int64
	// Fields are compared. The table may have dropped some since.
	Fields []Field
}
