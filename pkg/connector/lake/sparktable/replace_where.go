package sparktable

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// sifted is what a ReplaceWhere write has found of the stored rows.
type sifted struct {
	*datafile.Sifter
	// partitions may lose rows, and each has the files at the same index.
	partitions []contracts.CatalogPartition
	files      [][]foundFile
}

// sift finds the files that a ReplaceWhere write removes, and stages their other rows after the parts' files. For any
// other write it finds nothing.
func (p *planner) sift(ctx context.Context, parts []connector.Part, staged *commit.Staged) (s sifted, err error) {
	if p.load.Write.Mode != contracts.ReplaceWhere || p.missing {
		return sifted{Sifter: &datafile.Sifter{}}, nil
	}
	if err := replace.CheckAsStored(ctx, p.load, p.fit, parts); err != nil {
		return s, err
	}
	objects := objectstore.Objects{Connect: func(connection string) (objectstore.Store, error) {
		return s.storeOf(connection), nil
	}}
	if s.Sifter, err = datafile.NewSifter(ctx, p.load, objects, p.table.Schema(), p.after().Schema()); err != nil {
		return s, err
	}
	r := tableReader{
		table: p.table, catalog: p.catalog, reach: p.reach, request: s.Request(), zone: p.zone, forRewrite: true,
	}
	condition := s.Partitions(partitionColumns(p.table))
	if s.partitions, s.files, _, err = r.find(ctx, condition); err != nil {
		return s, err
	}
	listings, err := r.listingsOf(ctx, s.partitions, s.files, condition)
	if err != nil {
		return s, err
	}
	for _, listing := range listings {
		if err := r.addDefaults(ctx, &listing, p.table.Schema()); err != nil {
			return s, err
		}
		listing.Parquet = listing.Storage.Format == contracts.ParquetFiles
		if err := s.Sift(ctx, listing.Listing, readerOf(listing)); err != nil {
			return s, err
		}
	}
	if len(s.Survivors) == 0 {
		return s, nil
	}
	written, err := s.EncodeSurvivors(ctx, p.format, p.layout(p.load, 0), p.sink.fileBytes(p.load))
	if err != nil {
		return s, err
	}
	return s, p.place.StageMore(ctx, p.load, staged, written)
}

// storeOf returns the store through which the files of a connection were listed.
func (s sifted) storeOf(connection string) objectstore.Store {
	for _, files := range s.files {
		if len(files) > 0 && files[0].place.Connection == connection {
			return files[0].place.Store
		}
	}
	return nil
}

func readerOf(listing datafile.SparkListing) datafile.ReadFiles {
	return func(
		ctx context.Context, request connector.Request, files datafile.Listing, columns contracts.Schema,
	) (connector.Result, error) {
		some := listing
		some.Listing = files
		some.Columns.Needed = columns
		return some.Extract(ctx, request)
	}
}

// removeSifted plans the deletion of the files that lose rows, and drops the partitions that are left with none.
func (p *planner) removeSifted(s sifted) error {
	if len(s.Gone) == 0 {
		return nil
	}
	kept, err := keptFolders(p.sink.connections)
	if err != nil {
		return err
	}
	isGone := map[string]bool{}
	for _, file := range s.Gone {
		isGone[file.Name] = true
	}
	for i, partition := range s.partitions {
		gone := slices.DeleteFunc(slices.Clone(s.files[i]), func(file foundFile) bool { return !isGone[file.named().Name] })
		if len(gone) == 0 {
			continue
		}
		if err := kept.checkOutside(partition.Location); err != nil {
			return err
		}
		for _, file := range gone {
			p.planRemoval(partition.Location, file.below())
		}
		folder := p.folderOf(partition.Values)
		if _, isWritten := p.written[folder]; !isWritten && len(gone) == len(s.files[i]) {
			p.dropped[folder] = partition
		}
	}
	p.Outcome.Added -= connector.Rows(s.Survivors)
	p.Outcome.Removed = s.Removed
	return nil
}
