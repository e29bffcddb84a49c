package upkeep

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/delta"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
)

// DefaultRetention is how long VACUUM keeps a table's old files unless it is told otherwise.
func DefaultRetention(table contracts.CatalogTable) time.Duration {
	if table.Storage.Format != contracts.DeltaTable {
		return delta.FileRetention(nil)
	}
	return delta.FileRetention(table.Properties)
}

// Version describes a commit.
type Version = tablelog.Version

// Inspector answers questions about a table, and changes nothing. Its zero value has no versions and no files.
type Inspector struct{ table *versioned.Table }

// Inspect returns the inspector of a table.
func Inspect(table versioned.Table) Inspector { return Inspector{&table} }

// History returns the newest versions first, and all that are kept if the limit is 0.
func (i Inspector) History(ctx context.Context, limit int) ([]Version, error) {
	if i.table == nil {
		return nil, nil
	}
	return i.table.History(ctx, limit)
}

// Lineage returns an Iceberg table's snapshots, branches and tags.
func (i Inspector) Lineage(ctx context.Context) (tablelog.Lineage, error) {
	if i.table == nil {
		return tablelog.Lineage{}, nil
	}
	branching, isBranching := i.table.Log.(tablelog.Branching)
	if !isBranching {
		return tablelog.Lineage{}, fmt.Errorf("%s is no Iceberg table", i.table.Name)
	}
	return branching.Lineage(ctx)
}

// Detail sums up a table's newest version.
type Detail struct {
	Modified     time.Time
	Files, Bytes int64
}

// Detail counts the table's files.
func (i Inspector) Detail(ctx context.Context) (detail Detail, err error) {
	if i.table == nil {
		return detail, nil
	}
	snapshot, err := i.table.Version(ctx, tablelog.At{})
	if err != nil {
		return detail, err
	}
	files, err := snapshot.Files(ctx, nil)
	detail = Detail{Modified: snapshot.Version().Time, Files: int64(len(files))}
	for _, file := range files {
		detail.Bytes += file.Bytes
	}
	return detail, err
}

// Unneeded returns the locations of the files that a VACUUM would remove.
func (i Inspector) Unneeded(ctx context.Context, kept contracts.Retention) ([]string, error) {
	if i.table == nil {
		return nil, nil
	}
	found, err := unneeded(ctx, *i.table, kept, true)
	for at, key := range found {
		found[at] = locationOf(*i.table, key)
	}
	return found, err
}
