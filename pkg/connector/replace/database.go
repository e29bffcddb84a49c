package replace

import (
	"cmp"
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
)

// idsAtOnce is how many ids Table.Note gets in one call.
const idsAtOnce = 10_000

// Table is a database's table, whose rows must not change between Find and their removal.
type Table struct {
	// Columns are all that can be read, in the types that a read gives them.
	Columns contracts.Schema
	// SQL writes conditions on them.
	SQL pushdown.Source
	// Distinct reads each combination of the columns' values among the rows that meet the database's own condition. It
	// returns Parquet files on this machine, which have those columns and IDColumn. That is text which the database
	// computes from the values, and it is equal only for values that are the same byte by byte, whatever the collation.
	// So DISTINCT must cover it. A combination may come more than once.
	Distinct func(ctx context.Context, columns contracts.Schema, where string) (files []string, err error)
	// Note takes some of the ids whose rows go, as into a temporary table. Each comes once, after Distinct has returned.
	Note func(ctx context.Context, ids []string) error
}

// Found says which rows of a Table meet `where`.
type Found struct {
	// Where is a condition in the database's SQL, which needs no parentheses. It may be "true" or "false".
	Where string
	// ByID, if set, has the columns that Distinct was given. Only those rows go that meet Where and have a noted id.
	ByID contracts.Schema
}

// Find leaves the load's `where` to the database if that is sure to give Spark's answer. Otherwise it reads the values
// that the condition tests, and judges them itself.
func Find(ctx context.Context, load connector.Load, table Table) (Found, error) {
	filter, err := For(ctx, load, table.Columns)
	if err != nil {
		return Found{}, err
	}
	exact := table.SQL.Exact(filter.Condition)
	if filter.Exact && exact != "" {
		return Found{Where: exact}, nil
	}
	found := Found{Where: cmp.Or(table.SQL.Where(filter.Condition), "true"), ByID: filter.Columns}
	var noted int
	if len(filter.Columns) == 0 { // All rows have the same fate.
		ignore := func(context.Context, []string) error { return nil }
		noted, err = filter.judge(ctx, load, nil, "SELECT '' AS "+IDColumn, ignore)
	} else {
		noted, err = filter.judgeValues(ctx, load, table, found.Where)
	}
	if noted == 0 {
		return Found{Where: "false"}, err
	}
	return found, err
}

func (f *Filter) judgeValues(ctx context.Context, load connector.Load, table Table, where string) (int, error) {
	files, err := table.Distinct(ctx, f.Columns, where)
	if err != nil || len(files) == 0 {
		return 0, err
	}
	return f.judge(ctx, load, files, "FROM "+fit.Scan(files...), table.Note)
}

// judge passes on the ids of the rows that meet the condition, and counts them.
func (f *Filter) judge(
	ctx context.Context, load connector.Load, files []string, query string, note func(context.Context, []string) error,
) (noted int, err error) {
	session, err := f.Open(ctx, load, files, 1)
	if err != nil {
		return 0, err
	}
	defer session.Close()
	rows, err := session.QueryContext(ctx, "SELECT DISTINCT * FROM ("+f.Select(query)+")")
	if err != nil {
		return 0, f.Explain(err)
	}
	defer rows.Close()
	var ids []string
	for rows.Next() {
		if len(ids) == idsAtOnce {
			if err := note(ctx, ids); err != nil {
				return 0, err
			}
			ids = nil
		}
		var id string
		if err := rows.Scan(&id); err != nil {
			return 0, err
		}
		ids = append(ids, id)
		noted++
	}
	if err := rows.Err(); err != nil || noted == 0 {
		return 0, f.Explain(err)
	}
	return noted, note(ctx, ids)
}
