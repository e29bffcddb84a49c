package sparktable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Source reads a catalog's table, or a read step's Files. It lists the files in Extract, so a description stays good
// for as long as the columns do.
type Source struct{ connections Connections }

var _ connector.Source = Source{}

// NewSource reads through the connections.
func NewSource(connections Connections) Source { return Source{connections} }

// Describe implements connector.Source.
func (s Source) Describe(ctx context.Context, request connector.Request) (contracts.Manifest, error) {
	if files := request.Read.Files; files != nil && files.Storage.Format.Versioned() {
		table, err := versioned.OfFiles(s.connections, *files)
		if err != nil {
			return contracts.Manifest{}, err
		}
		return versioned.NewSource(table).Describe(ctx, request)
	}
	if request.Read.Files != nil {
		return s.describeFiles(ctx, request)
	}
	table, err := s.openTable(ctx, request)
	if err != nil {
		return contracts.Manifest{}, err
	}
	if !table.table.Versioned() {
		return table.describe(ctx)
	}
	source, err := s.versionedSource(table)
	if err != nil {
		return contracts.Manifest{}, err
	}
	return source.Describe(ctx, request)
}

// versionedSource reads a catalog's Delta or Iceberg table.
func (s Source) versionedSource(r tableReader) (connector.Source, error) {
	if !r.table.Versioned() {
		return nil, fmt.Errorf("%s: %w", r.table, catalog.ErrChanged)
	}
	table, err := named.Open(s.connections, named.In(r.request.Read.Connection, r.table))
	return versioned.NewSource(table), err
}

func (s Source) extractVersioned(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (connector.Result, error) {
	table, err := s.openTable(ctx, request)
	if err != nil {
		return connector.Result{}, err
	}
	source, err := s.versionedSource(table)
	if err != nil {
		return connector.Result{}, err
	}
	return source.Extract(ctx, request, described, need)
}

// Extract implements connector.Source.
func (s Source) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (result connector.Result, err error) {
	if files := request.Read.Files; files != nil && files.Storage.Format.Versioned() {
		table, err := versioned.OfFiles(s.connections, *files)
		if err != nil {
			return result, err
		}
		return versioned.NewSource(table).Extract(ctx, request, described, need)
	}
	if described.Deferred != nil && described.Deferred.Format.Versioned() {
		return s.extractVersioned(ctx, request, described, need)
	}
	needed, err := datafile.Needed(described.Schema, need)
	if err != nil {
		return result, err
	}
	var listings []datafile.SparkListing
	if request.Read.Files != nil {
		listings, err = s.listFiles(ctx, request, described, need)
	} else {
		listings, err = s.listTable(ctx, request, needed, need)
	}
	if err != nil {
		return result, err
	}
	result.Schema = needed
	for _, listing := range listings {
		if needed.Index(contracts.FileNameColumn) >= 0 {
			addFileNames(&listing)
		}
		listing.Columns.Needed = needed
		listing.Columns.CountsOnly = need.CountsOnly
		// An empty file has no rows in any format, as Spark never opens one.
		listing.Files = slices.DeleteFunc(listing.Files, func(file datafile.ListedFile) bool { return file.Object.Size == 0 })
		read, err := listing.Extract(ctx, request)
		if err != nil {
			return result, datafile.ExplainMissing(err)
		}
		result.Chunks = append(result.Chunks, read.Chunks...)
		result.Report.Notes = slices.Concat(result.Report.Notes, listing.Notes, read.Report.Notes)
	}
	return result, context.Cause(ctx)
}

func tooManyFiles() error {
	return fmt.Errorf("a step reads at most %d files, and these are more; choose fewer partitions", connector.MaxFiles)
}

// castables returns a partition's values as datafile.Listing has them.
func castables(values contracts.PartitionValues, columns contracts.Schema, zone *time.Location) ([]*string, error) {
	castable := make([]*string, len(columns))
	for i, column := range columns {
		if values[i] == nil {
			continue
		}
		spelled, fits := partition.SpellAsSpark(*values[i], column.Type, zone)
		if !fits {
			return nil, fmt.Errorf("[INVALID_PARTITION_VALUE] the value %.80q of the partition column %q does not fit %s; "+
				"rename or drop that partition, or give the column another type",
				excerpt.Text(*values[i]), column.Name, column.Type)
		}
		castable[i] = new(partition.Castable(spelled, column.Type, zone))
	}
	return castable, nil
}

// listTries is how often a listing is made before the task gives way to the writes that keep overtaking it.
const listTries = 3

// betweenPublishes calls list until none of the tables has had a publish under way meanwhile. It finishes one that it
// finds, since its owner may be dead. A preview, which has a limit, changes nothing and fails instead.
func betweenPublishes(ctx context.Context, request connector.Request, tables []commit.Table, list func() error) error {
	for range listTries {
		before, err := turnsOf(ctx, tables, request.Limit == 0)
		if err != nil {
			return err
		}
		failure := list()
		after, err := turnsOf(ctx, tables, false)
		if err != nil {
			return err
		}
		if slices.Equal(before, after) && !slices.Contains(after, commit.NoTurn) {
			return failure
		}
	}
	return retryable.Mark(errors.New("the table shows part of a write; read it once that is published"))
}

func turnsOf(ctx context.Context, tables []commit.Table, finishes bool) ([]int64, error) {
	turns := make([]int64, len(tables))
	return turns, parallel.Each(ctx, len(tables), parallel.StoreCalls, func(ctx context.Context, i int) (err error) {
		turns[i], err = tables[i].Base(ctx)
		if err != nil || turns[i] != commit.NoTurn || !finishes {
			return err
		}
		if err := tables[i].Finish(ctx, ""); err != nil {
			// This process may lack the rights that the publish's owner has.
			return retryable.Mark(fmt.Errorf("the table shows part of a write: %w", err))
		}
		turns[i], err = tables[i].Base(ctx)
		return err
	})
}
