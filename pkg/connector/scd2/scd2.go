// Package scd2 keeps the history of each key in any target that can be read.
//
// Each row of a load is a sighting: at this time the key had these values, or was absent. A key's history follows from
// the set of all its sightings, whatever their order: sort them by time, and begin a version at each that differs from
// the one before. Of two sightings at one time, that of the later load counts.
//
// The table itself tells the sightings at which a version begins or ends. The others are idle, and matter only when a
// late one comes before them: after A on day 1 and A on day 3, a B for day 2 holds until day 3, and not for ever. An
// idle sighting has the values that the table gives for its time, so only its key and its time are remembered. That
// memory lies in the target's sidecar.
//
// Seal, which holds the target, reads the versions that the load may touch and works out in DuckDB what becomes of
// them. The target's own sink gets that as an upsert by the key and valid_from, or in a plain lake table as an
// overwrite.
package scd2

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// Sink loads the writes of the mode scd2. It serves one call, as its Request has that call's scratch folder.
type Sink struct {
	// Sink and Source lead to the target.
	connector.Sink
	Source connector.Source
	// Request is for reading the target, and needs no Read. What it keeps must last until the load is discarded.
	Request connector.Request
	// Rewrites says that the target is a plain lake table, which cannot be upserted.
	Rewrites bool
	// RunDate is written as 2024-01-31.
	RunDate string
	// Current says that the rows are the source's as it is now. So a key whose row is there is open afterwards, even
	// if it was closed since that row's changed_at.
	Current bool
}

var (
	_ connector.Sink   = Sink{}
	_ connector.Holder = Sink{}
)

// prepared is the state from Prepare to Seal. The target's sink has prepared for rows of that schema.
type prepared struct {
	Schema contracts.Schema `json:"schema"`
	State  connector.State  `json:"state"`
}

// Hold implements connector.Holder.
func (s Sink) Hold(ctx context.Context, work func(context.Context) error) error {
	return connector.Hold(ctx, s.Sink, work)
}

// Prepare implements connector.Sink.
func (s Sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	stored, err := s.describe(ctx, load)
	if err != nil {
		return nil, err
	}
	l, err := newLayout(load, stored, maybeBlank(load, stored.Schema))
	if err != nil {
		return nil, err
	}
	if s.Rewrites {
		if err := l.checkNoColumnIsLost(); err != nil {
			return nil, err
		}
	}
	written := l.withColumns(s.forTarget(load))
	state, err := s.Sink.Prepare(ctx, written)
	if err != nil {
		return nil, err
	}
	return json.Marshal(prepared{Schema: written.Schema, State: state})
}

// Stage implements connector.Sink. It stages nothing, as each row's fate depends on the others.
func (Sink) Stage(ctx context.Context, load connector.Load, _ connector.State, _ connector.Part) error {
	if at := load.Schema.Index(load.Write.ChangedAt); at >= 0 && !IsTime(load.Schema[at].Type) {
		return NotTimeError(load.Schema[at])
	}
	return ctx.Err()
}

// Seal implements connector.Sink.
func (s Sink) Seal(
	ctx context.Context, load connector.Load, state connector.State, parts []connector.Part,
) (connector.State, error) {
	var before prepared
	if err := json.Unmarshal(state, &before); err != nil {
		return nil, err
	}
	plan, err := s.seal(ctx, load, before, parts)
	if err != nil {
		return nil, err
	}
	return json.Marshal(plan.stored)
}

// Sidecar implements connector.Sink.
func (s Sink) Sidecar(load connector.Load) connector.Sidecar {
	return s.Sink.Sidecar(s.forTarget(load))
}

// Discard implements connector.Sink. The memory goes first, while the target can still tell whether it has the load.
func (s Sink) Discard(ctx context.Context, load connector.Load) error {
	if err := (journal{s.Sidecar(load)}).settle(ctx, load.ID); mayBeRepeated(ctx, err) {
		return err
	}
	return s.Sink.Discard(ctx, s.forTarget(load))
}

// forTarget is the load with the write that the target's sink gets.
func (s Sink) forTarget(load connector.Load) connector.Load {
	write := &load.Write
	write.Mode = contracts.Upsert
	write.Key = append(slices.Clone(write.Key), contracts.ValidFromColumn)
	if s.Rewrites {
		write.Mode = contracts.Overwrite
		write.Key = nil
	}
	write.LatestBy = nil
	write.ChangedAt = ""
	write.DeleteWhen = ""
	return load
}

func (s Sink) request(load connector.Load) connector.Request {
	request := s.Request
	request.Read = contracts.Read{Connection: load.Write.Connection, Table: load.Write.Table, Path: load.Write.Path}
	return request
}

// describe returns no columns for a missing target.
func (s Sink) describe(ctx context.Context, load connector.Load) (contracts.Manifest, error) {
	described, err := s.Source.Describe(ctx, s.request(load))
	if err == nil {
		return described, nil
	}
	// Each source has its own words for a table, a folder or a file that is not there.
	contents, failure := s.Sidecar(load).Contents(ctx)
	if failure != nil || contents.Missing {
		return contracts.Manifest{}, failure
	}
	return described, fmt.Errorf("read the history: %w", err)
}

// IsTime reports whether changes can date from a column of the type.
func IsTime(t contracts.Type) bool {
	return t.Kind == contracts.Date || t.Kind == contracts.Timestamp || t.Kind == contracts.TimestampNTZ
}

// NotTimeError is the error for a changed_at of another type.
func NotTimeError(column contracts.Column) error {
	return fmt.Errorf("`changed_at` needs a date or a timestamp, and the column %q is %s; convert it in a query, "+
		"as with to_timestamp() or timestamp_seconds()", column.Name, column.Type)
}
