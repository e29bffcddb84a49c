package lake

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/hive"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	versionedsink "github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// versionedFormat is the table format of Delta and Iceberg, which differ only in their logs.
type versionedFormat struct{}

func (versionedFormat) Names() []string {
	return []string{string(contracts.DeltaTable), string(contracts.IcebergTable)}
}

// CheckWrite finds nothing, as these tables take all that a write can ask.
func (versionedFormat) CheckWrite(contracts.Write) (key string, err error) { return "", nil }

func (versionedFormat) NewSink(store objectstore.Store, world commit.World) connector.Sink {
	locate := func(_ context.Context, load connector.Load) (versioned.Table, error) {
		folder, err := place.TableFolder(load.Write.Path)
		if err != nil {
			return versioned.Table{}, err
		}
		return versioned.AtPath(world, store, load.Write.Connection, folder, contracts.StorageFormat(load.Write.Format))
	}
	return versionedAtPath{versionedsink.New(locate), store}
}

// versionedAtPath keeps to the rules for a `path` that hold for a Hive table too.
type versionedAtPath struct {
	connector.Sink
	store objectstore.Store
}

func (s versionedAtPath) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	folder, err := place.TableFolder(load.Write.Path)
	if err == nil {
		err = hive.CheckPlace(ctx, s.store, folder)
	}
	if err != nil {
		return nil, fmt.Errorf("lake table %s: %w", load.Write.Path, err)
	}
	return s.Sink.Prepare(ctx, load)
}

// NewFileSetSink writes the versioned table that a statement names by its place.
func NewFileSetSink(world commit.World) connector.Sink {
	return versionedsink.New(func(_ context.Context, load connector.Load) (versioned.Table, error) {
		return versioned.OfFiles(world, *load.Write.Files())
	})
}

// PartitionColumns returns the columns that an Iceberg table's `partition_by` uses. One with several transforms comes
// once.
func PartitionColumns(partitionBy []string, schema contracts.Schema) (columns []string) {
	for _, field := range versionedsink.ParsePartitions(partitionBy, schema) {
		if field.Transform == contracts.Identity || !slices.Contains(columns, field.Column) {
			columns = append(columns, field.Column)
		}
	}
	return columns
}
