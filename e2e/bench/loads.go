package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// insertSettings let ClickHouse insert on two threads, and parse times by its fastest rule.
const insertSettings = " SETTINGS max_insert_threads = 2, date_time_input_format = 'basic'"

// load is work that ends in ClickHouse, whose peer is ClickHouse reading the source itself with the types given.
type load struct {
	data     dataset
	columns  []column
	source   sourceFunc
	query    string // the peer's, if it needs more than SELECT * from the source
	settings string // the peer's further settings, each after a comma
	existing string // the definition of a table that is there before the load; otherwise each side creates its own
	// parents, if set, gives the step for each of whose rows Millrace reads the source.
	parents func(*trial) string
}

var (
	plainCSV    = load{data: ordersCSV, columns: orderColumns, source: files("", "CSVWithNames")}
	gzipCSV     = load{data: ordersGzip, columns: orderColumns, source: files("", "CSVWithNames")}
	flatJSON    = load{data: ordersJSON, columns: orderColumns, source: files("", "JSONEachRow")}
	nestedJSON  = load{data: ordersNested, columns: nestedOrderColumns, source: files("", "JSONEachRow")}
	parquetFile = load{data: ordersParquet, columns: orderColumns, source: files("", "Parquet")}
	smallFiles  = load{data: ordersInFiles("files", 2000), columns: orderColumns, source: files("/*.csv", "CSVWithNames")}
	manyColumns = loadOfColumns(300)

	pagedAPI        = load{data: ordersPages, columns: orderColumns, source: servePages}
	mariaDBTable    = load{data: ordersCSV, columns: orderColumns, source: fillMariaDB}
	postgreSQLTable = load{data: ordersCSV, columns: orderColumns, source: fillPostgreSQL}

	// ClickHouse has no setting for a decimal comma, so it reads the price as text.
	semicolonCSV = load{
		data:    ordersEuropean,
		columns: orderColumns,
		source: func(ctx context.Context, t *trial, l load) (source, error) {
			found, err := files("", "CSVWithNames")(ctx, t, l)
			found.function = strings.Replace(found.function, "Decimal(9, 2)", "String", 1)
			return found, err
		},
		query:    "SELECT * REPLACE (toDecimal32(replaceOne(price, ',', '.'), 2) AS price)",
		settings: ", format_csv_delimiter = ';'",
	}

	narrowTable = load{
		data:    ordersCSV,
		columns: orderColumns,
		source:  files("", "CSVWithNames"),
		existing: `(order_id UInt32, customer_id UInt32, reference String, status LowCardinality(String),
			country LowCardinality(String), product LowCardinality(String), quantity UInt8, price Nullable(Decimal(9, 2)),
			ordered_on Date, updated_at DateTime, note Nullable(String))
			ENGINE = MergeTree PARTITION BY toYYYYMM(ordered_on) ORDER BY (country, customer_id)`,
	}
)

func loadOfColumns(count int) load {
	data, columns := columnsAsCSV("columns.csv", 100_000, count)
	return load{data: data, columns: columns, source: files("", "CSVWithNames")}
}

func createTable(name string, columns []column) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY ()", name, structure(columns))
}

func (l load) run(ctx context.Context, t *trial) error {
	if err := t.link(ctx, l.data); err != nil {
		return err
	}
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	from, err := l.source(ctx, t, l)
	if err != nil {
		return err
	}
	insert := l.insert(result, from)
	statements := []string{createTable(result, l.columns), insert}
	mode := "mode: overwrite"
	if l.existing != "" {
		t.emptying = append(t.emptying, fmt.Sprintf("CREATE TABLE %s.%s %s", databaseName(t.database), result, l.existing))
		statements = []string{insert}
		mode = "mode: append"
	}
	steps := []string{readStep("orders", from.keys), clickHouse.writeStep("orders", result, mode)}
	if l.parents != nil {
		steps = slices.Insert(steps, 0, l.parents(t))
	}
	text := job(steps...)
	peer := contender{name: "ClickHouse", run: t.inClickHouse(t.database, statements...)}
	return t.compare(ctx, text, peer, t.clickHouseChecksum(l.columns), kindGoal)
}

func (l load) insert(table string, from source) string {
	query := cmp.Or(l.query, "SELECT *")
	return fmt.Sprintf("INSERT INTO %s %s FROM %s%s%s", table, query, from.function, insertSettings, l.settings)
}

// clickHouseToParquet is the way out of ClickHouse. Both sides compress with Snappy.
func clickHouseToParquet(ctx context.Context, t *trial) error {
	if err := t.link(ctx, ordersParquet); err != nil {
		return err
	}
	database, err := t.newClickHouse(ctx, "source")
	if err != nil {
		return err
	}
	from, err := parquetFile.source(ctx, t, parquetFile)
	if err != nil {
		return err
	}
	// One part leaves the server nothing to merge during the runs.
	err = queryAll(ctx, database,
		createTable("orders", orderColumns), parquetFile.insert("orders", from), "OPTIMIZE TABLE orders FINAL")
	if err != nil {
		return err
	}
	export := fmt.Sprintf("INSERT INTO FUNCTION file(%s, Parquet) SELECT * FROM orders "+
		"SETTINGS output_format_parquet_compression_method = 'snappy'", quoted(t.path("out/lake/result/all.parquet")))
	text := job(readStep("orders", "connection: source, table: orders"), lake.overwrite("orders"))
	peer := contender{name: "ClickHouse", run: t.inClickHouse(database, export)}
	return t.compare(ctx, text, peer, t.duckDBChecksum(lake, result), kindGoal)
}
