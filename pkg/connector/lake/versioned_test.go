package lake_test

import (
	"flag"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

var allSuites = flag.Bool("all-suites", false, "run every suite on both formats of versioned table")

// The formats share all but their logs, so each suite runs on the one for which it takes more routes.
func TestVersionedTablesPassTheSuites(t *testing.T) {
	for format, suites := range map[contracts.StorageFormat][]string{
		contracts.DeltaTable:   {"writer"},
		contracts.IcebergTable: {"writer"},
	} {
		if *allSuites {
			suites = nil
		}
		t.Run(string(format), func(t *testing.T) {
			newStore := func(t *testing.T) objectstore.Store { return objectstore.NewFolder(t.TempDir()) }
			laketest.RunVersioned(t, format, newStore, suites...)
		})
	}
}
