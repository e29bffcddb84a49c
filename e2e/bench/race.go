package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// runFunc does a workload once.
type runFunc func(context.Context) (cost, error)

// contender is one way to do a workload.
type contender struct {
	name      string
	run       runFunc
	continues bool // it starts from what the contender before it left, and not from nothing
}

// race runs the contenders in turn, round after round, so that a slow spell of the machine falls on all of them. It
// prints and returns each one's summed-up cost.
func (t *trial) race(ctx context.Context, rounds int, contenders ...contender) ([]cost, error) {
	if t.runs > 0 {
		rounds = t.runs
	}
	runs := make([][]cost, len(contenders))
	for range rounds {
		for i, c := range contenders {
			if !c.continues {
				if err := t.reset(ctx); err != nil {
					return nil, err
				}
			}
			if err := t.warmFiles(ctx); err != nil {
				return nil, err
			}
			spent, err := c.run(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			runs[i] = append(runs[i], spent)
		}
	}
	costs := make([]cost, len(contenders))
	for i := range costs {
		costs[i] = sumUp(runs[i])
	}
	printCosts(fmt.Sprintf("%s, %d runs", t.name, rounds), contenders, costs)
	return costs, nil
}

// sumUp takes the median time on the clock, the least processor time and the highest peak.
func sumUp(runs []cost) cost {
	summed := slices.MinFunc(runs, func(a, b cost) int { return cmp.Compare(a.processor(), b.processor()) })
	slices.SortFunc(runs, func(a, b cost) int { return cmp.Compare(a.elapsed, b.elapsed) })
	summed.elapsed = runs[(len(runs)-1)/2].elapsed
	for _, run := range runs {
		summed.peak = max(summed.peak, run.peak)
	}
	return summed
}

// answerFunc describes what a run wrote, as a count of rows or a checksum.
type answerFunc func(context.Context) (string, error)

// giving makes a run fail unless the answer after it is the wanted one.
func (run runFunc) giving(answer answerFunc, want string) runFunc {
	return run.agreeing(answer, &want)
}

// agreeing is giving for an answer that runs share. The first of them sets it.
func (run runFunc) agreeing(answer answerFunc, want *string) runFunc {
	return func(ctx context.Context) (cost, error) {
		spent, err := run(ctx)
		if err != nil {
			return spent, err
		}
		got, err := answer(ctx)
		if err != nil {
			return spent, err
		}
		if *want == "" {
			*want = got
		}
		if got != *want {
			return spent, fmt.Errorf("it wrote other rows: they give %q, and should give %q", got, *want)
		}
		return spent, nil
	}
}

// compare races a job against a peer that must write the same rows, and records the ratio of their processor times.
func (t *trial) compare(ctx context.Context, text string, peer contender, checksum answerFunc, most float64) error {
	contenders := []contender{{name: "Millrace", run: t.runJob("job", text)}}
	if t.withPeers {
		contenders = append(contenders, peer)
	}
	var first string
	for i, c := range contenders {
		contenders[i].run = c.run.agreeing(checksum, &first)
	}
	costs, err := t.race(ctx, 2, contenders...)
	if err == nil && t.withPeers {
		t.record("processor time / "+peer.name+"'s", ratio(costs[0].processor(), costs[1].processor()), atMost(most))
	}
	return err
}
