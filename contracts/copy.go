package contracts

import (
	"slices"
	"strings"
)

// MaxCopiedTables is how many tables one copy step may load.
const MaxCopiedTables = 1000

// Copy is a step that mirrors many tables. Each becomes a read and a write of its run.
type Copy struct {
	From       string   `json:"from" jsonschema:"The connection that holds the tables"`
	Tables     []string `json:"tables" jsonschema:"Names or patterns with * and ?, as TABLE or SCHEMA.TABLE"`
	Except     []string `json:"except,omitempty" jsonschema:"Names or patterns of the tables to leave out"`
	To         string   `json:"to" jsonschema:"The connection that gets the tables"`
	Database   string   `json:"database,omitempty" jsonschema:"The database, schema or folder that gets them"`
	Prefix     string   `json:"prefix,omitempty" jsonschema:"Put before the name of each target"`
	Format     string   `json:"format,omitempty" jsonschema:"The format of the tables in a lake or a catalog"`
	Cursor     string   `json:"cursor,omitempty" jsonschema:"Tables with this column and a primary key are upserted incrementally. The others are overwritten"`
	Deletes    bool     `json:"deletes,omitempty" jsonschema:"Also removes the keys that have left an upserted table"`
	AllowEmpty bool     `json:"allow_empty,omitempty" jsonschema:"Whether a table that has lost all its rows may empty its target"`
}

// Copies reports whether the job has a copy step.
func (j Job) Copies() bool {
	return slices.ContainsFunc(j.Steps, func(step Step) bool { return step.Copy != nil })
}

// CopiedTable names the source's table if a copy step has generated this step, and is "" otherwise.
func (s StepState) CopiedTable() string {
	if s.Statement == nil {
		return ""
	}
	return s.Statement.Table
}

// FailTable notes on a copied table's write step why the table has failed.
func (s *StepState) FailTable(failure Failure) {
	// Advice that was written for a job of one table must not have all the others reloaded.
	const flag = "--full-refresh"
	failure.Message = strings.ReplaceAll(failure.Message, flag, flag+" --table "+shellWord(s.CopiedTable()))
	failure.Step = s.Name
	s.Failure = &failure
}

// shellWord quotes a table's name, which has double quotes unless it is plain, so that it can be pasted into a command.
func shellWord(table string) string {
	if !strings.Contains(table, `"`) {
		return table
	}
	return "'" + strings.ReplaceAll(table, "'", `'\''`) + "'"
}

// Unchanged reports whether the read has found the source as each of its targets has it: with the same rows, and the
// same columns.
func (i *Increment) Unchanged() bool {
	if i.Start == nil || i.Reached == nil || len(i.Reached.Left) > 0 {
		return false
	}
	return !slices.ContainsFunc(i.Start.Standings, func(target Standing) bool {
		return !target.Confirmed || target.Stamp != i.Reached.Stamp
	})
}
