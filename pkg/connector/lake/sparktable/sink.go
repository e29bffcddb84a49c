package sparktable

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	versionedsink "github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Sink writes a catalog's table, or the folder of a write step's Insert.Files.
type Sink struct {
	connections Connections
	// FileBytes is about how large a data file gets.
	FileBytes int64
}

var _ connector.Sink = Sink{}

// NewSink writes through the connections.
func NewSink(connections Connections) Sink { return Sink{connections, datafile.DefaultFileBytes} }

func (s Sink) fileBytes(load connector.Load) int64 {
	const unbounded = 1 << 50
	if load.Write.Insert != nil && load.Write.Insert.OneFile {
		return unbounded
	}
	return s.FileBytes
}

// sealed names the attempt whose files are to be published, and the folder in which they are staged.
type sealed struct {
	Attempt  string `json:"attempt"`
	Location string `json:"location"`
}

func inTarget(load connector.Load, err error) error {
	if err == nil {
		return nil
	}
	if files := load.Write.Files(); files != nil {
		return fmt.Errorf("the directory %s: %w", files.Locations[0], err)
	}
	return fmt.Errorf("the table %s: %w", load.Write.Table, err)
}

// Prepare implements connector.Sink.
func (s Sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	t, err := s.survey(ctx, load)
	if err == nil {
		err = load.CheckTarget(t.missing)
	}
	if err == nil && t.insert.Replaces == nil {
		err = versionedsink.CheckOutside(ctx, t.at.Store, t.at.Folder())
	}
	return connector.State("{}"), inTarget(load, err)
}

// Stage implements connector.Sink.
func (s Sink) Stage(ctx context.Context, load connector.Load, _ connector.State, part connector.Part) error {
	survey := func(ctx context.Context) (commit.Target, error) { return s.survey(ctx, load) }
	return inTarget(load, commit.Batches{FileBytes: s.fileBytes(load), Survey: survey}.Stage(ctx, load, part))
}

// Seal implements connector.Sink.
func (s Sink) Seal(
	ctx context.Context, load connector.Load, _ connector.State, parts []connector.Part,
) (connector.State, error) {
	t, err := s.survey(ctx, load)
	if err == nil {
		_, err = t.seal(ctx, load, parts)
	}
	if err != nil {
		return nil, inTarget(load, commit.RetryIfOvertaken(err))
	}
	return json.Marshal(sealed{Attempt: load.Attempt, Location: t.table.Location})
}

// Publish implements connector.Sink.
func (s Sink) Publish(
	ctx context.Context, load connector.Load, state connector.State, parts []connector.Part,
) (outcome contracts.WriteOutcome, err error) {
	var winner sealed
	if err := json.Unmarshal(state, &winner); err != nil {
		return outcome, err
	}
	table, _, err := placeOf(s.connections, s.connections.Reacher(), winner.Location)
	if err != nil {
		return outcome, inTarget(load, err)
	}
	replan := func(ctx context.Context, load connector.Load, earlier commit.Publication) (commit.Publication, error) {
		t, err := s.survey(ctx, load)
		if err != nil {
			return earlier, err
		}
		if !catalog.SameLocation(t.table.Location, winner.Location) {
			return earlier, catalog.ErrChanged
		}
		return t.seal(ctx, load, parts)
	}
	outcome, err = table.Publish(ctx, load, winner.Attempt, replan)
	return outcome, inTarget(load, err)
}

// Discard implements connector.Sink.
func (s Sink) Discard(ctx context.Context, load connector.Load) error {
	found, err := s.find(ctx, load)
	if err != nil && !retryable.Is(err) && ctx.Err() == nil {
		return nil // No phase has staged anything for a target that cannot be found or reached.
	}
	if err == nil {
		err = found.place.Discard(ctx, load.ID)
	}
	if err == nil && found.missing && found.place.Folder != "" {
		// Staging has made the folder, and Spark would take it for a table's remains.
		err = found.place.Store.DeleteEmptyFolder(ctx, found.place.Folder)
	}
	return inTarget(load, err)
}

// Close implements connector.Sink.
func (Sink) Close() error { return nil }

// FinishPublish completes a publish that has begun in a table's folder, so that none of it comes after a later change.
func FinishPublish(ctx context.Context, connections Connections, table contracts.CatalogTable) error {
	place, _, err := placeOf(connections, connections.Reacher(), table.Location)
	if err != nil {
		return err
	}
	return place.Finish(ctx, "")
}
