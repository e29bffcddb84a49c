package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	deletesAmong = 10 * million
	deletedRows  = 100
	deletesGoal  = 0.2
)

// findingDeletes compares a job's full load of a database's table with the night after some scattered rows have left.
// Finding them is all that Millrace and the source do in that night. ClickHouse then copies its table.
func findingDeletes(fill sourceFunc) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		orders := load{data: ordersAsCSV("many-orders.csv", deletesAmong)}
		if err := t.link(ctx, orders.data); err != nil {
			return err
		}
		if err := t.useClickHouse(ctx); err != nil {
			return err
		}
		from, err := fill(ctx, t, orders)
		if err != nil {
			return err
		}
		plain := job(readStep("orders", from.keys), clickHouse.writeStep("orders", result, "mode: overwrite"))
		mirror := t.runJob("mirror", job(readStep("orders", from.keys+", incremental: {cursor: updated_at, deletes: true}"),
			clickHouse.writeStep("orders", result, "mode: upsert, key: order_id")))
		rows := t.scaled(deletesAmong)
		round := 0
		var finding []time.Duration
		afterDeletes := func(ctx context.Context) (cost, error) {
			round++
			ids := make([]string, deletedRows)
			for i := range ids {
				ids[i] = strconv.Itoa(million + i*(rows/deletedRows) + round)
			}
			if err := from.server.Exec(ctx, "DELETE FROM orders WHERE order_id IN ("+strings.Join(ids, ", ")+")"); err != nil {
				return cost{}, err
			}
			want, err := from.server.Value(ctx, "SELECT concat(count(*), ' ', sum(order_id)) FROM orders")
			if err != nil {
				return cost{}, err
			}
			before := sourceTime(from)
			spent, err := mirror.giving(t.answerOf("SELECT concat(count(), ' ', sum(order_id)) FROM "+result), want)(ctx)
			finding = append(finding, spent.client+sourceTime(from)-before)
			return spent, err
		}
		costs, err := t.race(ctx, 2,
			contender{name: "an overwrite, which keeps no ledger", run: t.runJob("plain", plain)},
			contender{name: fmt.Sprintf("the full load of %d rows", rows), run: mirror},
			contender{name: "a quiet night", run: mirror, continues: true},
			contender{name: fmt.Sprintf("a night that removes %d keys", deletedRows), run: afterDeletes, continues: true})
		if err != nil {
			return err
		}
		full := costs[1].processor()
		t.record("processor time of finding / the full load's", ratio(slices.Min(finding), full), atMost(deletesGoal))
		return nil
	}
}

// sourceTime is the processor time that the source's server has used, or 0 if that is not a process of ours.
func sourceTime(from source) time.Duration {
	if from.server.Process == nil {
		return 0
	}
	return usageOf(from.server.PID).processor
}
