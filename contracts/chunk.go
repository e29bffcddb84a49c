package contracts

import (
	"encoding/json"
	"slices"
	"strconv"
)

// Object names one version of a stored file.
type Object struct {
	// Connection holds the object. Empty means Millrace's own object store, unless Local is set.
	Connection string `json:"connection,omitempty"`
	// Local marks Key as a path on this machine, which only an embedded run may name.
	Local bool   `json:"local,omitempty"`
	Key   string `json:"key"`
	Size  int64  `json:"size"`
	// Version changes when the content does. Reading another version fails.
	Version string `json:"version,omitempty"`
	CopyOf  string `json:"copy_of,omitempty" doc:"For an upload, what tells this version of the caller's file from others"`
}

// TotalSize is the number of bytes in all the files.
func TotalSize(files []NamedObject) (size int64) {
	for _, file := range files {
		size += file.Object.Size
	}
	return size
}

// Chunk is an immutable run of rows: a whole Parquet object, or a byte range of a text file.
type Chunk struct {
	Object Object     `json:"object"`
	Rows   int64      `json:"rows"`
	Text   *TextRange `json:"text,omitempty"` // nil for Parquet
	// Loadable says that the file is Millrace's own and has exactly its manifest's columns, each stored in its own type,
	// so that a sink can take it as it is.
	Loadable bool `json:"loadable,omitempty"`
	// Constants are columns of a Parquet chunk that come from outside its file, such as a lake's partition
	// columns. Each has text that casts to its type, or nil for NULL.
	Constants map[string]*string `json:"constants,omitempty"`
	// View is set for a Parquet file of a versioned table, whose log may have renamed its columns or removed rows.
	View *FileView `json:"view,omitempty"`
}

// FileView says how a chunk's rows come from a Parquet file.
type FileView struct {
	// Layout is the same for files that have the same columns.
	Layout string `json:"layout"`
	// Width is 0 if the file has the chunk's columns under their names and in their types. Otherwise it counts the file's
	// columns, and Columns has a DuckDB expression for each of the chunk's that is not among its Constants.
	Width   int               `json:"width,omitempty"`
	Columns map[string]string `json:"columns,omitempty"`
	// Numbered names a constant to which each row's position in the file is added.
	Numbered string `json:"numbered,omitempty"`
	// Removed is a Parquet file of the positions, from 0, of the rows that do not belong to the chunk.
	Removed *Object `json:"removed,omitempty"`
}

// StoredColumn is what the expressions of a FileView call the file's column at a position.
func StoredColumn(at int) string { return "c" + strconv.Itoa(at) }

// Manifest is the output of a stage that makes all its chunks at once. It may have none.
type Manifest struct {
	Schema Schema  `json:"schema"`
	Chunks []Chunk `json:"chunks"`
	// Deferred is set, and Chunks empty, where a source has been described and its rows are yet to be read.
	Deferred *Deferred `json:"deferred,omitempty"`
}

// Deferred describes a source whose rows are read once the plan says which of them are needed.
type Deferred struct {
	// Bytes estimates the size of all rows as text, or is Unknown.
	Bytes int64 `json:"bytes"`
	// PartitionColumns are the columns by whose values whole parts of the source can be skipped.
	PartitionColumns []string `json:"partition_columns,omitempty"`
	// Key is the primary key of a table that is read incrementally.
	Key []string `json:"key,omitempty"`
	// Declared has the columns of which the source's table promises more than their types say.
	Declared []Declared `json:"declared,omitempty"`
	// Natives has a database's own name for the type of each column.
	Natives map[string]string `json:"natives,omitempty"`
	// Format is set for a versioned table.
	Format StorageFormat `json:"format,omitempty"`
	// Base is set for a read with ForChange. It tells the table's state from later ones, in the source's own terms.
	Base string `json:"base,omitempty"`
	// Defaulted lists the columns to which a database gives a default other than NULL. A source need set it only in a
	// read with ForChange.
	Defaulted []string `json:"defaulted,omitempty"`
	// Scanned is set for a read with `deletes` whose scan has read its rows already.
	Scanned *Scanned `json:"scanned,omitempty"`
	// State is what the source noted when it was described. It gets that back when it is read.
	State json.RawMessage `json:"state,omitempty"`
}

// Declared is what a source's table promises of a column. A target may choose a new table's types by it, but must still
// take values that break it.
type Declared struct {
	Column  string `json:"column"`
	NotNull bool   `json:"not_null,omitempty"`
	UUID    bool   `json:"uuid,omitempty"`
}

// Narrowed is the manifest with only some of its columns. Its files still have the others, so none is Loadable.
func (m Manifest) Narrowed(to Schema) Manifest {
	m.Schema = to
	m.Chunks = slices.Clone(m.Chunks)
	for i := range m.Chunks {
		m.Chunks[i].Loadable = false
	}
	return m
}

// Rows counts the rows of all chunks.
func (m Manifest) Rows() (rows int64) {
	for _, chunk := range m.Chunks {
		rows += chunk.Rows
	}
	return rows
}
