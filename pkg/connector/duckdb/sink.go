package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	ownSchema = "_millrace"
	// loads has a row for each published load, written in the load's own transaction.
	loads       = catalog + "." + ownSchema + ".loads"
	createLoads = "CREATE SCHEMA IF NOT EXISTS " + catalog + "." + ownSchema + "; CREATE TABLE IF NOT EXISTS " + loads +
		" (id VARCHAR, target VARCHAR, created BOOLEAN, added BIGINT, removed BIGINT, published TIMESTAMPTZ); " +
		"ALTER TABLE " + loads + " ADD COLUMN IF NOT EXISTS notes VARCHAR"

	filesPerInsert = 64
	// DuckDB writes full row groups to the file before the commit, so this is enough for any number of narrow rows.
	publishMemory = 512 << 20
)

// publishBounds stays within the job's resources. It takes publishMemory, or a quarter of the job's memory if that
// is more.
func publishBounds(load connector.Load) duck.Config {
	allowed := cmp.Or(int64(load.Resources.Memory), publishMemory)
	memory := min(allowed, max(publishMemory, allowed/4))
	threads := duck.Threads(load.Resources.CPU, memory, duck.LoadThread)
	return duck.Config{Threads: threads, Memory: memory, Timezone: load.Timezone}
}

// Prepare matches the load's columns with the table's.
func (w *Warehouse) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	load = load.WithoutChangeColumns()
	target, err := w.describe(ctx, load)
	if err != nil {
		return nil, err
	}
	if _, err := target.plan(load, nil); err != nil {
		return nil, err
	}
	if err := load.CheckTarget(len(target.Columns) == 0); err != nil {
		return nil, err
	}
	return json.Marshal(target)
}

func (w *Warehouse) describe(ctx context.Context, load connector.Load) (target table, err error) {
	if w.missing() {
		return targetOf(load)
	}
	err = w.use(ctx, reading, duck.Config{Threads: 1, Timezone: load.Timezone}, func(conn *sql.Conn) error {
		target, err = describe(ctx, conn, load)
		return err
	})
	return target, err
}

// Stage only checks the chunk's values. One transaction makes a staged copy needless.
func (w *Warehouse) Stage(
	ctx context.Context, load connector.Load, prepared connector.State, part connector.Part,
) error {
	var target table
	if err := json.Unmarshal(prepared, &target); err != nil {
		return err
	}
	_, err := target.check(ctx, load.WithoutChangeColumns(), part)
	return err
}

// check returns the columns that the parts outgrow, and fails unless all values fit once those are widened.
func (t table) check(ctx context.Context, load connector.Load, parts ...connector.Part) (outgrown []string, err error) {
	if plan, err := t.plan(load, nil); err != nil || !plan.Checks() {
		return nil, err
	}
	session, err := fit.Open(ctx, load.Timezone)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return t.model().Settle(ctx, session, load, parts, func(outgrown []string) (*fit.Plan, error) {
		return t.plan(load, outgrown)
	})
}

// Seal checks the chunks again if the table is no longer the one that they were checked against, or if they
// may have passed only by a widening.
func (w *Warehouse) Seal(
	ctx context.Context, load connector.Load, prepared connector.State, parts []connector.Part,
) (connector.State, error) {
	load = load.WithoutChangeColumns()
	if err := checkWideRowsFit(load, parts); err != nil {
		return nil, err
	}
	var before table
	if err := json.Unmarshal(prepared, &before); err != nil {
		return nil, err
	}
	target, err := w.describe(ctx, load)
	if err != nil {
		return nil, err
	}
	if !target.same(before) || target.mayWiden(load) {
		if target.Outgrown, err = target.check(ctx, load, parts...); err != nil {
			return nil, err
		}
	}
	return json.Marshal(target)
}

func (t table) same(other table) bool {
	return slices.Equal(t.Columns, other.Columns) && slices.Equal(t.Blank, other.Blank) && t.Comment == other.Comment
}

// mayWiden reports whether the values decide any column's type.
func (t table) mayWiden(load connector.Load) bool {
	least, _ := t.model().SparkChanges(load, nil) // plan reports the error
	most, _ := t.model().SparkChanges(load, load.Schema.Names())
	return len(most) > len(least)
}

// Publish writes all rows, and the record that it did, in one transaction.
func (w *Warehouse) Publish(
	ctx context.Context, load connector.Load, sealed connector.State, parts []connector.Part,
) (contracts.WriteOutcome, error) {
	load = load.WithoutChangeColumns()
	var outcome contracts.WriteOutcome
	files, err := fetch(ctx, parts)
	if err != nil {
		return outcome, err
	}
	parts = slices.Clone(parts)
	for i, file := range files {
		parts[i].Fetch = func(context.Context) (string, error) { return file, nil }
	}
	config := publishBounds(load)
	if slices.ContainsFunc(parts, hasWideRows) {
		config = wideRowBounds(load)
	}
	config.Inputs = files
	err = w.use(ctx, writing, config, func(conn *sql.Conn) error {
		// Closing the connection rolls back whatever is not committed.
		if _, err := conn.ExecContext(ctx, "BEGIN; "+createLoads); err != nil {
			return err
		}
		var notes []byte
		const earlier = "SELECT created, added, removed, coalesce(notes, 'null') FROM " + loads + " WHERE id = ?"
		err := conn.QueryRowContext(ctx, earlier, load.ID).Scan(&outcome.Created, &outcome.Added, &outcome.Removed, &notes)
		if err == nil {
			return json.Unmarshal(notes, &outcome.Notes)
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		outcome, err = write(ctx, conn, load, sealed, parts)
		if errors.Is(err, connector.ErrUnchanged) {
			return err
		}
		if err != nil {
			return fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
		}
		if w.notMigrated != nil {
			outcome.Notes = append(outcome.Notes, w.notMigrated.Error())
		}
		notes, _ = json.Marshal(outcome.Notes) // strings always have a JSON form
		_, err = conn.ExecContext(ctx, "INSERT INTO "+loads+" VALUES (?, ?, ?, ?, ?, now(), ?)",
			load.ID, load.Write.Table, outcome.Created, outcome.Added, outcome.Removed, string(notes))
		if err != nil {
			return err
		}
		_, err = conn.ExecContext(ctx, "COMMIT")
		return err
	})
	if load.Write.Mode == contracts.ChangeRows {
		outcome.Updated = connector.UpdatedRows(outcome, parts)
	}
	return outcome, retryableIfIO(explainMemory(err))
}

// retryableIfIO asks for another attempt where a commit may have gone through, or a full disk may be cleared.
func retryableIfIO(err error) error {
	if failure, found := errors.AsType[*duckdb.Error](err); found && failure.Type == duckdb.ErrorTypeIO {
		return retryable.Mark(err)
	}
	return err
}

// createOrEvolve gives the target the columns that the load needs.
func createOrEvolve(
	ctx context.Context, conn *sql.Conn, load connector.Load, sealed connector.State, parts []connector.Part,
) (target table, outcome contracts.WriteOutcome, err error) {
	var checked table
	if err := json.Unmarshal(sealed, &checked); err != nil {
		return target, outcome, err
	}
	if target, err = describe(ctx, conn, load); err != nil {
		return target, outcome, err
	}
	target.Outgrown = checked.Outgrown
	if !target.same(checked) {
		if target.Outgrown, err = target.check(ctx, load, parts...); err != nil {
			return target, outcome, err
		}
	}
	outcome.Created = target.missing()
	if outcome.Created {
		target = target.created(load)
		_, err = conn.ExecContext(ctx, target.create())
		return target, outcome, err
	}
	outcome.Notes, err = target.evolve(ctx, conn, load)
	if err == nil && len(outcome.Notes) > 0 {
		target, err = describe(ctx, conn, load)
	}
	return target, outcome, err
}

func write(
	ctx context.Context, conn *sql.Conn, load connector.Load, sealed connector.State, parts []connector.Part,
) (contracts.WriteOutcome, error) {
	if load.Write.Mode == contracts.ChangeRows {
		return changeRows(ctx, conn, load, sealed, parts)
	}
	target, outcome, err := createOrEvolve(ctx, conn, load, sealed, parts)
	if err != nil {
		return outcome, err
	}
	plan, err := target.match(load, nil)
	if err != nil {
		return outcome, err
	}
	switch {
	case outcome.Created:
	case load.Write.Mode == contracts.Overwrite:
		outcome.Removed, err = execCounting(ctx, conn, "DELETE FROM "+target.sql())
	case load.Write.Mode == contracts.OverwritePartitions:
		outcome.Removed, err = deletePartitions(ctx, conn, load, target, plan, parts)
	case load.Write.Mode == contracts.ReplaceWhere:
		outcome.Removed, err = deleteWhere(ctx, conn, load, target, plan, parts)
	}
	if err != nil {
		return outcome, err
	}
	if len(load.Write.Key) > 0 {
		return keyedWrite{conn: conn, write: load.Write, target: target, plan: plan}.merge(ctx, parts, outcome)
	}
	outcome.Added = connector.Rows(parts)
	return outcome, insert(ctx, conn, target.sql(), plan, parts)
}

func fetch(ctx context.Context, parts []connector.Part) (files []string, err error) {
	files = make([]string, len(parts))
	for i, part := range parts {
		if files[i], err = part.Fetch(ctx); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func insert(ctx context.Context, conn *sql.Conn, into string, plan *fit.Plan, parts []connector.Part) error {
	for batch := range slices.Chunk(parts, filesPerInsert) {
		files, err := fetch(ctx, batch)
		if err != nil {
			return err
		}
		added, err := execCounting(ctx, conn, "INSERT INTO "+into+" BY NAME "+plan.Select(files...))
		if err != nil {
			return refused(err)
		}
		if expected := connector.Rows(batch); added != expected {
			return fmt.Errorf("%w, as chunks of %d rows gave %d", connector.ErrUnchanged, expected, added)
		}
	}
	return nil
}

func refused(err error) error {
	return fmt.Errorf("%w, as it refused the rows: %w", connector.ErrUnchanged, err)
}

// execCounting runs a statement, and returns how many rows it changed.
func execCounting(ctx context.Context, conn *sql.Conn, statement string) (int64, error) {
	result, err := conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Discard has nothing to remove.
func (*Warehouse) Discard(context.Context, connector.Load) error { return nil }
