package sqlsink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// workTable has rows of the load, for the length of the transaction.
type workTable struct {
	sql  string
	rows int64
}

// has is the condition that one of its rows meets a condition on Fresh.
func (w workTable) has(condition string) string {
	return "EXISTS (SELECT 1 FROM " + w.sql + " AS " + Fresh + " WHERE " + condition + ")"
}

// fillWork copies the input into a new work table, whose rows will be looked up by the key.
func (t *transaction) fillWork(ctx context.Context, plan *fit.Plan, key []string) (work workTable, err error) {
	if work.sql, plan, err = t.createWork(ctx, "rows", plan, key); err != nil {
		return work, err
	}
	if work.rows, err = t.copyInput(ctx, work.sql, plan); err != nil {
		return work, err
	}
	return work, t.session.Analyze(ctx, work.sql)
}

// createWork makes a work table for a plan's columns. It also returns the plan with the types of those that the target
// lacks, such as the mark.
func (t *transaction) createWork(
	ctx context.Context, role string, plan *fit.Plan, key []string,
) (name string, _ *fit.Plan, err error) {
	typed := *plan
	typed.Columns = slices.Clone(plan.Columns)
	columns := make([]Column, len(plan.Columns))
	for i, m := range plan.Columns {
		columns[i] = t.table.Column(m.Target)
		if columns[i].Name != "" {
			continue
		}
		columns[i], err = t.dialect.NewColumn(t.load, contracts.Column{Name: m.Target, Type: m.Type}, false)
		if err != nil {
			return "", nil, err
		}
		typed.Columns[i].Into = t.dialect.Fit(columns[i])
	}
	name, err = t.session.CreateWork(ctx, t.table, t.table.beside(role, t.load.ID).Name, columns, key)
	return name, &typed, err
}

// keyMatch pairs stored rows with those of a work table that have NULL in the same columns of a key. A test that takes
// NULL for a value would keep the database from using an index or a hash.
type keyMatch struct {
	// fresh picks those rows of the work table, and same is true of a stored row with the key of one.
	fresh, same string
}

// keyPart is a column of the target, the work table's column that goes with it, and the test that the two match.
type keyPart struct{ stored, fresh, same string }

func (t *transaction) keyParts(key []string) (parts []keyPart) {
	for _, name := range key {
		parts = append(parts, keyPart{stored: name, fresh: name, same: t.sameKey(name)})
	}
	return parts
}

// keyMatches returns a keyMatch for each way in which the work table's keys have NULLs. Most have just one.
func (t *transaction) keyMatches(ctx context.Context, work workTable, key []keyPart) (matches []keyMatch, _ error) {
	isNull := " " + t.dialect.Syntax().IsNull
	flags := make([]string, len(key))
	for i, part := range key {
		flags[i] = "CASE WHEN " + t.name(part.fresh) + isNull + " THEN 1 ELSE 0 END"
	}
	patterns, err := t.texts(ctx, "SELECT DISTINCT "+strings.Join(flags, ", ")+" FROM "+work.sql)
	for _, pattern := range patterns {
		var fresh, same []string
		for i, part := range key {
			if pattern[i] == "1" {
				fresh = append(fresh, t.fresh(part.fresh)+isNull)
				same = append(same, t.fresh(part.fresh)+isNull, t.stored(part.stored)+isNull)
			} else {
				fresh = append(fresh, "NOT ("+t.fresh(part.fresh)+isNull+")")
				same = append(same, part.same)
			}
		}
		matches = append(matches, keyMatch{strings.Join(fresh, " AND "), strings.Join(same, " AND ")})
	}
	return matches, err
}

func (f fitting) stored(column string) string { return Stored + "." + f.name(column) }

func (f fitting) fresh(column string) string { return Fresh + "." + f.name(column) }

// sameKey is the condition that Stored and Fresh have the same values in the columns, and no NULL.
func (t *transaction) sameKey(key ...string) string {
	tests := make([]string, len(key))
	for i, name := range key {
		tests[i] = t.dialect.Same(t.table.Column(name), t.stored(name), t.fresh(name))
	}
	return strings.Join(tests, " AND ")
}

// hasStored is the condition that a row of the target meets a condition on Stored.
func (t *transaction) hasStored(condition string) string {
	return "EXISTS (SELECT 1 FROM " + t.sql(t.table) + " AS " + Stored + " WHERE " + condition + ")"
}

func (t *transaction) insertFrom(ctx context.Context, work workTable, columns []string, where string) (int64, error) {
	query := "SELECT " + t.list(Fresh+".", columns) + " FROM " + work.sql + " AS " + Fresh + " WHERE " + where
	return t.change(ctx, t.dialect.Insert(t.sql(t.table), t.list("", columns), query))
}

// updateFrom gives the stored rows that meet a condition with a row of the work table its values in the columns, and
// their defaults in those to reset. It counts these stored rows.
func (t *transaction) updateFrom(
	ctx context.Context, work workTable, columns, reset []string, condition string,
) (int64, error) {
	var set []Assignment
	for _, name := range columns {
		if !t.table.Column(name).InsertOnly {
			set = append(set, Assignment{name, t.fresh(name)})
			continue
		}
		differing := t.hasStored(work.has(condition + " AND NOT (" + t.sameKey(name) + ")"))
		changes, err := t.exists(ctx, "WHERE "+differing)
		if changes {
			err = fmt.Errorf("the table numbers its column %q itself, and lets no update change it; "+
				"leave it out of the query, or declare it GENERATED BY DEFAULT", name)
		}
		if err != nil {
			return 0, err
		}
	}
	for _, name := range reset {
		set = append(set, Assignment{name, "DEFAULT"})
	}
	if len(set) == 0 {
		return t.count(ctx, "FROM "+t.sql(t.table)+" AS "+Stored+" WHERE "+work.has(condition))
	}
	return t.change(ctx, t.dialect.Update(t.sql(t.table), work.sql, set, condition))
}

// inOrder takes what deletes, what updates and what inserts, and returns them in the order in which to run them.
// Deleting first frees unique values for other rows. But in a table that refers to itself, a row must be there before
// another points at it, and may go only once none does.
func inOrder[T any](table Table, deletes, updates, inserts T) []T {
	if table.hasSelfReference() {
		return []T{inserts, updates, deletes}
	}
	return []T{deletes, updates, inserts}
}
