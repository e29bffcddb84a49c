package sparktable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
)

// sampledPartitions is how many partitions are listed to estimate a table's size.
const sampledPartitions = 16

// tableReader is a catalog's table as a read has found it.
type tableReader struct {
	table   contracts.CatalogTable
	catalog catalog.Reader
	reach   catalog.Reach
	request connector.Request
	zone    *time.Location
	// forRewrite says that the rows are stored again, so that NULL must stay NULL whatever Spark would read.
	forRewrite bool
}

func (s Source) openTable(ctx context.Context, request connector.Request) (r tableReader, err error) {
	r = tableReader{reach: s.connections.Reacher(), request: request}
	name, err := named.ParseName(request.Read.Table)
	if err != nil {
		return r, err
	}
	if r.zone, err = time.LoadLocation(request.Timezone); err != nil {
		return r, err
	}
	if r.catalog, err = s.connections.Catalog(request.Read.Connection); err != nil {
		return r, err
	}
	if r.table, err = r.catalog.Table(ctx, name); err != nil {
		return r, withSuggestion(ctx, r.catalog, name, err)
	}
	switch {
	case r.table.Versioned():
		return r, nil
	case request.Read.AsOf != contracts.AsOf{}:
		return r, fmt.Errorf("%s is neither a Delta nor an Iceberg table, so it has no earlier versions", r.table)
	default:
		return r, checkUsable(r.table)
	}
}

// storageOf returns how a partition's files hold its rows.
func (r tableReader) storageOf(p contracts.CatalogPartition) contracts.Storage {
	return effective(*cmp.Or(p.Storage, &r.table.Storage), r.table, r.request.Read.Settings, r.request.Timezone)
}

// partitions returns those that are chosen by their values.
// A table with no partition columns is its own one partition.
func (r tableReader) partitions(
	ctx context.Context, choose func([]contracts.PartitionValues) ([]contracts.PartitionValues, error),
) ([]contracts.CatalogPartition, error) {
	if len(r.table.PartitionBy) == 0 {
		return []contracts.CatalogPartition{{Location: r.table.Location}}, nil
	}
	values, err := r.catalog.ListPartitions(ctx, r.table)
	if err == nil {
		values, err = choose(values)
	}
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return r.catalog.Partitions(ctx, r.table, values)
}

// filesOf lists the data files of each partition.
func (r tableReader) filesOf(ctx context.Context, partitions []contracts.CatalogPartition) ([][]foundFile, error) {
	files := make([][]foundFile, len(partitions))
	var count atomic.Int64
	return files, parallel.Each(ctx, len(partitions), parallel.StoreCalls, func(ctx context.Context, i int) error {
		chooser, err := newSelector(r.storageOf(partitions[i]), r.zone)
		if err == nil {
			files[i], err = chooser.filesAt(ctx, r.reach, partitions[i].Location, len(r.table.PartitionBy) == 0)
		}
		if err == nil && count.Add(int64(len(files[i]))) > connector.MaxFiles {
			err = tooManyFiles()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.table, err)
		}
		return nil
	})
}

func (r tableReader) describe(ctx context.Context) (described contracts.Manifest, err error) {
	if err := sparkfile.Check(r.storageOf(contracts.CatalogPartition{})); err != nil {
		return described, fmt.Errorf("%s: %w", r.table, err)
	}
	described.Schema = r.table.Schema()
	described.Deferred = &contracts.Deferred{PartitionColumns: r.table.PartitionBy}
	all := 1
	sample, err := r.partitions(ctx, func(values []contracts.PartitionValues) ([]contracts.PartitionValues, error) {
		all = len(values)
		spread := make([]contracts.PartitionValues, min(all, sampledPartitions))
		for i := range spread {
			spread[i] = values[(2*i+1)*all/(2*len(spread))]
		}
		return spread, nil
	})
	if err != nil || len(sample) == 0 {
		return described, err
	}
	files, unlisted := r.filesOf(ctx, sample)
	for i := range sample {
		for _, file := range files[i] {
			described.Deferred.Bytes += datafile.TextBytes(r.storageOf(sample[i]), file.named())
		}
	}
	described.Deferred.Bytes = described.Deferred.Bytes * int64(all) / int64(len(sample))
	if unlisted != nil { // Extract reports it, if that partition is needed at all.
		described.Deferred.Bytes = contracts.Unknown
	}
	return described, nil
}

// listTable returns the needed partitions of a catalog's table, in one listing for each way of storing them.
func (s Source) listTable(
	ctx context.Context, request connector.Request, needed contracts.Schema, need connector.Need,
) (listings []datafile.SparkListing, err error) {
	r, err := s.openTable(ctx, request)
	if err == nil {
		err = checkUsable(r.table)
	}
	if err != nil {
		return nil, err
	}
	schema := r.table.Schema()
	for _, column := range needed {
		at := schema.Index(column.Name)
		if column.Name != contracts.FileNameColumn && (at < 0 || !schema[at].Type.Equal(column.Type)) {
			return nil, fmt.Errorf("the column %q of %s: %w", column.Name, r.table, catalog.ErrChanged)
		}
	}
	table, _, err := placeOf(s.connections, r.reach, r.table.Location)
	if err == nil && r.table.Storage.Format == contracts.ParquetFiles {
		err = versioned.PlainGuard{}.CheckFolder(ctx, table.Store, table.Folder)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.table, err)
	}
	err = betweenPublishes(ctx, request, []commit.Table{table}, func() (err error) {
		listings, err = r.list(ctx, need.Partitions)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i := range listings {
		if err := r.addDefaults(ctx, &listings[i], needed); err != nil {
			return nil, err
		}
	}
	return listings, nil
}

func (r tableReader) list(ctx context.Context, condition string) ([]datafile.SparkListing, error) {
	partitions, files, notes, err := r.find(ctx, condition)
	if err != nil {
		return nil, err
	}
	listings, err := r.listingsOf(ctx, partitions, files, condition)
	if err == nil {
		listings[0].Notes = notes
	}
	return listings, err
}

// find returns the partitions that the condition does not rule out, and the files of each.
func (r tableReader) find(
	ctx context.Context, condition string,
) (partitions []contracts.CatalogPartition, files [][]foundFile, notes []string, err error) {
	prune := func(all []contracts.PartitionValues) (kept []contracts.PartitionValues, err error) {
		kept, notes, err = r.prune(ctx, all, condition)
		return kept, err
	}
	if partitions, err = r.partitions(ctx, prune); err != nil {
		return nil, nil, nil, err
	}
	files, err = r.filesOf(ctx, partitions)
	return partitions, files, notes, err
}

// listingsOf returns at least one.
func (r tableReader) listingsOf(
	ctx context.Context, partitions []contracts.CatalogPartition, files [][]foundFile, condition string,
) (listings []datafile.SparkListing, err error) {
	columns := partitionColumns(r.table)
	newListing := func(storage contracts.Storage) datafile.SparkListing {
		stored := sparkfile.Columns{Stored: dataColumns(r.table), Declared: r.table.Columns}
		return datafile.SparkListing{Listing: datafile.Listing{Partitions: columns}, Storage: storage, Columns: stored}
	}
	listings = append(listings, newListing(r.storageOf(contracts.CatalogPartition{})))
	for i, p := range partitions {
		storage := r.storageOf(p)
		if storage.Format == contracts.HiveTextFiles && len(files[i]) == 0 {
			if err := r.checkFolder(ctx, p.Location); err != nil {
				return nil, err
			}
		}
		isAlike := func(l datafile.SparkListing) bool { return catalog.SameStorage(l.Storage, storage) }
		at := slices.IndexFunc(listings, isAlike)
		if at < 0 {
			if err := sparkfile.Check(storage); err != nil {
				return nil, fmt.Errorf("the partition %s of %s: %w",
					catalog.PartitionFolder(r.table.PartitionBy, p.Values), r.table, err)
			}
			at = len(listings)
			listings = append(listings, newListing(storage))
		}
		values, err := r.rowValues(ctx, p, condition)
		if err != nil {
			return nil, err
		}
		l := &listings[at]
		for _, file := range files[i] {
			l.Files = append(l.Files, datafile.ListedFile{NamedObject: file.named(), Partition: len(l.Values)})
		}
		l.Values = append(l.Values, values)
	}
	return listings, nil
}

// checkFolder fails unless a folder exists. Spark needs that of Hive's text, and of no other format.
func (r tableReader) checkFolder(ctx context.Context, location string) error {
	at, err := r.reach(location)
	if err != nil {
		return err
	}
	tree, err := at.Store.Walk(ctx, at.Folder())
	if err == nil && len(tree.Folders) == 0 && len(tree.Files) == 0 {
		return fmt.Errorf("%s: the folder %s is missing; restore it, or correct the location or drop the partition",
			r.table, location)
	}
	return err
}

// prune keeps the partitions that the condition does not rule out.
func (r tableReader) prune(
	ctx context.Context, all []contracts.PartitionValues, condition string,
) (kept []contracts.PartitionValues, notes []string, err error) {
	columns := partitionColumns(r.table)
	values := make([][]*string, len(all))
	for i := range all {
		if values[i], err = castables(all[i], columns, r.zone); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", r.table, err)
		}
	}
	ruledOut, notes, err := datafile.RuleOut(ctx, r.request, columns, values, condition)
	for i, isOut := range ruledOut {
		if !isOut {
			kept = append(kept, all[i])
		}
	}
	return kept, notes, err
}
