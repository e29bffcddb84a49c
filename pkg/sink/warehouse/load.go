package warehouse

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/fault"
	"github.com/millrace-etl/millrace/pkg/sink"
	"github.com/millrace-etl/millrace/pkg/sink/internal/fit"
)

const (
	ownSchema = "_millrace"
	// loads has a row for each published load, written in the load's own transaction.
	loads       = catalog + "." + ownSchema + ".loads"
	createLoads = "CREATE SCHEMA IF NOT EXISTS " + catalog + "." + ownSchema + "; CREATE TABLE IF NOT EXISTS " + loads +
		" (id VARCHAR, target VARCHAR, created BOOLEAN, added BIGINT, removed BIGINT, published TIMESTAMPTZ)"

	filesPerInsert = 64
	// DuckDB writes full row groups to the file before the commit, so this bounds a load of any size.
	publishLimits = "SET memory_limit = '512MiB'; SET threads = least(4, current_setting('threads'))"
)

// Prepare matches the load's columns with the table's.
func (w *Warehouse) Prepare(ctx context.Context, load sink.Load) (sink.State, error) {
	target, err := w.describe(ctx, load)
	if err != nil {
		return nil, err
	}
	if _, err := target.plan(load); err != nil {
		return nil, err
	}
	return json.Marshal(target)
}

func (w *Warehouse) describe(ctx context.Context, load sink.Load) (target table, err error) {
	err = w.use(ctx, reading, load.Timezone, func(conn *sql.Conn) error {
		target, err = describe(ctx, conn, load)
		return err
	})
	return target, err
}

// Stage only checks the chunk's values. One transaction makes a staged copy needless.
func (w *Warehouse) Stage(ctx context.Context, load sink.Load, prepared sink.State, part sink.Part) error {
	var target table
	if err := json.Unmarshal(prepared, &target); err != nil {
		return err
	}
	plan, err := target.plan(load)
	if err != nil || !plan.Checks() {
		return err
	}
	return check(ctx, load, plan, part)
}

func check(ctx context.Context, load sink.Load, plan *fit.Plan, part sink.Part) error {
	file, err := part.Fetch(ctx)
	if err != nil {
		return err
	}
	session, err := fit.Open(ctx, load.Timezone)
	if err != nil {
		return err
	}
	defer session.Close()
	findings, err := plan.Check(ctx, session, file)
	if err != nil {
		return err
	}
	return findings.Err()
}

// Seal checks the chunks again if the table is no longer the one that they were checked against.
func (w *Warehouse) Seal(ctx context.Context, load sink.Load, prepared sink.State, parts []sink.Part) (sink.State, error) {
	target, err := w.describe(ctx, load)
	if err != nil {
		return nil, err
	}
	if _, err := planChecked(ctx, load, prepared, target, parts); err != nil {
		return nil, err
	}
	return json.Marshal(target)
}

// planChecked returns the plan for the target, which all parts are then known to fit.
func planChecked(ctx context.Context, load sink.Load, checked sink.State, target table, parts []sink.Part) (*fit.Plan, error) {
	var before table
	if err := json.Unmarshal(checked, &before); err != nil {
		return nil, err
	}
	plan, err := target.plan(load)
	if err != nil || !plan.Checks() || slices.Equal(before.Columns, target.Columns) {
		return plan, err
	}
	for _, part := range parts {
		if err := check(ctx, load, plan, part); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// Publish writes all rows, and the record that it did, in one transaction.
func (w *Warehouse) Publish(ctx context.Context, load sink.Load, sealed sink.State, parts []sink.Part) (contracts.WriteOutcome, error) {
	var outcome contracts.WriteOutcome
	err := w.use(ctx, writing, load.Timezone, func(conn *sql.Conn) error {
		// Closing the connection rolls back whatever is not committed.
		if _, err := conn.ExecContext(ctx, publishLimits+"; BEGIN; "+createLoads); err != nil {
			return err
		}
		err := conn.QueryRowContext(ctx, "SELECT created, added, removed FROM "+loads+" WHERE id = ?", load.ID).
			Scan(&outcome.Created, &outcome.Added, &outcome.Removed)
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if outcome, err = write(ctx, conn, load, sealed, parts); err != nil {
			return err
		}
		_, err = conn.ExecContext(ctx, "INSERT INTO "+loads+" VALUES (?, ?, ?, ?, ?, now())",
			load.ID, load.Write.Table, outcome.Created, outcome.Added, outcome.Removed)
		if err != nil {
			return err
		}
		_, err = conn.ExecContext(ctx, "COMMIT")
		return err
	})
	return outcome, passingIfIO(err)
}

// passingIfIO asks for another attempt where a commit may have gone through, or a full disk may be cleared.
func passingIfIO(err error) error {
	if failure, found := errors.AsType[*duckdb.Error](err); found && failure.Type == duckdb.ErrorTypeIO {
		return fault.Passing(err)
	}
	return err
}

func write(ctx context.Context, conn *sql.Conn, load sink.Load, sealed sink.State, parts []sink.Part) (contracts.WriteOutcome, error) {
	var outcome contracts.WriteOutcome
	target, err := describe(ctx, conn, load)
	if err != nil {
		return outcome, err
	}
	plan, err := planChecked(ctx, load, sealed, target, parts)
	if err != nil {
		return outcome, err
	}
	switch outcome.Created = target.missing(); {
	case outcome.Created:
		_, err = conn.ExecContext(ctx, target.create(load))
	case load.Write.Mode == contracts.Overwrite:
		outcome.Removed, err = affect(ctx, conn, "DELETE FROM "+target.sql())
	case load.Write.Mode == contracts.OverwritePartitions:
		outcome.Removed, err = deletePartitions(ctx, conn, load, target, plan, parts)
	}
	if err != nil {
		return outcome, err
	}
	for batch := range slices.Chunk(parts, filesPerInsert) {
		if err := insert(ctx, conn, target, plan, batch); err != nil {
			return outcome, err
		}
	}
	outcome.Added = sink.Rows(parts)
	return outcome, nil
}

func fetch(ctx context.Context, parts []sink.Part) (files []string, err error) {
	files = make([]string, len(parts))
	for i, part := range parts {
		if files[i], err = part.Fetch(ctx); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func insert(ctx context.Context, conn *sql.Conn, target table, plan *fit.Plan, parts []sink.Part) error {
	files, err := fetch(ctx, parts)
	if err != nil {
		return err
	}
	added, err := affect(ctx, conn, "INSERT INTO "+target.sql()+" BY NAME "+plan.Select(files...))
	if err != nil {
		return fmt.Errorf("%w, as it refused the rows: %w", sink.ErrUnchanged, err)
	}
	if expected := sink.Rows(parts); added != expected {
		return fmt.Errorf("%w, as chunks of %d rows gave %d", sink.ErrUnchanged, expected, added)
	}
	return nil
}

func affect(ctx context.Context, conn *sql.Conn, statement string) (int64, error) {
	result, err := conn.ExecContext(ctx, statement)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Discard has nothing to remove.
func (*Warehouse) Discard(context.Context, sink.Load) error { return nil }
