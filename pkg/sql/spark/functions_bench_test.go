package spark_test

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// BenchmarkFunctions gives the cost of a row on one thread, for functions in SQL and functions in Go.
func BenchmarkFunctions(b *testing.B) {
	const rows = 200_000
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	session, err := duck.Open(b.Context(), duck.Config{Scratch: b.TempDir(), Threads: 1})
	check(err)
	defer func() { check(session.Close()) }()
	_, err = session.ExecContext(b.Context(), fmt.Sprintf(`CREATE TABLE t AS SELECT 'Ada Lovelace ' || i AS s, i / 7 AS d,
		'{"user":{"id":' || i || ',"name":"Ada"},"amount":12.50,"tags":["a","b"]}' AS js FROM range(%d) r(i)`, rows))
	check(err)
	schema, err := contracts.ParseSchema("s string, d double, js string")
	check(err)
	for _, call := range []string{
		"s", "upper(s)", "initcap(s)", "round(d, 2)", "regexp_replace(s, '[0-9]+$', '')", "regexp_extract(s, '(?<= )[0-9]+', 0)",
		"hash(s)", "get_json_object(js, '$.user.id')", "from_json(js, 'amount DOUBLE, tags ARRAY<STRING>')", "to_json(struct(s, d))",
	} {
		query, err := spark.Translate("SELECT "+call+" FROM t",
			spark.Options{Tables: map[string]contracts.Schema{"t": schema}, Timezone: "UTC", ANSI: true})
		check(err)
		check(query.Install(session.Conn))
		b.Run(call, func(b *testing.B) {
			for b.Loop() {
				if _, err := session.ExecContext(b.Context(), "SELECT max(hash(x)) FROM ("+query.SQL+") q(x)"); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
