package databases_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// onPostgres runs cases on one database, which is emptied for each.
func onPostgres(t *testing.T, cases map[string]func(*testing.T, fixture, connectortest.Target)) {
	on(t, []string{postgreSQL}, func(t *testing.T, f fixture) {
		newTarget := f.targets(t)
		for name, test := range cases {
			t.Run(name, func(t *testing.T) { test(t, f, newTarget(t)) })
		}
	})
}

func TestValuesInPostgreSQL(t *testing.T) {
	onPostgres(t, map[string]func(*testing.T, fixture, connectortest.Target){
		"arrive or are named":   valuesArriveOrAreNamed,
		"come back as they are": everyTypeRoundTrips,
		"keep their source's":   declarationsAreKept,
		"names":                 namesInPostgres,
		"in another encoding":   anotherEncoding,
	})
}

func valuesArriveOrAreNamed(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "CREATE DOMAIN cents AS numeric(5,2) NOT NULL; CREATE DOMAIN code AS varchar(2)")
	for _, c := range []struct{ column, source, good, stored, bad, reason string }{
		{"smallint", "bigint", "-32768", "-32768", "32768", "32767"},
		{"integer", "decimal(38,2)", "7", "7", "7.5", "0 decimals"},
		{"numeric(3,-2)", "int", "1200", "1200", "1250", "multiples of 100"},
		{"numeric(2,4)", "decimal(5,4)", "0.0099", "0.0099", "0.01", "0.0099"},
		{"numeric(30,2)", "decimal(38,2)", "'-9999999999999999999999999999.99'", "-9999999999999999999999999999.99", "'1e28'", "wider"},
		{"numeric(9,2)", "double", "0.1", "0.10", "'nan'", "2 decimals"},
		{"numeric", "string", "'123456789012345678901234567890123456789012.50'", "123456789012345678901234567890123456789012.50", "'1,5'", "plain"},
		{"numeric", "double", "1e-30", "0.000000000000000000000000000001", "", ""},
		{"numeric", "decimal(38,18)", "100", "100", "", ""},
		{"numeric[]", "array<decimal(38,18)>", "[100, 0, 0.105, -2.5]", "{100,0,0.105,-2.5}", "", ""},
		{"cents", "decimal(9,3)", "1.5", "1.50", "1.505", "2 decimals"},
		{"cents", "int", "1", "1.00", "NULL", "takes no NULL"},
		{"money", "decimal(9,3)", "1234.5", "$1,234.50", "0.001", "2 decimals"},
		{"real", "double", "'-inf'", "-Infinity", "0.1234567891", "7 digits"},
		{"varchar(3)", "string", "'äöü'", "äöü", "'abc '", "3 characters"},
		{"char(3)", "string", "'a'", "a  ", "'abc '", "3 characters"},
		{"code[]", "array<string>", `['"\', NULL, '']`, `{"\"\\",NULL,""}`, "['ab ']", "2 characters"},
		{"name", "string", "'a'", "a", "repeat('é', 32)", "63 bytes"},
		{"text", "string", `'\.'`, `\.`, "'a' || chr(0)", "NUL"},
		{"uuid", "string", "'00000000-0000-0000-0000-0000000000ab'", "00000000-0000-0000-0000-0000000000ab", "'ab'", "standard spelling"},
		{"date", "date", "'4714-11-24 (BC)'", "4714-11-24 BC", "'4714-11-23 (BC)'", "4713 BC"},
		{"date[]", "array<date>", "['0044-03-15 (BC)', '5874897-12-31']", `{"0044-03-15 BC",5874897-12-31}`, "['5874898-01-01']", "5874897"},
		{"timestamp(3)", "timestamp_ntz", "'1969-12-31 23:59:59.999'", "1969-12-31 23:59:59.999", "'1969-12-31 23:59:59.9995'", "3 decimals"},
		{"timestamp", "timestamp", "'2024-01-01 00:00:00+00'", "2024-01-01 01:00:00", "'5000-01-01 (BC) 00:00:00+00'", "4713 BC"},
		{"timestamptz", "timestamp_ntz", "'2024-01-01 01:00:00'", "2024-01-01 00:00:00+00", "'2024-03-31 02:30:00'", "skip"},
		{"time(0)", "string", "'9:30'", "09:30:00", "'09:30:00.5'", "standard spelling"},
		{"interval", "string", "'1 hour 0.5 seconds'", "01:00:00.5", "'0.0000005 seconds'", "6 decimals"},
		{"interval day", "string", "'1 year -3 days'", "1 year -3 days", "'1 day 02:00:00'", "standard spelling"},
		{"inet", "string", "'10.0.0.0/8'", "10.0.0.0/8", "'10.0.0.300'", "10.0.0.300"},
		{"json", "string", `'{"a": 1,"a":2}'`, `{"a": 1,"a":2}`, "'{a}'", "json"},
		{"jsonb", "string", `'[{"a":1},{"a":1e30}]'`, `[{"a": 1}, {"a": 1` + strings.Repeat("0", 30) + `}]`, `'[{"b":{"a":1,"a":2}}]'`, "repeated key"},
		{"jsonb", "struct<n:decimal(38,20)>", "{n: '123456789012345678.00000000000000000001'}", `{"n": 123456789012345678.00000000000000000001}`, "", ""},
		{"jsonb", "map<int,double>", "MAP {1: 0.1}", `{"1": 0.1}`, "MAP {1: 'nan'}", "NaN"},
	} {
		f.run(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (c "+c.column+")")
		load := func(value string) error {
			l := connectortest.NewLoad(t, tg, contracts.Overwrite, "c "+c.source, "SELECT "+value)
			l.Timezone = "Europe/Berlin"
			_, err := l.Try()
			return err
		}
		connectortest.Must(t, load(c.good))
		if c.bad != "" {
			err := load(c.bad)
			wantError(t, err, "column ", c.reason)
			if retryable.Is(err) {
				t.Errorf("would be tried again: %v", err)
			}
		}
		if got := tg.Ask(t, "SELECT concat(c) FROM t"); got != c.stored {
			t.Errorf("%s into %s: got %q, want %q", c.good, c.column, got, c.stored)
		}
	}
}

// copyOf is a load of all that a read gives of the table s.
func copyOf(t *testing.T, f fixture, tg connectortest.Target, mode contracts.WriteMode) *connectortest.Load {
	reading := request(t, contracts.Read{Table: "s"})
	described := must(f.Describe(t.Context(), reading))
	read := f.read(t, reading)
	path := must(reading.Objects.Fetch(t.Context(), read.Chunks[0].Object, reading.Scratch))
	l := connectortest.NewLoad(t, tg, mode, read.Schema.DDL(), "FROM '"+path+"'")
	l.Declared = described.Deferred.Declared
	return l
}

func everyTypeRoundTrips(t *testing.T, f fixture, tg connectortest.Target) {
	const binary = `1 AS id, gen_random_uuid() AS u, 'ok'::mood AS m, '{"a": [1.50]}'::jsonb AS jb, '{ "a":1}'::json AS j, '\x00ff'::bytea AS b,
		1.25::numeric AS n, 'x'::char(3) AS c, 'NaN'::real AS r, 5::positive AS p, '-0'::float8 AS z`
	const others = `, '{ok,NULL}'::mood[] AS ms, ARRAY['{"a": "\""}'::jsonb] AS js, ARRAY['\x5c'::bytea, ''] AS bs, '{}'::int[] AS none,
		ARRAY[now(), '0001-01-01 BC'] AS times, '{NULL,"NULL"," "}'::text[] AS texts, '::1'::inet AS i, '1 mon -2 days +03:00:00.25'::interval AS iv,
		'24:00'::time AS tm, '10:00+05:30'::timetz AS tz, 9.99::money AS cash, B'101' AS bits, '[1,5)'::int4range AS span, point(0.1, 2) AS pt,
		'a:1'::tsvector AS words, 4000000000::oid AS o, ''::"char" AS ch, '{1}'::positive[] AS ps`
	f.run(t, "CREATE TYPE mood AS ENUM ('ok', 'sad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0)")
	for _, columns := range []string{binary, binary + others} {
		f.run(t, "DROP TABLE IF EXISTS s, t; CREATE TABLE s AS SELECT "+columns+"; INSERT INTO s (id) VALUES (2); CREATE TABLE t (LIKE s)")
		want := tg.Ask(t, "SELECT s::text FROM s ORDER BY id")
		copyOf(t, f, tg, contracts.Append).Run()
		tg.Expect(t, "SELECT t::text FROM t ORDER BY id", want)
		upsert := copyOf(t, f, tg, contracts.Upsert)
		upsert.Write.Key = []string{"id", "u", "m", "j", "p"}
		upsert.Write.LatestBy = []string{"m", "n"}
		connectortest.ExpectOutcome(t, upsert.Run(), contracts.WriteOutcome{Added: 2, Removed: 2})
		tg.Expect(t, "SELECT t::text FROM t ORDER BY id", want)
		replace := copyOf(t, f, tg, contracts.ReplaceWhere)
		replace.Write.Where = "c = 'x  ' AND n > 1.2 AND m = 'ok' AND j LIKE '{ %' OR u IS NULL"
		connectortest.ExpectOutcome(t, replace.Run(), contracts.WriteOutcome{Added: 2, Removed: 2})
	}
}

func declarationsAreKept(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "CREATE TABLE s (id int PRIMARY KEY, u uuid NOT NULL, note text); INSERT INTO s VALUES (1, gen_random_uuid())")
	first := copyOf(t, f, tg, contracts.Upsert)
	first.Write.Key = []string{"id"}
	first.Run()
	const columns = "SELECT string_agg(concat_ws(' ', column_name, data_type, is_nullable), ', ' ORDER BY ordinal_position) " +
		"FROM information_schema.columns WHERE table_name = 't'"
	tg.Expect(t, columns, "id integer NO, u uuid NO, note text YES")
	tg.Expect(t, "SELECT indexname FROM pg_indexes WHERE tablename = 't'", "t_pkey")
	tg.Expect(t, "SELECT conname FROM pg_constraint WHERE conrelid = 't'::regclass AND conname LIKE '%millrace%'", "")

	// What the source declared gives way to a value, and what the user declares does not.
	f.run(t, "UPDATE t SET note = ''; ALTER TABLE t ALTER note SET NOT NULL")
	_, err := connectortest.Upsert(t, tg, "id", "id int, u string, note string", "SELECT 2, NULL, NULL").Try()
	wantError(t, err, `"note"`, "NULL")
	outcome := connectortest.Upsert(t, tg, "id", "id int, u string, note string", "SELECT 2, NULL, ''", "SELECT 3, 'x', ''").Run()
	connectortest.ExpectNotes(t, outcome, `"u" from uuid to text, so that it takes NULL`)
	tg.Expect(t, columns, "id integer NO, u text YES, note text NO")
}

func namesInPostgres(t *testing.T, f fixture, tg connectortest.Target) {
	into := func(tg connectortest.Target, table, ddl string) error {
		l := connectortest.NewLoad(t, tg, contracts.Append, ddl, "SELECT 1")
		l.Write.Table = table
		_, err := l.Try()
		return err
	}
	longest := strings.Repeat("é", 31) + "X"
	for range 2 {
		connectortest.Must(t, into(tg, `"New.Schema".`+longest, "`"+longest+"` int"))
	}
	tg.Expect(t, `SELECT sum("`+longest+`") FROM "New.Schema"."`+longest+`"`, "2")
	wantError(t, into(tg, longest+"x", "n int"), "table", "64 bytes")
	wantError(t, into(tg, "t", "`"+longest+"x` int"), "column", "64 bytes")
	wantError(t, into(tg, "_millrace_state", "n int"), "Millrace's own")
	f.run(t, "CREATE TABLE t (n int); CREATE VIEW v AS TABLE t")
	wantError(t, into(tg, "v", "n int"), "v is a view")

	// A name without a schema finds its table along the search_path, and a new table goes into the first schema.
	tg.Sink = f.at(func(location *url.URL) { location.RawQuery = `search_path="New.Schema",public` }).sink()
	connectortest.Must(t, into(tg, "t", "n int"))
	connectortest.Must(t, into(tg, "fresh", "n int"))
	tg.Expect(t, `SELECT count(*) FROM public.t, "New.Schema".fresh`, "1")
}

func anotherEncoding(t *testing.T, f fixture, tg connectortest.Target) {
	name := f.server.Name() + "latin"
	f.run(t, "CREATE DATABASE "+name+" ENCODING 'LATIN1' TEMPLATE template0")
	defer f.run(t, "DROP DATABASE "+name+" WITH (FORCE)")
	latin := f.at(func(location *url.URL) { location.Path = "/" + name })
	tg.Sink = latin.sink()
	connectortest.NewLoad(t, tg, contracts.Append, "`größe` string", "SELECT 'Zoë'").Run()
	_, err := connectortest.NewLoad(t, tg, contracts.Overwrite, "`größe` string", "SELECT '5 €'").Try()
	wantError(t, err, "LATIN1", "column größe", "UTF8")
	latin.read(t, request(t, contracts.Read{Table: "t"})).want(t, "Zoë")
}
