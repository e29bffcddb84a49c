package faults_test

import (
	"context"
	"slices"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
)

// TestReaderSeesOldRowsOrNew reads a table without a pause while it is overwritten, and also before each of the
// writer's statements, so that no state between two of them can slip by. One overwrite has to be repeated.
func TestReaderSeesOldRowsOrNew(t *testing.T) {
	t.Parallel()
	lanes := newLanes(t)
	for _, s := range []scenario{{clickHouseNative, contracts.Overwrite, plain}, {clickHouseHTTP, contracts.OverwritePartitions, plain}} {
		lanes.run(s.String(), func(t *testing.T) {
			c := startCluster(t, setup{scenario: s, shape: smallest, binary: millrace, rows: smallFile})
			swap := writerCall(after, contracts.Publish, clickHouseServer, "EXCHANGE target")
			c.overwriteWhileRead(nil)
			c.overwriteWhileRead([]fault{{kind: cutCall, at: swap}})
		})
	}
	lanes.Wait()
}

func (c *cluster) overwriteWhileRead(faults []fault) {
	l := c.nextLoad()
	old, fresh := c.holds.checksum().String(), c.holds.after(l.mode, slices.Collect(c.loaded(l))).checksum().String()
	var seen tally[string]
	read := func() {
		if got, err := c.target.(clickHouseTarget).read(c.t.Context(), c.table); err != nil {
			seen.add(err.Error())
		} else {
			seen.add(got.String())
		}
	}
	polling, stop := context.WithCancel(c.t.Context())
	var reader conc.WaitGroup
	reader.Go(func() {
		for polling.Err() == nil {
			read()
		}
	})
	c.onTargetCall = read
	got, err := c.try(l, faults)
	stop()
	reader.Wait()
	if err != nil || got.outcome != exact || len(got.missed) > 0 {
		c.t.Fatal(got.outcome, got.failure, got.missed, err)
	}
	c.t.Logf("the reader saw:%s", &seen)
	if len(seen.counts) != 2 || seen.counts[old] == 0 || seen.counts[fresh] == 0 {
		c.t.Errorf("it should have seen %s and %s, and nothing else", old, fresh)
	}
}
