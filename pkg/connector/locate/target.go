package locate

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
)

// Tables is the source of any table that a write can name: in a database, in a catalog, or at a path.
type Tables struct{ Connections *registry.Registry }

var _ connector.Source = Tables{}

// Describe implements connector.Source.
func (t Tables) Describe(ctx context.Context, request connector.Request) (_ contracts.Manifest, err error) {
	var found []contracts.NamedObject
	if request.Read.Path != "" {
		if found, err = Stored(ctx, request.Objects, request.Read); err != nil {
			return contracts.Manifest{}, err
		}
	}
	table, err := Scan(ctx, t.Connections, request, found)
	if err == nil && table.Deferred == nil {
		err = fmt.Errorf("%s has files that are no table; write to another folder", request.Read.Path)
	}
	return table.Manifest, err
}

// Extract implements connector.Source.
func (t Tables) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (connector.Result, error) {
	table, err := Extract(ctx, t.Connections, request, described, need)
	return connector.Result{Manifest: table.Manifest, Report: table.Report}, err
}
