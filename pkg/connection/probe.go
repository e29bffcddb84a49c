package connection

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
)

// Test connects and says what answered. Its error names the likely cause.
func (r *Registry) Test(ctx context.Context, name string) (result contracts.ConnectionTest, err error) {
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
