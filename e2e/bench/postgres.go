package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// copyGoal is the most that loading PostgreSQL may take, against psql.
const copyGoal = 1.5

// postgresLoad is a CSV file on its way into PostgreSQL. The peer is psql's \copy, in one transaction.
type postgresLoad struct {
	mode string
	// existing makes the table that is there before the load, and before is what psql does ahead of its \copy.
	existing, before string
}

var (
	indexedOrders = fmt.Sprintf(createOrders, "TIMESTAMP")
	plainOrders   = strings.Replace(indexedOrders, "PRIMARY KEY", "NOT NULL", 1)

	intoNewTable     = postgresLoad{mode: "overwrite", before: plainOrders}
	intoPlainTable   = postgresLoad{mode: "append", existing: plainOrders}
	intoIndexedTable = postgresLoad{mode: "append", existing: indexedOrders}
	// The peer's TRUNCATE keeps readers out until the load ends, which Millrace does not.
	overFullTable = postgresLoad{
		mode:     "overwrite",
		existing: plainOrders + "; INSERT INTO orders TABLE original",
		before:   "TRUNCATE orders",
	}
)

const (
	copyOrders = `\copy orders FROM 'orders.csv' (FORMAT csv, HEADER)`
	// Millrace chooses its own types for a new table.
	ordersChecksum = `SELECT concat(count(*), ' ', sum(hashtextextended(ROW(order_id, customer_id, reference, status,
		country, product, quantity, price, ordered_on, updated_at::timestamp, note)::text, 0))) FROM orders`
)

func (l postgresLoad) run(ctx context.Context, t *trial) error {
	if err := t.link(ctx, ordersCSV); err != nil {
		return err
	}
	database, err := t.newOrdersTable(ctx, servers.StartPostgreSQL, "TIMESTAMP")
	if err != nil {
		return err
	}
	psql, err := servers.PSQL()
	if err != nil {
		return err
	}
	inPSQL := func(commands ...string) runFunc {
		words := []string{psql, "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", database.URL.String()}
		for _, command := range commands {
			words = append(words, "--command="+command)
		}
		return func(ctx context.Context) (cost, error) { return t.measure(ctx, nil, words...) }
	}
	if strings.Contains(l.existing, "original") {
		if _, err := inPSQL(copyOrders, "ALTER TABLE orders RENAME TO original")(ctx); err != nil {
			return err
		}
	}
	// Otherwise the server would vacuum one run's table in another run's time.
	for _, statement := range []string{"ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()"} {
		if err := database.Exec(ctx, statement); err != nil {
			return err
		}
	}
	t.restore = func(ctx context.Context) error {
		return errors.Join(database.Exec(ctx, "DROP TABLE IF EXISTS orders, _millrace_state; "+l.existing),
			database.Exec(ctx, "VACUUM"), database.Exec(ctx, "CHECKPOINT"))
	}
	write := "{name: load, write: {from: orders, connection: source, table: orders, mode: " + l.mode + "}}"
	checksum := func(ctx context.Context) (string, error) { return database.Value(ctx, ordersChecksum) }
	peer := contender{name: "psql", run: inPSQL(l.before, copyOrders)}
	return t.compare(ctx, job(fileStep("orders", ordersCSV.name), write), peer, checksum, copyGoal)
}
