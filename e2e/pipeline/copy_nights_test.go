package pipeline_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/e2e/shoptables"
)

var nightsInClickHouse = flag.Bool("nights-clickhouse", false, "have TestThirtyNightsOfAWarehouse load ClickHouse")

// business is the model of a dimension's history and of a fact, and plays the days of their source.
type business struct {
	random *rand.Rand
	// tiers has the customers of today, and since the day from which each has had that tier.
	tiers, since map[int]int
	closed       []string
	// sales has the amounts of each day, by customer.
	sales map[int]map[int]int
}

func date(day int) string {
	return time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// play returns the statements of a day. Sales are corrected or withdrawn for three days.
func (b *business) play(day int) (statements string) {
	for _, id := range b.random.Perm(8)[:2] {
		tier := b.random.IntN(4) // With 0 the customer leaves.
		was := b.tiers[id]
		statements += fmt.Sprintf("DELETE FROM customers WHERE id = %d; INSERT INTO customers SELECT %[1]d, %d, %d WHERE %[2]d > 0;", id, tier, day)
		if tier == was {
			continue
		}
		if was > 0 {
			b.closed = append(b.closed, fmt.Sprintf("customer/%d/%d/%s/%s", id, was, date(b.since[id]), date(day)))
		}
		b.tiers[id] = tier
		b.since[id] = day
	}
	b.sales[day] = map[int]int{}
	for _, on := range []int{day, day, max(day-1, 1), max(day-2, 1)} {
		id := b.random.IntN(3)
		statements += fmt.Sprintf("DELETE FROM sales WHERE day = '%s' AND customer = %d;", date(on), id)
		delete(b.sales[on], id)
		if on == day || b.random.IntN(2) == 0 {
			b.sales[on][id] = b.random.IntN(100)
			statements += fmt.Sprintf("INSERT INTO sales VALUES ('%s', %d, %d);", date(on), id, b.sales[on][id])
		}
	}
	return statements
}

func (b *business) lines() []string {
	lines := slices.Clone(b.closed)
	for id, tier := range b.tiers {
		if tier > 0 {
			lines = append(lines, fmt.Sprintf("customer/%d/%d/%s/", id, tier, date(b.since[id])))
		}
	}
	for _, day := range slices.Sorted(maps.Keys(b.sales)) {
		for id, amount := range b.sales[day] {
			lines = append(lines, fmt.Sprintf("sale/%s/%d/%d", date(day), id, amount))
		}
	}
	return lines
}

const warehouseJob = `name: warehouse
steps:
  - name: mirror
    copy: {from: shop, tables: ["table_*"], to: warehouse, cursor: updated_at, deletes: true}
  - name: customers
    read: {connection: shop, table: customers, incremental: {cursor: changed, deletes: true}}
  - name: tiers
    sql: SELECT id, tier FROM customers
  - name: sales
    read: {connection: shop, table: sales}
  - name: recent
    sql: SELECT * FROM sales WHERE day >= date_sub(:run_date, 2)
  - name: dimension
    write: {from: tiers, connection: warehouse, table: dimension, mode: scd2, key: [id]}
  - name: fact
    write: {from: recent, connection: warehouse, table: fact, mode: replace_where, where: "day >= date_sub(:run_date, 2)"}
`

var businessQueries = []string{
	"SELECT concat('customer/', id, '/', tier, '/', CAST(CAST(valid_from AS DATE) AS VARCHAR), '/', " +
		"CASE WHEN valid_to IS NULL THEN '' ELSE CAST(CAST(coalesce(valid_to, valid_from) AS DATE) AS VARCHAR) END) FROM dimension",
	"SELECT concat('sale/', day, '/', customer, '/', amount) FROM fact",
}

// killAfter runs a command, and reports whether it was still going when it was killed.
func (u user) killAfter(wait time.Duration, args ...string) bool {
	var output strings.Builder
	command := u.command(args...)
	command.Stdout = &output
	command.Stderr = &output
	must(0, command.Start())
	defer time.AfterFunc(wait, func() { _ = command.Process.Kill() }).Stop()
	err := command.Wait()
	if err != nil && command.ProcessState.Exited() {
		u.Fatalf("%v\n%s", err, &output)
	}
	return err != nil
}

func TestThirtyNightsOfAWarehouse(t *testing.T) {
	t.Parallel()
	postgres := must(servers.StartPostgreSQL())
	t.Cleanup(postgres.Stop)
	const rows = 10
	statements := "CREATE TABLE customers (id int PRIMARY KEY, tier int, changed int); CREATE TABLE sales (day date, customer int, amount int);" +
		"INSERT INTO customers VALUES (9, 1, 0);"
	tables := shoptables.Count - 1
	for number := range tables {
		statements += shoptables.Create(number, rows)
	}
	m := newMirror(t, postgres, *nightsInClickHouse, statements)
	m.write("job.yaml", warehouseJob)
	random := rand.New(rand.NewPCG(*nightsSeed, 1))
	b := business{random: random, tiers: map[int]int{9: 1}, since: map[int]int{9: 1}, sales: map[int]map[int]int{}}
	events := map[int]func(){
		3:  func() { m.change(shoptables.Create(tables, rows)); tables++ },
		9:  func() { m.do("sql", "--connection", "warehouse", "DROP TABLE "+shoptables.Name(4)) },
		13: func() { must(0, os.RemoveAll(filepath.Join(m.dir, ".millrace", "nats"))) },
		17: func() { m.change("UPDATE table_05 SET amount = 1 / 3.0 WHERE id % 2 = 0") },
		21: func() { m.do("sql", "--connection", "warehouse", "TRUNCATE TABLE "+shoptables.Name(8)) },
		25: func() { m.do("run", "job.yaml", "--full-refresh", "--table", shoptables.Name(2)) },
	}
	kills := 0
	var lasted time.Duration
	for night := 1; night <= 30; night++ {
		if event := events[night]; event != nil {
			event()
		}
		number := night % tables
		m.change(b.play(night) + shoptables.Insert(number, 10*night+1, 10*night+3, night) +
			shoptables.Update(number, fmt.Sprint("id % 4 = ", random.IntN(4)), night) +
			fmt.Sprintf("DELETE FROM %s WHERE id IN (%d, %d)", shoptables.Name(random.IntN(tables)), 1+random.IntN(rows/2), 10*random.IntN(night)+12))
		run := []string{"run", "job.yaml", "--run-date", date(night)}
		// On every third night the command is killed, somewhere within the time that it took the night before.
		started := time.Now()
		switch {
		case night%3 != 0:
			m.do(run...)
			lasted = time.Since(started)
		case m.killAfter(time.Duration(random.Int64N(int64(lasted))), run...):
			kills++
			last := decoded[[]struct{ ID, RunDate, Status string }](strings.ReplaceAll(m.do("runs", "ls", "--json"), "run_date", "RunDate"))[0]
			if night%2 == 0 && last.RunDate == date(night) && last.Status != "succeeded" {
				run = []string{"runs", "retry", last.ID}
			}
			m.do(run...)
		}
		queries, want := m.digests(tables)
		m.compare(fmt.Sprintf("night %d of seed %d", night, *nightsSeed), append(queries, businessQueries...), append(want, b.lines()...))
	}
	t.Logf("%d kills", kills)
	if kills == 0 {
		t.Error("no command was killed")
	}
}
