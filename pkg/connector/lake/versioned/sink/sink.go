// Package sink writes Delta and Iceberg tables. A load's files go straight into the table, where no reader sees them
// until one commit names them all.
package sink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Locator finds a load's table, which need not exist. The load may have no Schema.
type Locator func(ctx context.Context, load connector.Load) (versioned.Table, error)

// Sink implements connector.Sink.
type Sink struct {
	locate Locator
	// FileBytes is about how large a data file gets.
	FileBytes int64
}

var _ connector.Sink = Sink{}

// New writes the tables that the locator finds.
func New(locate Locator) Sink { return Sink{locate: locate, FileBytes: datafile.DefaultFileBytes} }

// state is the connector.State of a load.
type state struct {
	session
	// Plan names the record that Seal has stored.
	Plan string `json:"plan,omitempty"`
}

func inTable(table versioned.Table, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the table %s: %w", table.Name, err)
}

// resume returns the journal that Prepare has begun.
func (s Sink) resume(
	ctx context.Context, load connector.Load, encoded connector.State,
) (j journal, at state, err error) {
	if err := json.Unmarshal(encoded, &at); err != nil {
		return j, at, err
	}
	table, err := s.locate(ctx, load)
	return journal{table: table, load: load.ID, session: at.session}, at, err
}

// Prepare implements connector.Sink.
func (s Sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	table, err := s.locate(ctx, load)
	if err != nil {
		return nil, err
	}
	j, err := s.begin(ctx, table, load)
	if err != nil {
		return nil, inTable(table, commit.RetryIfOvertaken(err))
	}
	return json.Marshal(state{session: j.session})
}

func (s Sink) begin(ctx context.Context, table versioned.Table, load connector.Load) (journal, error) {
	j := journal{table: table, load: load.ID}
	t, err := s.survey(ctx, j, load)
	if err != nil {
		return j, err
	}
	if err := load.CheckTarget(t.base == nil); err != nil {
		return j, err
	}
	return j.begin(ctx, load.Attempt, t.base)
}

// Stage implements connector.Sink. It encodes the batch that the part ends, and leaves any other chunk where it is.
func (s Sink) Stage(ctx context.Context, load connector.Load, prepared connector.State, part connector.Part) error {
	if changesByRow(load.Write) { // Each row's fate depends on the others.
		return ctx.Err()
	}
	parts, maxPartitions, err := commit.BatchEndingAt(ctx, load, part, s.fileBytes(load))
	if err != nil || len(parts) == 0 {
		return err
	}
	j, _, err := s.resume(ctx, load, prepared)
	if err != nil {
		return err
	}
	load.Resources.CPU = 1 // The job's other cores are at other chunks.
	t, err := s.survey(ctx, j, load)
	if err == nil {
		err = t.stageBatch(ctx, parts, maxPartitions)
	}
	return inTable(j.table, commit.RetryIfOvertaken(err))
}

// Seal implements connector.Sink.
func (s Sink) Seal(
	ctx context.Context, load connector.Load, prepared connector.State, parts []connector.Part,
) (connector.State, error) {
	j, at, err := s.resume(ctx, load, prepared)
	if err != nil {
		return nil, err
	}
	at.Plan = planRecord + load.Attempt
	if err := s.seal(ctx, j, load, parts, at.Plan); err != nil {
		return nil, inTable(j.table, commit.RetryIfOvertaken(err))
	}
	return json.Marshal(at)
}

func (s Sink) seal(ctx context.Context, j journal, load connector.Load, parts []connector.Part, record string) error {
	t, err := s.survey(ctx, j, load)
	if err != nil {
		return err
	}
	planned, err := t.plan(ctx, parts)
	if err != nil {
		return err
	}
	return note(ctx, j, record, planned)
}

// Publish implements connector.Sink.
func (s Sink) Publish(
	ctx context.Context, load connector.Load, sealed connector.State, parts []connector.Part,
) (contracts.WriteOutcome, error) {
	j, at, err := s.resume(ctx, load, sealed)
	if err != nil {
		return contracts.WriteOutcome{}, err
	}
	p := publisher{
		journal: j,
		sealed:  func(ctx context.Context) (plan, error) { return read[plan](ctx, j, at.Plan) },
		rebase: func(ctx context.Context, earlier plan, newest tablelog.Snapshot) (plan, error) {
			return s.rebase(ctx, j, load, parts, earlier, newest)
		},
	}
	outcome, err := p.publish(ctx)
	return outcome, inTable(j.table, commit.RetryIfOvertaken(err))
}

// Discard implements connector.Sink.
func (s Sink) Discard(ctx context.Context, load connector.Load) error {
	table, err := s.locate(ctx, load)
	if isLasting(ctx, err) {
		return nil // No phase has stored anything for a table that cannot be reached.
	}
	if err != nil {
		return err
	}
	return inTable(table, discard(ctx, table, load.ID))
}

// Close implements connector.Sink.
func (Sink) Close() error { return nil }

// unbounded is a size that no file reaches.
const unbounded = 1 << 50

func (s Sink) fileBytes(load connector.Load) int64 {
	if load.Write.Insert != nil && load.Write.Insert.OneFile {
		return unbounded
	}
	return s.FileBytes
}

// isLasting reports whether there is an error, and one that another attempt would meet too.
func isLasting(ctx context.Context, err error) bool {
	return err != nil && !retryable.Is(err) && ctx.Err() == nil
}

// newest returns nil for a table that does not exist.
func newest(ctx context.Context, log tablelog.Log) (tablelog.Snapshot, error) {
	snapshot, err := log.Open(ctx, tablelog.At{})
	if errors.Is(err, tablelog.ErrNoTable) {
		return nil, nil
	}
	return snapshot, err
}

func pinOf(snapshot tablelog.Snapshot) string {
	if snapshot == nil {
		return ""
	}
	return snapshot.Pin()
}
