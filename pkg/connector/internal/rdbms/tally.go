package rdbms

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/tally"
)

// RowVersioner is a Session of a system that can tell that a row has changed without looking at all its values.
type RowVersioner interface {
	// RowVersion is the expression of a fingerprint that changes with any of the named columns, and may also change
	// without them. It is "" for a source that has none.
	RowVersion(ctx context.Context, source Source, survey Survey, columns []string, cursor string) (string, error)
}

func (r *reading) findsDeletes() bool {
	return r.request.Read.Incremental != nil && r.request.Read.Incremental.Deletes
}

// talliesInRanges reports whether a tally is shared among sessions, each of which counts its own part of the rows.
func (r *reading) talliesInRanges() bool {
	return r.request.Ranges != nil && r.request.Ranges.Tally && r.findsDeletes() && r.source.SplitBy == ""
}

// computed returns the columns that a request may need: the source's own and their fingerprint, or those of a tally.
func (r *reading) computed(ctx context.Context, own []Column) (_ []Column, err error) {
	if len(r.request.Fingerprint) == 0 {
		return own, nil
	}
	schema := SchemaOf(own)
	for _, name := range r.request.Fingerprint {
		if schema.Index(name) < 0 {
			return nil, fmt.Errorf("%s has lost its column %q since the run was planned; start a new run", r.source, name)
		}
	}
	value := func(name string) string {
		column := own[schema.Index(name)]
		if column.Type.Kind == contracts.Date || column.Expression == "" { // A date may be selected as a number.
			return r.syntax.Name(column.Name)
		}
		return column.Expression
	}
	r.tally = tally.SQL{Request: r.request, Dialect: r.syntax.Dialect, Value: value}
	if versioner, has := bare(r.sessions[0]).(RowVersioner); has && r.findsDeletes() {
		cursor := own[schema.Index(r.request.Read.Incremental.Cursor)].Name
		r.tally.RowVersion, err = versioner.RowVersion(ctx, r.source, r.survey, r.request.Fingerprint, cursor)
		if err != nil {
			return nil, err
		}
	}
	if !r.tally.Wanted() {
		return append(slices.Clone(own), Column{Column: connector.FingerprintColumn, Expression: r.tally.Fingerprint()}), nil
	}
	var columns []Column
	for i, expression := range r.tally.Columns() {
		columns = append(columns, Column{Column: connector.TallySchema[i], Expression: expression})
	}
	return columns, nil
}

// narrow leaves of a statement's rows those that an incremental read asks for. Unless it is a tally, such a read has
// one range, of all rows, so the statement has no WHERE yet.
func (r *reading) narrow(statement SQL, columns []Column) SQL {
	if r.tally.Wanted() {
		return statement.Within("", r.tally.Clauses())
	}
	joiner := " WHERE "
	// A column that is not Ordered compares with a value in a way of its own.
	if since := r.request.Since; since != nil && columns[SchemaOf(columns).Index(since.Column)].Ordered {
		name := r.syntax.Name(since.Column)
		statement.Values = append(statement.Values, since.Param(r.syntax.Dialect))
		bound := r.syntax.Mark(len(statement.Values), since.Value)
		statement.Text += fmt.Sprintf(" WHERE (%s >= %s OR %[1]s %[3]s)", name, bound, r.syntax.IsNull)
		joiner = " AND "
	}
	if r.request.Ranges != nil {
		statement.Text += joiner + r.tally.Condition()
	}
	return statement
}
