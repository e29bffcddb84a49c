package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// transform is work from files to files, whose peer is DuckDB with the types given.
type transform struct {
	inputs      []input
	queries     []query // both dialects read them alike
	into        target
	partitionBy string
}

// input is a file that queries know as a table. A Parquet file needs no columns.
type input struct {
	table   string
	data    dataset
	columns []column
}

type query struct{ name, sql string }

var (
	orders   = input{"orders", ordersCSV, orderColumns}
	payments = input{"payments", paymentsCSV, paymentColumns}

	csvToPartitions = transform{inputs: []input{orders}, into: lake, partitionBy: "country"}
	parquetToCSV    = transform{inputs: []input{{table: "orders", data: ordersParquet}}, into: csvLake}
	csvToDuckDB     = transform{inputs: []input{orders}, into: warehouse}

	groupBy = transform{inputs: []input{orders}, into: lake, queries: []query{{"totals", totalsQuery}}}

	latestRow = transform{inputs: []input{orders}, into: lake, queries: []query{{"latest", `
		SELECT ` + listed(orderColumns, "%[1]s") + ` FROM (
			SELECT *, row_number() OVER (PARTITION BY customer_id ORDER BY updated_at DESC, order_id DESC) AS place
			FROM orders) AS ranked
		WHERE place = 1`}}}

	largeJoin = transform{inputs: []input{orders, payments}, into: lake, queries: []query{{"paid", `
		SELECT o.*, p.payment_id, p.method, p.amount, p.paid_at, p.receipt
		FROM orders AS o JOIN payments AS p ON p.order_id = o.order_id`}}}

	chainOfSteps = transform{inputs: []input{orders}, into: lake, queries: []query{
		{"kept", "SELECT * FROM orders WHERE status <> 'returned'"},
		{"priced", "SELECT *, coalesce(price, 0) AS unit_price FROM kept"},
		{"totalled", "SELECT *, unit_price * quantity AS total FROM priced"},
		{"dated", "SELECT *, year(ordered_on) AS order_year FROM totalled"},
		{"labelled", "SELECT *, upper(status) AS label FROM dated"},
		{"banded", "SELECT *, CASE WHEN total > 5000 THEN 'large' ELSE 'small' END AS band FROM labelled"},
		{"bulk", "SELECT * FROM banded WHERE quantity > 1"},
		{"trimmed", "SELECT order_id, customer_id, country, product, total, order_year, label, band FROM bulk"},
	}}
)

const totalsQuery = `SELECT country, status, ordered_on, count(*) AS orders, sum(price * quantity) AS revenue,
	max(updated_at) AS updated_at FROM orders GROUP BY country, status, ordered_on`

func (w transform) run(ctx context.Context, t *trial) error {
	var steps, script []string
	for _, in := range w.inputs {
		if err := t.link(ctx, in.data); err != nil {
			return err
		}
		steps = append(steps, fileStep(in.table, in.data.name))
		script = append(script, createView(in.table, "FROM "+in.reader()))
	}
	last := w.inputs[0].table
	for _, q := range w.queries {
		steps = append(steps, sqlStep(q.name, q.sql))
		script = append(script, createView(q.name, q.sql))
		last = q.name
	}
	keys := []string{"mode: overwrite"}
	if w.partitionBy != "" {
		keys = append(keys, "partition_by: "+w.partitionBy)
	}
	steps = append(steps, w.into.writeStep(last, result, keys...))
	script = append(script, w.peerWrite(last))
	return t.compare(ctx, job(steps...), t.duckDB(script), t.duckDBChecksum(w.into, result), kindGoal)
}

func (in input) reader() string {
	if in.columns == nil {
		return fmt.Sprintf("read_parquet('%s')", in.data.name)
	}
	return fmt.Sprintf(`read_csv('%s', auto_detect = false, header = true, quote = '"', escape = '"', columns = {%s})`,
		in.data.name, listed(in.columns, "%[1]s: '%[3]s'"))
}

func (w transform) peerWrite(from string) string {
	switch {
	case w.into == warehouse:
		return fmt.Sprintf("ATTACH 'out/warehouse.duckdb'; CREATE TABLE warehouse.%s AS FROM %s", result, from)
	case w.into == csvLake:
		return copyToLake("FROM "+from, result, "FORMAT csv, PER_THREAD_OUTPUT")
	case w.partitionBy != "":
		return copyToLake("FROM "+from, result, "FORMAT parquet, PARTITION_BY "+w.partitionBy)
	default:
		return copyToLake("FROM "+from, result, parquetFiles)
	}
}

const parquetFiles = "FORMAT parquet, PER_THREAD_OUTPUT"

func createView(name, query string) string { return "CREATE VIEW " + name + " AS " + query }

func copyToLake(query, table, options string) string {
	return fmt.Sprintf("COPY (%s) TO 'out/lake/%s' (%s)", query, table, options)
}

// duckDB is the peer that runs these statements. Like Millrace, it need not keep the order of rows. It leaves its
// script as peer.sql, and its command as peer.sh.
func (t *trial) duckDB(statements []string) contender {
	script := "SET preserve_insertion_order = false;\n" + strings.Join(statements, ";\n") + ";\n"
	return contender{name: "DuckDB", run: func(ctx context.Context) (cost, error) {
		program, err := servers.DuckDB()
		if err != nil {
			return cost{}, err
		}
		words := []string{program, "peer.sql"}
		if err := errors.Join(t.write("peer.sql", script), t.writeScript("peer", nil, words)); err != nil {
			return cost{}, err
		}
		return t.measure(ctx, nil, words...)
	}}
}
