package faults_test

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const ciSeeds = 12

var (
	seeds = flag.String("seeds", fmt.Sprint("1-", ciSeeds), "the schedules to run, such as 1-200 or 17,42")
	only  = flag.String("only", "", "keeps the seeds to one family of loads: delta, iceberg, databases, copy, history, deletes, or changes of rows")
)

func chosenSeeds(t *testing.T) (chosen []int) {
	if *only != "" && families[*only] == nil {
		t.Fatalf("-only takes delta, iceberg, databases, copy, history, deletes or changes, not %q", *only)
	}
	for span := range strings.SplitSeq(*seeds, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if first < 1 || last < first {
			t.Fatalf("-seeds takes numbers from 1 and ranges, such as 1-200 or 17,42, not %q", span)
		}
		for seed := first; seed <= last; seed++ {
			chosen = append(chosen, seed)
		}
	}
	return chosen
}

// play fails if the run ends in a way that is not allowed, or if a fault did not fire that should have.
func (s schedule) play(t *testing.T) (result, error) {
	c := startCluster(t, s.setup)
	got, err := c.tryNext(s.faults)
	for _, f := range got.missed {
		if len(got.fired) == 0 || got.outcome == exact && !derailed(got.fired, f) {
			err = errors.Join(err, fmt.Errorf("this fault did not fire: %s", f))
		}
	}
	return got, err
}

func TestSchedules(t *testing.T) {
	t.Parallel()
	var outcomes tally[outcome]
	var faults tally[string]
	lanes, chosen := newLanes(t), chosenSeeds(t)
	for _, seed := range chosen {
		lanes.run(fmt.Sprint(seed), func(t *testing.T) {
			s := newSchedule(t, *only, seed)
			got, err := s.play(t)
			t.Logf("%s\n=> %s %s", s, got.outcome, got.failure)
			if err != nil {
				t.Fatalf("seed %d: %v\nreplay it with: go test ./e2e/faults -v -run TestSchedules -seeds %[1]d -only=%[3]s", seed, err, *only)
			}
			outcomes.add(got.outcome)
			for _, f := range got.fired {
				faults.add(f.kind.name)
			}
			for range got.missed {
				faults.add("(not reached, as an earlier fault ended the run or changed its path)")
			}
		})
	}
	lanes.Wait()
	t.Logf("outcomes:%s\nfaults:%s", &outcomes, &faults)
	// Failing is always allowed, so a Millrace that gave up at once would pass every schedule.
	if len(chosen) >= ciSeeds && outcomes.counts[exact] < len(chosen)*3/4 {
		t.Errorf("only %d of %d runs succeeded", outcomes.counts[exact], len(chosen))
	}
}
