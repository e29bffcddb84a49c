package datafile

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// Table is a table that a read step has found, in any table format.
type Table interface {
	// List says which files hold the table's rows, and how to read them.
	List(ctx context.Context, request connector.Request) (Listing, error)
}

// Listing is a table as it was described: the files that will be read, and how.
type Listing struct {
	// Columns are those in the files. Extract finds them in Options.Schema instead.
	Columns    contracts.Schema `json:"-"`
	Files      []ListedFile     `json:"files"`
	Partitions contracts.Schema `json:"partitions"`
	// Values holds, for each partition, the text that casts to each partition column's value.
	Values [][]*string `json:"values"`
	// Options read the files. Their Schema is the files' own columns.
	Options contracts.FileOptions `json:"options"`
	Parquet bool                  `json:"parquet,omitempty"`
	// Defined says that the files which Millrace wrote have exactly the columns of Options.Schema.
	Defined bool `json:"defined,omitempty"`
	// Mixed is the exception to Defined: some files may have been written before a change of the columns.
	Mixed bool     `json:"mixed,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// ListedFile is a data file. Its Partition is an index into Listing.Values.
type ListedFile struct {
	contracts.NamedObject
	Partition int `json:"partition"`
}

// Describe returns the table's columns, with the listing as the state for Extract. The partition columns come after
// the files' own, as in Spark.
func (l Listing) Describe() (described contracts.Manifest, err error) {
	described.Schema = slices.Concat(Without(l.Columns, l.Partitions), l.Partitions)
	if name := l.Options.FileColumn; name != "" {
		if described.Schema.Index(name) >= 0 {
			return described, fmt.Errorf("the table already has a column %q; give `file_column` another name", name)
		}
		described.Schema = append(described.Schema, contracts.Column{Name: name, Type: contracts.Of(contracts.String)})
	}
	described.Deferred = &contracts.Deferred{PartitionColumns: l.Partitions.Names()}
	for _, file := range l.Files {
		described.Deferred.Bytes += file.Object.Size
	}
	if l.Parquet {
		described.Deferred.Bytes *= parquetToText
	}
	described.Deferred.State, err = json.Marshal(l)
	return described, err
}

// Without returns the columns of a schema that are not among the others.
func Without(schema, others contracts.Schema) contracts.Schema {
	return slices.DeleteFunc(slices.Clone(schema), func(column contracts.Column) bool {
		return others.Index(column.Name) >= 0
	})
}

// InferColumns finds the columns of text files, and keeps the options that were detected. It reads all the text,
// since any cell can decide a type.
func (l *Listing) InferColumns(ctx context.Context, request connector.Request) (contracts.Schema, error) {
	options := l.Options
	options.Schema, options.FileColumn = "", ""
	table, _, err := scanInScratch(ctx, request, l.Files, options)
	table.Report.Decided.FileColumn = l.Options.FileColumn
	l.Options, l.Notes = table.Report.Decided, table.Report.Notes
	return table.Schema, err
}
