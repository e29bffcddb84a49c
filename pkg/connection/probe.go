package connection

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
)

// ListConnections describes each connection, and connects to none.
func (r *Registry) ListConnections(context.Context) ([]contracts.Connection, error) {
	listed := make([]contracts.Connection, len(r.urls))
	for i, name := range r.Names() {
		address, err := r.Address(name)
		if listed[i] = (contracts.Connection{Name: name, Address: address}); err != nil {
			listed[i].Problem = err.Error()
		}
	}
	return listed, nil
}

// TestConnection connects and says what answered. Its error names the likely cause.
func (r *Registry) TestConnection(ctx context.Context, name string) (result contracts.ConnectionTest, err error) {
	if result.Address, err = r.Address(name); err != nil {
		return result, err
	}
	if location, _ := r.locate(name); databases[location.Scheme] != nil {
		database, err := r.Database(name)
		if err != nil {
			return result, err
		}
		result.System, err = database.Ping(ctx)
		return result, err
	}
	files, err := r.Store(name)
	if err != nil {
		return result, err
	}
	result.System, err = files.Ping(ctx)
	return result, err
}
