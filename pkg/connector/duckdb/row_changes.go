package duckdb

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// A checkpoint that drops deleted rows gives the others new rowids, but keeps their order. So a row's id is made of its
// position and a hash of its values, and a table's Base is a digest of all its ids.
const (
	positionUnit = "18446744073709551616" // 2^64, which no hash reaches
	rowID        = "row_number() OVER () * " + positionUnit + " + hash(*COLUMNS(*))"
	digestOfIDs  = "count(*) || ':' || coalesce(sum(hash(" + contracts.RowIDColumn + "::HUGEINT)), 0)"
)

// The temporary tables of a ChangeRows write, beside carried.
const (
	named = "temp.main._millrace_named" // the ids of the rows to update or delete, and their positions
	kept  = "temp.main._millrace_kept"
)

func (t table) rowIDs() string {
	return "(SELECT " + rowID + " AS " + contracts.RowIDColumn + " FROM " + t.sql() + ")"
}

// describeForChange adds what a read with ForChange has. It refuses what no write could change.
func describeForChange(ctx context.Context, conn *sql.Conn, name string, into *contracts.Deferred) error {
	target, err := describe(ctx, conn, connector.Load{Write: contracts.Write{Table: name}})
	if err != nil {
		return err
	}
	for _, c := range target.Columns {
		if c.HasDefault || c.Generated {
			into.Defaulted = append(into.Defaulted, c.Name)
		}
	}
	return conn.QueryRowContext(ctx, "SELECT "+digestOfIDs+" FROM "+target.rowIDs()).Scan(&into.Base)
}

// changeRows deletes the rows that the load names, and inserts the updated and the new ones.
func changeRows(
	ctx context.Context, conn *sql.Conn, load connector.Load, sealed connector.State, parts []connector.Part,
) (outcome contracts.WriteOutcome, err error) {
	files, err := fetch(ctx, parts)
	if err != nil {
		return outcome, err
	}
	// This comes first, since a change of columns changes the ids.
	inserts, err := findNamedRows(ctx, conn, load, files)
	if err != nil {
		return outcome, err
	}
	target, outcome, err := createOrEvolve(ctx, conn, load, sealed, parts)
	if err != nil || len(parts) == 0 {
		return outcome, err
	}
	plan, err := target.match(load, nil)
	if err != nil {
		return outcome, err
	}
	if inserts < connector.Rows(parts) {
		if outcome.Added, outcome.Removed, err = target.replaceNamed(ctx, conn, plan, files); err != nil {
			return outcome, refused(err)
		}
	}
	if inserts > 0 {
		insert := "INSERT INTO " + target.sql() + " BY NAME " + plan.For(contracts.InsertRow).Select(files...)
		if _, err := conn.ExecContext(ctx, insert); err != nil {
			return outcome, refused(err)
		}
	}
	outcome.Added += inserts
	if done := inserts + outcome.Removed; done != connector.Rows(parts) {
		return outcome, fmt.Errorf("of %d changes, DuckDB made %d", connector.Rows(parts), done)
	}
	return outcome, nil
}

// findNamedRows fills the table named, and counts the rows to insert. It fails unless the target is as it was read.
func findNamedRows(ctx context.Context, conn *sql.Conn, load connector.Load, files []string) (inserts int64, _ error) {
	target, err := describe(ctx, conn, load)
	if err != nil {
		return 0, err
	}
	if target.missing() {
		return 0, connector.RowsChanged(load.Write)
	}
	if len(files) == 0 {
		return 0, nil
	}
	const create = "CREATE TEMP TABLE %s AS SELECT id, (id // %s)::BIGINT AS position " +
		"FROM (SELECT %s::HUGEINT AS id FROM %s WHERE NOT %s)"
	isInsert := fit.HasAction(contracts.InsertRow)
	_, err = conn.ExecContext(ctx,
		fmt.Sprintf(create, named, positionUnit, contracts.RowIDColumn, fit.Scan(files...), isInsert))
	if err != nil {
		return 0, err
	}
	const compare = "SELECT %s = ? AND count(id) = (SELECT count(*) FROM %[2]s), " +
		"(SELECT count(*) FROM %[3]s WHERE %[4]s) FROM %[5]s LEFT JOIN (SELECT DISTINCT id FROM %[2]s) ON id = %[6]s"
	query := fmt.Sprintf(compare, digestOfIDs, named, fit.Scan(files...), isInsert, target.rowIDs(), contracts.RowIDColumn)
	var same bool
	err = conn.QueryRowContext(ctx, query, load.Write.Changes.Base).Scan(&same, &inserts)
	if err == nil && !same {
		err = connector.RowsChanged(load.Write)
	}
	return inserts, err
}

// withPositions is a subquery for the table's rows, with their positions as _millrace_position.
func (t table) withPositions(selected string) string {
	return "(SELECT " + selected + ", row_number() OVER () AS _millrace_position FROM " + t.sql() + ")"
}

// replaceNamed removes the named rows, and adds the updated ones with the stored values of the columns that are not
// set. As in an upsert, an UPDATE would hold them all in memory.
func (t table) replaceNamed(
	ctx context.Context, conn *sql.Conn, plan *fit.Plan, files []string,
) (added, removed int64, err error) {
	updates := plan.For(contracts.UpdateRow)
	selected := "_millrace_fresh.*" + formatNames(t.lacking(updates), ", _millrace_stored.%s", "")
	updates.Columns = append(updates.Columns, fit.Mapping{
		Target: "_millrace_position", SQL: "(" + contracts.RowIDColumn + "::HUGEINT // " + positionUnit + ")::BIGINT",
	})
	const carry = "CREATE TEMP TABLE %s AS SELECT %s FROM %s AS _millrace_stored " +
		"JOIN (%s) AS _millrace_fresh USING (_millrace_position)"
	_, err = conn.ExecContext(ctx, fmt.Sprintf(carry, carried, selected, t.withPositions("*"), updates.Select(files...)))
	if err != nil {
		return 0, 0, err
	}
	if removed, err = t.deleteNamed(ctx, conn); err != nil {
		return 0, 0, err
	}
	added, err = execCounting(ctx, conn,
		"INSERT INTO "+t.sql()+" BY NAME SELECT * EXCLUDE (_millrace_position) FROM "+carried)
	return added, removed, err
}

func (t table) deleteNamed(ctx context.Context, conn *sql.Conn) (removed int64, err error) {
	const isNamed = "_millrace_position IN (SELECT position FROM " + named + ")"
	if !t.hidesRowID() {
		return execCounting(ctx, conn,
			"DELETE FROM "+t.sql()+" WHERE rowid IN (SELECT rowid FROM "+t.withPositions("rowid")+" WHERE "+isNamed+")")
	}
	// The table's own column hides DuckDB's, so nothing can tell a DELETE which of two equal rows is meant.
	stored := list(t.lacking(&fit.Plan{}))
	_, err = conn.ExecContext(ctx,
		"CREATE TEMP TABLE "+kept+" AS SELECT "+stored+" FROM "+t.withPositions("*")+" WHERE NOT "+isNamed)
	if err != nil {
		return 0, err
	}
	if removed, err = execCounting(ctx, conn, "DELETE FROM "+t.sql()); err != nil {
		return 0, err
	}
	restored, err := execCounting(ctx, conn, "INSERT INTO "+t.sql()+" BY NAME FROM "+kept)
	return removed - restored, err
}
