package lake_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
)

// upkeepLeavesOneFile compacts and vacuums a table, whose partition needs escaping, beside a load that is staged.
func upkeepLeavesOneFile(t *testing.T, v laketest.Versioned) {
	load := func(n int) *connectortest.Load {
		return v.Load(contracts.Append, "n int, k string", "k", fmt.Sprintf("SELECT %d, 'a b/%%é'", n))
	}
	apply := func(wanted contracts.Upkeep) {
		time.Sleep(2 * time.Millisecond) // A log's times are in milliseconds, and the last commit must lie in the past.
		_, err := upkeep.Apply(v.Context(), v.Table(), connector.Load{ID: "upkeep", Attempt: "only", Scratch: connectortest.Scratch(t)}, wanted)
		connectortest.Must(t, err)
	}
	vacuum := contracts.Upkeep{Vacuum: &contracts.Retention{}}
	load(1).Run()
	staged := load(2)
	connectortest.Must(t, staged.UpToPublish())
	apply(vacuum)
	_, err := staged.Publish()
	connectortest.Must(t, err)
	connectortest.Must(t, staged.Discard())
	apply(contracts.Upkeep{Optimize: &contracts.Compaction{}})
	apply(vacuum)
	v.Expect("t", "n int, k string", "1|a b/%é", "2|a b/%é")
	if keys := v.DataKeys(); len(keys) != 1 {
		t.Errorf("the bucket has %q", keys)
	}
	_, err = v.Read(v.Request(contracts.Read{Path: "t/**/*.parquet"}), "")
	connectortest.MustMention(t, err, "its own folder")
}
