package faults_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// flagged is a write with a delete_when, which is true of each seventh id.
const flagged variant = "delete-when"

// historyScenarios keep a history, or remove keys as that does.
var historyScenarios = []scenario{
	{clickHouseNative, contracts.SCD2, flagged},
	{clickHouseHTTP, contracts.Upsert, flagged},
	{s3Lake.as(contracts.DeltaTable), contracts.SCD2, flagged},
	{warehouse, contracts.SCD2, plain},
	{folderLake.as(contracts.IcebergTable), contracts.Upsert, flagged},
	{s3Lake, contracts.SCD2, plain},
	{warehouse, contracts.Upsert, flagged},
}

// flags reports whether the load has a delete_when. That of the old rows has none.
func (c *cluster) flags(l load) bool { return c.variant == flagged && l.batch > 0 }

func unflagged(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.closed })
}

// runDate leaves a free day before each load.
func (l load) runDate(shift int) string {
	return time.Date(2024, 1, 1+2*max(l.batch, 0)+shift, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// afterHistory is the model of an scd2 load that is later than all others.
func (old contents) afterHistory(added []row) contents {
	versions, current := slices.Clone(old), map[int]int{}
	for at, r := range old {
		if !r.closed {
			current[r.id] = at
		}
	}
	for _, r := range added {
		at, isOpen := current[r.id]
		if isOpen && versions[at] == r {
			continue
		}
		if isOpen {
			versions[at].closed = true
		}
		if !r.closed {
			versions = append(versions, r)
		}
	}
	return versions
}

// tryLate shows whether the memory beside a history agrees with its table. A tenth of a load's rows are the same in
// every load, and so make no version. Other values for them on the day before end at the load if it was published, and
// hold for ever if it was not.
func (c *cluster) tryLate(l load, published bool, before contents) error {
	late := l
	late.where = fmt.Sprintf("(%s) AND id %% 10 = 1 AND id %% 7 <> 0", l.where)
	job := c.submission(late)
	job.Source = strings.Replace(job.Source, "part, note,", fmt.Sprintf("part, 'late %d' AS note,", l.batch), 1)
	job.RunDate = l.runDate(-1)
	for r := range c.loaded(l) {
		if r.id%10 != 1 || r.id%7 == 0 {
			continue
		}
		other := r
		other.note = fmt.Sprint("late ", l.batch)
		switch {
		case !published:
			c.holds = c.holds.afterHistory([]row{other})
		case slices.Contains(before, r):
			c.holds = c.holds.afterHistory([]row{other}).afterHistory([]row{r})
		default: // The load began a version, before which this one comes.
			other.closed = true
			c.holds = append(c.holds, other)
		}
	}
	ctx, cancel := context.WithTimeout(c.t.Context(), waitLimit)
	defer cancel()
	d := c.newInjector(ctx, nil)
	c.injector.Store(d)
	defer c.injector.Store(nil)
	run, err := d.runJob(job)
	d.finish()
	if err != nil || run.Status != contracts.Succeeded {
		return errors.Join(fmt.Errorf("a late load without faults ended as %q (%v)", run.Status, run.Failure), err)
	}
	return c.expect(ctx, "a late load followed", c.holds.checksum())
}

// TestHistoryWrites kills the writer of a history when it has published its rows. With -everycall it does that at
// each of its calls that changes a target, in each scenario.
func TestHistoryWrites(t *testing.T) {
	t.Parallel()
	lanes := newLanes(t)
	for i, s := range historyScenarios {
		if i > 0 && !*everyCall {
			break
		}
		lanes.run(s.String(), func(t *testing.T) {
			faults := []fault{{kind: killCaller, at: writerCall(after, contracts.Publish, clickHouseServer, "EXCHANGE target")}}
			if *everyCall {
				faults = nil
				for _, p := range dryRun(t, s) {
					if p.stage == contracts.Publish && p.server.isTarget() && !onlyReads.MatchString(p.what) {
						faults = append(faults, fault{kind: killCaller, at: trigger{after, p}})
					}
				}
			}
			c := startCluster(t, setup{scenario: s, shape: smallest, binary: millrace, rows: smallFile})
			for _, f := range faults {
				got, err := c.tryNext([]fault{f})
				if err != nil || got.outcome != exact || !*everyCall && len(got.missed) > 0 {
					t.Fatalf("%s: the run %s %s, and missed %s: %v", f, got.outcome, got.failure, got.missed, err)
				}
			}
		})
	}
	lanes.Wait()
}
