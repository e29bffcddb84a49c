// Package drift decides how a table's columns follow those of a load. The sinks carry out what it decides.
package drift

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// Table is an existing target.
type Table struct {
	Columns []Column
	Own     bool // Millrace created it
	// Rigid keeps each column's type until a value needs a wider one. Tables that are not Own always do that.
	Rigid bool
	// ChecksDigits says that the sink refuses a change which loses whole digits if a stored value needs them.
	ChecksDigits bool
	// ChecksScale says the same of a change which loses decimals.
	ChecksScale bool
	Blank       []string // those of MaybeBlank that hold only NULL
}

// Column is a column of a Table.
type Column struct {
	Name   string
	Shown  string         // its type in the target's words
	Type   contracts.Type // holds all its values
	Fixed  bool           // its type cannot change
	Filled bool           // the table has a value for it where the rows have none
}

// Change adds a column, or gives one another type.
type Change struct {
	Column string
	From   string // as Column.Shown; "" for a new column
	To     contracts.Type
	Blank  bool // the column holds only NULL, so there is nothing to cast
}

// Note words the change for the summary, given the target's name for the new type.
func (c Change) Note(to string) string {
	switch {
	case c.From == "":
		return fmt.Sprintf("added the column %q as %s", c.Column, to)
	case c.Blank:
		return fmt.Sprintf("changed the column %q, which held only NULL, from %s to %s", c.Column, c.From, to)
	default:
		return fmt.Sprintf("widened the column %q from %s to %s", c.Column, c.From, to)
	}
}

// Evolves reports whether the load may change the table's columns.
func (t Table) Evolves(load connector.Load) bool {
	return load.Write.OnSchemaChange == contracts.Evolve || load.Write.OnSchemaChange == "" && t.Own
}

// Find returns the column that one of the rows goes into: the one spelled alike, or else one that differs in case.
func (t Table) Find(name string) (_ Column, found bool) {
	at := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if at < 0 {
		at = slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if at < 0 {
		return Column{}, false
	}
	return t.Columns[at], true
}

// MaybeBlank names the text columns that the load brings in another type. Such a column may be text only
// because no load had a value for it yet.
func (t Table) MaybeBlank(load connector.Load) (names []string) {
	if !t.Own || t.Rigid || !t.Evolves(load) {
		return nil
	}
	for _, source := range load.Schema {
		column, found := t.Find(source.Name)
		if found && !column.Fixed && !column.Filled && column.Type.Kind == contracts.String &&
			source.Type.ReplaceVoid(contracts.String).Kind != contracts.String {
			names = append(names, column.Name)
		}
	}
	return names
}

// Changes lists what the load changes. Outgrown names its columns that have a value which does not fit. Each of
// these gets a Change even if its Type stays, for a target that has several types for one of Spark's.
func (t Table) Changes(load connector.Load, outgrown []string) (changes []Change, err error) {
	if lacking := t.lacking(load); t.Own && len(lacking) > 0 {
		return nil, errLacking(load, lacking[0].Name)
	}
	if !t.Evolves(load) {
		return nil, nil
	}
	for _, source := range load.Schema {
		column, found := t.Find(source.Name)
		isKey := slices.ContainsFunc(load.Write.Key, func(key string) bool { return strings.EqualFold(key, source.Name) })
		switch {
		case !found && isKey && load.Write.Mode == contracts.Upsert:
			return nil, fmt.Errorf("the table has no column %q, so its rows have no such `key`; "+
				"correct the key, or overwrite the table once", source.Name)
		case !found:
			changes = append(changes, Change{Column: source.Name, To: source.Type.ReplaceVoid(contracts.String)})
		case slices.Contains(t.Blank, column.Name):
			changes = append(changes, Change{
				Column: column.Name, From: column.Shown, To: source.Type.ReplaceVoid(contracts.String), Blank: true,
			})
		case !column.Fixed:
			to := wider(column.Type, source.Type, load.Timezone)
			if t.Own && t.ChecksDigits && slices.Contains(outgrown, source.Name) && to.Equal(column.Type) {
				to = finer(column.Type, source.Type)
			}
			follows := false
			if t.Own && load.Write.Mirrors && to.Equal(column.Type) {
				to = t.mirrored(column.Type, source.Type, slices.Contains(outgrown, source.Name))
				follows = !to.Equal(column.Type)
			}
			if isKey && load.Write.Mirrors && respells(column.Type, source.Type, to) {
				return nil, errRespelledKey(column.Name)
			}
			taken := t.Own && !t.Rigid && to.Equal(source.Type) && !to.Equal(column.Type)
			if follows || taken || fields(to) > fields(column.Type) || slices.Contains(outgrown, source.Name) {
				changes = append(changes, Change{Column: column.Name, From: column.Shown, To: to})
			}
		}
	}
	return changes, nil
}

func errLacking(load connector.Load, column string) error {
	if load.Write.Mirrors { // A copy has no query.
		return fmt.Errorf("the source has lost the column %q; drop or rename it in the target too", column)
	}
	return fmt.Errorf("the rows lack the table's column %q; add it to the query (NULL AS %s will do), "+
		"or drop it from the table", column, contracts.QuoteName(column))
}

// SparkChanges is Changes for a target whose types are Spark's.
func (t Table) SparkChanges(load connector.Load, outgrown []string) ([]Change, error) {
	changes, err := t.Changes(load, outgrown)
	return slices.DeleteFunc(changes, func(c Change) bool {
		column, found := t.Find(c.Column)
		return found && column.Type.Equal(c.To)
	}), err
}

func (t Table) lacking(load connector.Load) []Column {
	omits := load.Write.Insert != nil && load.Write.Insert.OmitsColumns
	if omits || load.Write.Mode == contracts.ChangeRows { // A statement brings only the columns that it sets.
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c Column) bool {
		return c.Filled || load.Schema.Index(c.Name) >= 0
	})
}

// Explain adds to an error of matching or checking how the load's columns differ from the table's.
func (t Table) Explain(load connector.Load, err error) error {
	if err == nil || len(t.Columns) == 0 {
		return err
	}
	var lines string
	var addable bool
	for _, source := range load.Schema {
		if column, found := t.Find(source.Name); !found {
			lines += fmt.Sprintf("\n  + %q is %s in the rows, and not in the table", source.Name, source.Type)
			addable = true
		} else if !similar(column.Type, source.Type) {
			lines += fmt.Sprintf("\n  ~ %q is %s in the rows, and %s in the table", source.Name, source.Type, column.Shown)
		}
	}
	for _, column := range t.lacking(load) {
		lines += fmt.Sprintf("\n  - %q is %s in the table, and not in the rows", column.Name, column.Shown)
	}
	if lines == "" {
		return err
	}
	if addable && !t.Evolves(load) {
		lines += "\nWith `on_schema_change: evolve`, Millrace adds new columns."
	}
	return fmt.Errorf("%w\nThe columns differ:%s", err, lines)
}

// Outgrown adds to the names those of the columns in which a wider type may mend a misfit.
func Outgrown(names []string, findings fit.Findings) []string {
	for _, misfit := range findings.Misfits {
		if !misfit.Null && !slices.Contains(names, misfit.Path[0]) {
			names = append(slices.Clip(names), misfit.Path[0])
		}
	}
	return names
}

// Settle checks the chunks, and returns the columns that they outgrow. It fails at a value that fits no wider
// type either. The plan function matches the load with the table, once the outgrown columns are widened.
func (t Table) Settle(
	ctx context.Context, session *sql.Conn, load connector.Load, parts []connector.Part,
	plan func(outgrown []string) (*fit.Plan, error),
) (outgrown []string, err error) {
	current, err := plan(nil)
	for err == nil && len(parts) > 0 && current.Checks() {
		file, err := parts[0].Fetch(ctx)
		if err != nil {
			return nil, err
		}
		findings, err := current.Check(ctx, session, file)
		if err != nil {
			return nil, err
		}
		if findings.Err() == nil {
			parts = parts[1:]
			continue
		}
		more := Outgrown(outgrown, findings)
		if len(more) == len(outgrown) || !t.Evolves(load) {
			return nil, t.Explain(load, findings.Err())
		}
		outgrown = more
		if current, err = plan(outgrown); err != nil {
			return nil, err
		}
	}
	return outgrown, err
}
