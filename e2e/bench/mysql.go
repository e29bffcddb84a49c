package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// mySQLLoad is a CSV file on its way into MySQL. The peer is the client's own LOAD DATA LOCAL.
type mySQLLoad struct {
	// existing makes the table that is there before the load, and before is what the client does ahead of its own.
	existing, before string
}

var (
	intoIndexedMySQLTable = mySQLLoad{existing: fmt.Sprintf(createOrders, "DATETIME")}
	intoNewMySQLTable     = mySQLLoad{before: strings.Replace(intoIndexedMySQLTable.existing, "PRIMARY KEY", "", 1) + ";"}
)

// Millrace chooses its own types for a new table.
const mySQLOrdersChecksum = `SELECT CONCAT(COUNT(*), ' ', SUM(CRC32(CONCAT_WS('|', order_id, customer_id, reference,
	status, country, product, quantity, price, ordered_on, CAST(updated_at AS DATETIME), note)))) FROM orders`

func (l mySQLLoad) run(ctx context.Context, t *trial) error {
	if err := t.link(ctx, ordersCSV); err != nil {
		return err
	}
	database, err := t.newOrdersTable(ctx, servers.StartMySQL, "DATETIME")
	if err != nil {
		return err
	}
	client, err := servers.MySQLClient()
	if err != nil {
		return err
	}
	loadOrders, _, _ := strings.Cut(strings.Replace(loadMariaDB, "Reader::orders", ordersCSV.name, 1), ";")
	address := database.URL
	password, _ := address.User.Password()
	peer := contender{name: "mysql", run: func(ctx context.Context) (cost, error) {
		return t.measure(ctx, []string{"MYSQL_PWD=" + password}, client, "--no-defaults", "--local-infile",
			"--host="+address.Hostname(), "--port="+address.Port(), "--user="+address.User.Username(),
			"--execute="+l.before+loadOrders, database.Name())
	}}
	t.restore = func(ctx context.Context) error {
		return database.Exec(ctx, "DROP TABLE IF EXISTS orders, _millrace_state; "+l.existing)
	}
	const write = "{name: load, write: {from: orders, connection: source, table: orders, mode: append}}"
	checksum := func(ctx context.Context) (string, error) { return database.Value(ctx, mySQLOrdersChecksum) }
	return t.compare(ctx, job(fileStep("orders", ordersCSV.name), write), peer, checksum, copyGoal)
}
