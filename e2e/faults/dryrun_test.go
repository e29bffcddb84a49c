package faults_test

import (
	"cmp"
	"slices"
	"sync"
	"testing"
)

// dryRuns has the points of each scenario, by its name.
var dryRuns sync.Map

// dryRun lists the points that a run of the scenario passes when nothing goes wrong. The smallest cluster
// makes the fewest calls, so any other passes them too.
func dryRun(t *testing.T, s scenario) []point {
	once, _ := dryRuns.LoadOrStore(s.String(), sync.OnceValue(func() (points []point) {
		for tries := 0; tries < 3 && points == nil && !t.Failed(); tries++ {
			t.Run("rehearsal", func(t *testing.T) { points = dryRunOnce(t, s) })
		}
		return points
	}))
	points := once.(func() []point)()
	if points == nil {
		t.Fatalf("%s does not run smoothly even without faults", s)
	}
	return points
}

// dryRunOnce returns nil if the machine was so busy that a claim or a commit was repeated.
func dryRunOnce(t *testing.T, s scenario) []point {
	c := startCluster(t, setup{scenario: s, shape: smallest, binary: millrace, rows: smallFile, dryRun: true})
	got, err := c.try(c.nextLoad(), nil)
	if err != nil || got.outcome != exact {
		t.Fatalf("without faults: %s %s %v", got.outcome, got.failure, err)
	}
	for _, p := range got.passed {
		twin := p
		twin.what = map[string]string{claim: commit, commit: claim}[p.what]
		if twin.what != "" && !slices.Contains(got.passed, twin) {
			return nil
		}
	}
	// Processes reach their points in any order.
	return slices.SortedFunc(slices.Values(got.passed), func(a, b point) int {
		return cmp.Or(rank(a.stage)-rank(b.stage), cmp.Compare(a.String(), b.String()))
	})
}
