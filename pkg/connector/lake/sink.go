package lake

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	versionedsink "github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
	"github.com/millrace-etl/millrace/pkg/format/report"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// sink passes each phase of a load to the sink of the load's table format.
type sink struct {
	store objectstore.Store
	world commit.World
}

// NewSink writes tables into the folders of a store. The world has the catalog, in which a folder may be
// registered. It may be nil if there is none.
func NewSink(store objectstore.Store, world commit.World) connector.Sink { return sink{store, world} }

func (s sink) of(load connector.Load) connector.Sink {
	return formatOf(load.Write).NewSink(s.store, s.world)
}

func (s sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	if _, err := CheckWrite(load.Write); err != nil {
		return nil, err
	}
	if err := s.refuseFileName(ctx, load.Write); err != nil {
		return nil, err
	}
	if !contracts.StorageFormat(load.Write.Format).Versioned() {
		folder, _ := place.TableFolder(load.Write.Path) // It has been checked.
		if err := versionedsink.CheckOutside(ctx, s.store, folder); err != nil {
			return nil, fmt.Errorf("lake table %s: %w", load.Write.Path, err)
		}
	}
	return s.of(load).Prepare(ctx, load)
}

func (s sink) Stage(ctx context.Context, load connector.Load, prepared connector.State, part connector.Part) error {
	return s.of(load).Stage(ctx, load, prepared, part)
}

func (s sink) Seal(
	ctx context.Context, load connector.Load, prepared connector.State, parts []connector.Part,
) (connector.State, error) {
	return s.of(load).Seal(ctx, load, prepared, parts)
}

func (s sink) Publish(
	ctx context.Context, load connector.Load, sealed connector.State, parts []connector.Part,
) (contracts.WriteOutcome, error) {
	outcome, err := s.of(load).Publish(ctx, load, sealed, parts)
	if outcome.Created && report.FormatOf(load.Write.Path) != "" {
		outcome.Notes = append(outcome.Notes, "`path` made a folder of files; "+fileRemedy(load.Write))
	}
	return outcome, err
}

func (s sink) Discard(ctx context.Context, load connector.Load) error {
	return s.of(load).Discard(ctx, load)
}

func (sink) Close() error { return nil }
