package contracts

import "slices"

// FindsDeletes reports whether the step is a read that also finds the keys which have left its source.
func (s Step) FindsDeletes() bool { return s.Incremental() && s.Read.Incremental.Deletes }

// TargetKey is the key of one of the writes that a read feeds.
type TargetKey struct {
	// Target is the write's, and Nth counts the read's earlier writes to it.
	Target  string `json:"target"`
	Nth     int    `json:"nth,omitempty"`
	Columns Schema `json:"columns"`
}

// KeyRule says under which key a row of a read comes to a write. Its SQL is DuckDB's, over the table KeyRuleRows.
type KeyRule struct {
	TargetKey
	// Write is the write's name.
	Write string `json:"write"`
	// Values has an expression for each of the key's columns, and Constant says whether it reads no column.
	Values   []string `json:"values"`
	Constant []bool   `json:"constant"`
	// Passes is false of rows that the steps drop. They may drop others too, as by a join.
	Passes string `json:"passes"`
	// Uses are the read's columns that the Values are made of, and Helpers the Go functions that the SQL calls.
	Uses    []string `json:"uses"`
	Helpers []string `json:"helpers,omitempty"`
}

// KeyRuleRows is what a KeyRule calls the read's rows.
const KeyRuleRows = "source"

// Scanned is what the scan of files, an API or a program leaves to a read's extract.
type Scanned struct {
	Rows     Manifest   `json:"rows"`
	Report   ReadReport `json:"report"`
	Evidence Evidence   `json:"evidence"`
}

// IsWholeNumber reports whether the type is an integer, or a decimal with no digits after the point.
func (t Type) IsWholeNumber() bool {
	return slices.Contains([]Kind{TinyInt, SmallInt, Int, BigInt, Decimal}, t.Kind) && t.Scale == 0
}
