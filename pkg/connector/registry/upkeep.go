package registry

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
)

// LookAfter carries out an alter step that has an Upkeep, as upkeep.Apply does. No row changes, so an error is always
// connector.ErrUnchanged.
func (r *Registry) LookAfter(
	ctx context.Context, load connector.Load, change contracts.CatalogChange,
) (outcome contracts.WriteOutcome, err error) {
	table, err := named.OpenCurrent(ctx, r, *change.Before)
	if err == nil {
		outcome, err = upkeep.Apply(ctx, table, load, *change.Upkeep)
	}
	if err != nil {
		return outcome, unchanged{err}
	}
	return outcome, nil
}
