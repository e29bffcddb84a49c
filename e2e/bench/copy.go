package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/e2e/shoptables"
)

const (
	shopRows       = 10_000 // in each table
	quietNightGoal = 2      // seconds
)

func copyJob(tables string) string {
	return job(fmt.Sprintf("{name: mirror, copy: {from: shop, tables: [%q], to: warehouse, cursor: updated_at, "+
		"deletes: true}}", tables))
}

// fillShop makes the connection "shop" a PostgreSQL database with that many tables.
func (t *trial) fillShop(ctx context.Context, tables, rows int) error {
	server, err := t.startDatabase(servers.StartPostgreSQL)
	if err != nil {
		return err
	}
	var statements strings.Builder
	statements.WriteString(shoptables.Types)
	for number := range tables {
		statements.WriteString(shoptables.Create(number, rows))
	}
	t.connect("shop", server.URL)
	if err := server.Exec(ctx, statements.String()); err != nil {
		return err
	}
	return server.Exec(ctx, "VACUUM ANALYZE")
}

// quietNight copies the shop, and again when nothing has changed.
func quietNight(into target) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		rows := t.scaled(shopRows)
		if err := t.fillShop(ctx, shoptables.Count, rows); err != nil {
			return err
		}
		if err := t.prepare(ctx, into); err != nil {
			return err
		}
		counted := t.rowCount(into, shoptables.Name(shoptables.Count-1))
		run := t.runJob("copy", copyJob("*")).giving(counted, strconv.Itoa(rows))
		costs, err := t.race(ctx, 3,
			contender{name: fmt.Sprintf("the first night: %d tables of %d rows", shoptables.Count, rows), run: run},
			contender{name: "a quiet night", run: run, continues: true})
		if err != nil {
			return err
		}
		t.record("seconds of a quiet night", costs[1].elapsed.Seconds(), atMost(quietNightGoal))
		return nil
	}
}

// moreTables copies 30 and 300 small tables, and again when nothing has changed.
func moreTables(into target) func(context.Context, *trial) error {
	return func(ctx context.Context, t *trial) error {
		const factor, rows = 10, 100
		if err := t.fillShop(ctx, t.scaled(30)*factor, rows); err != nil {
			return err
		}
		if err := t.prepare(ctx, into); err != nil {
			return err
		}
		var contenders []contender
		for _, size := range [][2]string{{"small", "*0"}, {"large", "*"}} {
			run := t.runJob(size[0], copyJob(size[1])).giving(t.rowCount(into, shoptables.Name(0)), strconv.Itoa(rows))
			contenders = append(contenders,
				contender{name: size[0] + ", the first night", run: run},
				contender{name: size[0] + ", a quiet night", run: run, continues: true})
		}
		costs, err := t.race(ctx, 1, contenders...)
		if err != nil {
			return err
		}
		for i, night := range []string{"the first night", "a quiet night"} {
			t.record(fmt.Sprintf("processor time of %s, large / small, for %d times the tables", night, factor),
				ratio(costs[2+i].processor(), costs[i].processor()), atMost(growthGoal*factor))
		}
		return nil
	}
}
