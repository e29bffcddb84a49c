package contracts

import (
	"slices"
	"strings"
)

// A statement such as MERGE is a read, a query and a write. The read has ForChange, so that each stored row has an id.
// The query gives one row for each stored row that changes and for each new row. The write has the mode ChangeRows.

// ChangeRows is the mode of a write whose rows say what becomes of stored rows. No job file can have it.
const ChangeRows WriteMode = "change_rows"

// These columns follow the target's own in the rows of a ChangeRows write.
const (
	// RowIDColumn is also the last column of a read with ForChange. No two stored rows have the same id, even if they
	// are equal. Its type is the source's choice. It is NULL in a row to insert.
	RowIDColumn = "_millrace_row"
	// ActionColumn is a TINYINT, and holds a RowAction.
	ActionColumn = "_millrace_action"
)

// RowAction is what a row of a ChangeRows write does.
type RowAction int8

// The actions. An update keeps the stored values of the columns that the write lacks, and an insert gives those their
// defaults. A delete's other values mean nothing.
const (
	InsertRow RowAction = iota
	UpdateRow
	DeleteRow
)

// RowChanges is what a ChangeRows write knows of the read that it follows from. Its rows name no stored row twice.
type RowChanges struct {
	// Statement is MERGE, UPDATE or DELETE, or WRITE for an insert that replaces the rows which meet a condition.
	Statement string `json:"statement"`
	// Base is the read's Deferred.Base. The write fails if the rows that the statement depends on have changed since.
	Base string `json:"base"`
	// Depends, if set, holds for all those rows. Others may have changed.
	Depends *Condition `json:"depends,omitempty"`
	// Updated and Inserted, if set, name the only columns to which the statement's updates and its inserts give values.
	// A database goes by them, so that its other columns keep stored values and get defaults that Spark cannot hold.
	Updated  []string `json:"updated,omitempty"`
	Inserted []string `json:"inserted,omitempty"`
}

// Sets reports whether the rows with that action give a value to one of the write's columns.
func (c RowChanges) Sets(action RowAction, column string) bool {
	named := c.Inserted
	if action == UpdateRow {
		named = c.Updated
	}
	isNamed := slices.ContainsFunc(named, func(name string) bool { return strings.EqualFold(name, column) })
	return action != DeleteRow && (named == nil || isNamed)
}
