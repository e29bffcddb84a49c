package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	spreadWorkers = 3
	spreadChunks  = 2000
	spreadGoal    = 1.5 // the busiest worker may take this many times an even share
)

// spreadOfInserts cuts the file into the same number of chunks at any scale.
func spreadOfInserts(ctx context.Context, t *trial) error {
	if err := t.link(ctx, ordersCSV); err != nil {
		return err
	}
	file, err := os.Stat(t.path(ordersCSV.name))
	if err != nil {
		return err
	}
	resources := fmt.Sprintf("resources: {chunk_size: %dKiB}\n", max(1, file.Size()/spreadChunks>>10))
	text := resources + job(fileStep("orders", ordersCSV.name), clickHouse.overwrite("orders"))
	return t.spread(ctx, contracts.WriterRole, text, "SELECT count() FROM "+result)
}

func spreadOfAggregate(ctx context.Context, t *trial) error {
	if err := t.link(ctx, ordersCSV); err != nil {
		return err
	}
	text := job(fileStep("orders", ordersCSV.name), sqlStep("totals", totalsQuery), clickHouse.overwrite("totals"))
	return t.spread(ctx, contracts.TransformRole, text, "SELECT sum(orders) FROM "+result)
}

// spread runs a job on services that have several workers of one role, and records how evenly those shared the
// processor time. The query must find that every order was counted.
func (t *trial) spread(ctx context.Context, role contracts.Role, text, countQuery string) error {
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	roles := slices.Concat(contracts.Roles, slices.Repeat([]contracts.Role{role}, spreadWorkers-1))
	var busiest, total time.Duration
	var run runFunc = func(ctx context.Context) (cost, error) {
		c, err := t.startCluster(ctx, roles)
		defer c.stop()
		if err != nil {
			return cost{}, err
		}
		before := processorTimes(c.services[role])
		spent, err := c.run(ctx, text)
		shares := processorTimes(c.services[role])
		for i := range shares {
			shares[i] -= before[i]
			total += shares[i]
		}
		busiest += slices.Max(shares)
		return spent, err
	}
	_, err := t.race(ctx, 1, contender{
		name: fmt.Sprintf("services with %d of the role %s", spreadWorkers, role),
		run:  run.giving(t.answerOf(countQuery), fmt.Sprint(t.scaled(ordersCSV.rows))),
	})
	if err != nil {
		return err
	}
	t.record(fmt.Sprintf("processor time of the busiest %s / an even share", role), ratio(busiest*spreadWorkers, total),
		atMost(spreadGoal))
	return nil
}

func processorTimes(pids []int) []time.Duration {
	times := make([]time.Duration, len(pids))
	for i, pid := range pids {
		times[i] = usageOf(pid).processor
	}
	return times
}
