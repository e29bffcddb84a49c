package named

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/iceberg"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// pointer is the iceberg.Pointer that a catalog keeps.
type pointer struct {
	in    catalog.Committer
	table contracts.CatalogTable
	reach catalog.Reach
}

func (p pointer) Load(ctx context.Context) (iceberg.Metadata, error) {
	current, err := p.in.Metadata(ctx, p.table.TableName)
	if errors.Is(err, catalog.ErrNoTable) {
		err = fmt.Errorf("%s: %w", p.table, tablelog.ErrNoTable)
	}
	return iceberg.Metadata{Location: current.Location, JSON: current.JSON}, err
}

func (p pointer) Swap(ctx context.Context, swap iceberg.Swap) error {
	next, err := iceberg.New(uncommitted{JSON: swap.JSON}, p.table.Location, p.reach).Open(ctx, tablelog.At{})
	if err != nil {
		return err
	}
	commit := catalog.MetadataCommit{Table: next.Definition().Complete(p.table), Next: swap.JSON, Store: swap.Store}
	commit.Table.Location = next.Definition().Location
	if swap.Base != nil {
		commit.Base = catalog.Metadata{Location: swap.Base.Location, JSON: swap.Base.JSON}
	}
	err = p.in.CommitMetadata(ctx, commit)
	if errors.Is(err, catalog.ErrChanged) {
		return fmt.Errorf("%s: %w", p.table, tablelog.ErrLostRace)
	}
	return err
}

// uncommitted points at metadata that is still to be committed, so that its definition can be read.
type uncommitted iceberg.Metadata

func (u uncommitted) Load(context.Context) (iceberg.Metadata, error) { return iceberg.Metadata(u), nil }

func (uncommitted) Swap(context.Context, iceberg.Swap) error { return errors.ErrUnsupported }
