package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// source is the same rows as each side names them.
type source struct {
	keys     string            // of Millrace's read step
	function string            // ClickHouse's table function
	server   *servers.Database // that has the table, if one does
}

// sourceFunc offers a load's data, which is already in the workload's folder.
type sourceFunc func(context.Context, *trial, load) (source, error)

// quoted is a string in ClickHouse's SQL.
func quoted(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}

func fileFunction(path, format string, columns []column) string {
	return fmt.Sprintf("file(%s, %s, %s)", quoted(path), format, quoted(structure(columns)))
}

// files offers the data where it lies. The glob follows the name of a dataset that is a folder.
func files(glob, format string) sourceFunc {
	return func(_ context.Context, t *trial, l load) (source, error) {
		name := l.data.name + glob
		return source{keys: fmt.Sprintf("file: %q", name), function: fileFunction(t.path(name), format, l.columns)}, nil
	}
}

// servePages offers the data as an API whose pages link to the next. ClickHouse cannot follow links, and is told how
// many pages there are. The API stands for someone else's server, so its time counts for neither side.
func servePages(_ context.Context, t *trial, l load) (source, error) {
	dir := t.path(l.data.name)
	pages, err := os.ReadDir(dir)
	if err != nil {
		return source{}, err
	}
	content := http.FileServer(http.Dir(dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, err := strconv.Atoi(strings.TrimSuffix(r.URL.Path[1:], ".json"))
		if err == nil && page < len(pages) {
			w.Header().Set("Link", fmt.Sprintf(`</%d.json>; rel="next"`, page+1))
		}
		content.ServeHTTP(w, r)
	}))
	t.started.stops = append(t.started.stops, server.Close)
	return source{
		keys: fmt.Sprintf(`http: {url: "%s/1.json", paginate: {type: link_header}}`, server.URL),
		function: fmt.Sprintf("url('%s/{1..%d}.json', JSONEachRow, %s)", server.URL, len(pages),
			quoted(structure(l.columns))),
	}, nil
}

// createOrders takes the type of a time without a zone.
const createOrders = `CREATE TABLE orders (order_id BIGINT PRIMARY KEY, customer_id BIGINT NOT NULL,
	reference VARCHAR(20) NOT NULL, status VARCHAR(10) NOT NULL, country VARCHAR(20) NOT NULL,
	product VARCHAR(30) NOT NULL, quantity INTEGER NOT NULL, price DECIMAL(9, 2), ordered_on DATE NOT NULL,
	updated_at %s NOT NULL, note VARCHAR(100))`

// The export makes MariaDB write the new pages now, and not during a run.
const loadMariaDB = `LOAD DATA LOCAL INFILE 'Reader::orders' INTO TABLE orders CHARACTER SET utf8mb4
	FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY '' IGNORE 1 LINES
	(order_id, customer_id, reference, status, country, product, quantity, @price, ordered_on, updated_at, @note)
	SET price = NULLIF(@price, ''), note = NULLIF(@note, '');
	ANALYZE TABLE orders; FLUSH TABLES orders FOR EXPORT; UNLOCK TABLES`

func fillMariaDB(ctx context.Context, t *trial, l load) (source, error) {
	database, err := t.newOrdersTable(ctx, servers.StartMariaDB, "DATETIME")
	if err != nil {
		return source{}, err
	}
	file, err := os.Open(t.path(l.data.name))
	if err != nil {
		return source{}, err
	}
	defer file.Close()
	mysql.RegisterReaderHandler("orders", func() io.Reader { return file })
	return ordersTable("mysql", database), database.Exec(ctx, loadMariaDB)
}

func fillPostgreSQL(ctx context.Context, t *trial, l load) (source, error) {
	database, err := t.newOrdersTable(ctx, servers.StartPostgreSQL, "TIMESTAMP")
	if err != nil {
		return source{}, err
	}
	file, err := os.Open(t.path(l.data.name))
	if err != nil {
		return source{}, err
	}
	defer file.Close()
	session, err := pgconn.Connect(ctx, database.URL.String())
	if err != nil {
		return source{}, err
	}
	defer session.Close(ctx)
	if _, err := session.CopyFrom(ctx, file, "COPY orders FROM STDIN (FORMAT csv, HEADER)"); err != nil {
		return source{}, err
	}
	// Otherwise the server would vacuum the new table during a run.
	return ordersTable("postgresql", database), database.Exec(ctx, "VACUUM (FREEZE, ANALYZE) orders")
}

// newOrdersTable starts a server with an empty table of orders, in the connection "source".
func (t *trial) newOrdersTable(
	ctx context.Context, start func() (*servers.Database, error), timeType string,
) (*servers.Database, error) {
	server, err := t.startDatabase(start)
	if err != nil {
		return nil, err
	}
	database, err := server.NewDatabase(ctx)
	if err != nil {
		return nil, err
	}
	t.connect("source", database.URL)
	return database, database.Exec(ctx, fmt.Sprintf(createOrders, timeType))
}

func ordersTable(function string, database *servers.Database) source {
	password, _ := database.URL.User.Password()
	return source{
		keys:   "connection: source, table: orders",
		server: database,
		function: fmt.Sprintf("%s(%s, %s, 'orders', %s, %s)", function, quoted(database.URL.Host),
			quoted(database.Name()), quoted(database.URL.User.Username()), quoted(password)),
	}
}
