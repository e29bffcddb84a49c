package databases_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// setGlobal changes a setting of the server for the length of a test. Sessions that are open keep the old value.
func (f fixture) setGlobal(t *testing.T, name, value string) {
	old := must(f.server.Value(t.Context(), "SELECT @@GLOBAL."+name))
	if strings.Trim(old, "0123456789") != "" {
		old = "'" + old + "'"
	}
	f.run(t, "SET GLOBAL "+name+" = "+value)
	t.Cleanup(func() { connectortest.Must(t, f.server.Exec(context.Background(), "SET GLOBAL "+name+" = "+old)) })
}

// valueCase has a value that must be stored as it is, and one that must be refused for a reason.
type valueCase struct{ column, source, good, stored, bad, reason string }

var mySQLValues = []valueCase{
	{"MEDIUMINT UNSIGNED", "bigint", "16777215", "16777215", "-1", "0 to 16777215"},
	{"BIGINT UNSIGNED", "decimal(38,2)", "'18446744073709551615'", "18446744073709551615", "7.5", "0 decimals"},
	{"INT AUTO_INCREMENT PRIMARY KEY", "int", "0", "0", "NULL", "takes no NULL"},
	{"BIT(9)", "decimal(9,1)", "300", "\x01,", "512", "0 to 511"},
	{"BIT(1)", "boolean", "true", "\x01", "", ""},
	{"YEAR", "int", "2155", "2155", "24", "1901 to 2155"},
	{"DECIMAL(65,30) UNSIGNED", "decimal(38,32)", "0.5", "0.5" + strings.Repeat("0", 29), "'1e-31'", "30 decimals"},
	{"DOUBLE", "double", "5e-324", "5e-324", "'inf'", "neither NaN nor infinity"},
	{"FLOAT(7,2)", "double", "1.1", "1.10", "1.005", "2 decimals"},
	{"CHAR(3)", "string", "' é😀'", " é😀", "'a '", "drops the blanks"},
	{"VARCHAR(4)", "string", "'NULL'", "NULL", "'abcd '", "4 characters"},
	{"TINYTEXT", "string", `'\N'',\' || chr(0) || chr(10) || chr(26) || ''''`, "\\N',\\\x00\n\x1a'", "repeat('é', 127) || '  '", "255 bytes"},
	{"VARCHAR(9) CHARACTER SET latin1", "string", "'é€ž'", "é€ž", "'ł'", "latin1"},
	{"TEXT CHARACTER SET utf8mb3", "string", "'中'", "中", "'😀'", "utf8mb3"},
	{"VARCHAR(9) CHARACTER SET cp1251", "string", "'ж'", "ж", "'é'", "character set"},
	{"ENUM('2', '1', 'It''s')", "int", "1", "1", "3", "label"},
	{"ENUM('2', '1', 'It''s')", "string", "'It''s'", "It's", "'it''s'", "label"},
	{"SET('a', 'b.', 'c')", "string", "'a,c'", "a,c", "'c,a'", "standard spelling"},
	{"BINARY(2)", "binary", "unhex('275c')", `'\`, "unhex('27')", "exactly 2 bytes"},
	{"VARBINARY(2)", "string", "''", "", "'éa'", "2 bytes"},
	{"DATE", "date", "'0001-01-01'", "0001-01-01", "'10000-01-01'", "9999-12-31"},
	{"DATETIME(2)", "timestamp", "'2024-01-01 00:00:00.25+00'", "2024-01-01 01:00:00.25", "'2024-01-01 00:00:00.255+00'", "2 decimals"},
	{"TIMESTAMP NULL", "timestamp", "'2024-10-27 01:30:00+00'", "2024-10-27 01:30:00", "'2038-01-19 03:14:08+00'", "2038-01-19 03:14:07"},
	{"TIMESTAMP NULL", "timestamp_ntz", "'1970-01-01 01:00:01'", "1970-01-01 00:00:01", "'1970-01-01 01:00:00'", "1970-01-01 00:00:01"},
	{"TIME(1)", "string", "'-838:00:00.50'", "-838:00:00.5", "'10:00:00.55'", "standard spelling"},
	{"TIME", "string", "'00:00:00'", "00:00:00", "'839:00:00'", "Out of range"},
	{"LONGTEXT", "array<decimal(38,1)>", "['1234567890123456789012.5']", "[1234567890123456789012.5]", "", ""},
}

// ownValues has the types in which the two systems differ.
var ownValues = map[string][]valueCase{
	mySQL: {
		{"DOUBLE", "double", "'-0.0'", "-0", "", ""},
		{"JSON", "string", `'[{"a":1},{"a":18446744073709551615}]'`, `[{"a": 1}, {"a": 18446744073709551615}]`, `'[{"b":{"a":1,"a":2}}]'`, `key "a"`},
		{"JSON", "string", "'[1.10, 1e2]'", "[1.1, 100.0]", "'0.12345678901234567891'", "round the number"},
		{"JSON", "map<int,double>", "MAP {1: 0.1}", `{"1": 0.1}`, "MAP {1: 'nan'}", "valid JSON"},
	},
	mariaDB: {
		{"JSON", "string", `'{"a":1,"a":0.12345678901234567891}'`, `{"a":1,"a":0.12345678901234567891}`, "'{a}'", "t.c"},
		{"UUID", "string", "'123e4567-e89b-12d3-a456-426614174000'", "123e4567-e89b-12d3-a456-426614174000", "'ab'", "standard spelling"},
		{"INET6", "string", "'::1'", "::1", "'::g'", "::g"},
	},
}

// The server's own defaults would let the bad values in, and would read the good ones in another way.
func TestValuesInMySQL(t *testing.T) {
	on(t, mysqlFamily, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		f.setGlobal(t, "sql_mode", "'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'")
		f.setGlobal(t, "time_zone", "'+05:00'")
		for _, c := range append(ownValues[f.system], mySQLValues...) {
			c.check(t, f, tg)
		}
	})
}

func (c valueCase) check(t *testing.T, f fixture, tg connectortest.Target) {
	f.run(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (c "+c.column+")")
	load := func(value string) error {
		l := connectortest.NewLoad(t, tg, contracts.Append, "c "+c.source, "SELECT "+value)
		l.Timezone = "Europe/Berlin"
		_, err := l.Try()
		return err
	}
	if err := load(c.good); err != nil {
		t.Errorf("%s into %s: %v", c.good, c.column, err)
	}
	if c.bad != "" {
		err := load(c.bad)
		wantError(t, err, c.reason)
		if retryable.Is(err) {
			t.Errorf("would be tried again: %v", err)
		}
	}
	if got := tg.Ask(t, "SELECT CONCAT(c) FROM t"); got != c.stored {
		t.Errorf("%s into %s: got %q, want %q", c.good, c.column, got, c.stored)
	}
}

// MySQL has local_infile off unless it is told otherwise.
func TestRowsGoByInsertsWhereLoadDataIsForbidden(t *testing.T) {
	on(t, []string{mySQL}, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		f.setGlobal(t, "local_infile", "0")
		f.setGlobal(t, "max_allowed_packet", "65536")
		hasOwnSpelling := regexp.MustCompile(`BIT|BINARY|TINYTEXT|ENUM|cp1251|AUTO`)
		for _, c := range mySQLValues {
			if hasOwnSpelling.MatchString(c.column) {
				c.check(t, f, tg)
			}
		}
		f.run(t, "DROP TABLE t")
		connectortest.Upsert(t, tg, "id", pairs, "SELECT range, repeat('''', range * 300) FROM range(100)").Run()
		_, err := connectortest.Upsert(t, tg, "id", pairs, "VALUES (1, ''), (2, repeat('''', 40000))").Try()
		wantError(t, err, `column "v"`, "max_allowed_packet of 65536")
		tg.Expect(t, "SELECT count(*), sum(length(v)) FROM t", "100\t1485000")
	})
}

func TestNewTablesInMySQL(t *testing.T) {
	on(t, mysqlFamily, func(t *testing.T, f fixture) {
		tg := f.targets(t)(t)
		const ddl = "code string, n int, yes boolean, seen timestamp, tags array<string>, note string"
		load := func(rows string) *connectortest.Load {
			l := connectortest.Upsert(t, tg, "code n", ddl, rows)
			l.Write.PartitionBy = []string{"note"}
			l.Declared = []contracts.Declared{{Column: "code", NotNull: true}, {Column: "n", NotNull: true}}
			l.Timezone = "Asia/Tokyo"
			return l
		}
		const others = ", true, '9999-01-01 00:00:00+00', ['é'], ''"
		const indexes = "SELECT group_concat(index_name, ' ', non_unique, ' ', column_name ORDER BY column_name) FROM information_schema.statistics" + ofTableT
		_, err := load("SELECT repeat('k', 761), 1" + others).Try()
		wantError(t, err, `"code"`, "760 characters")
		tg.ExpectTables(t, "")
		load("SELECT unnest(['a', 'A', 'a ', 'á']), 1" + others).Run()
		tg.Expect(t, indexes, "PRIMARY 0 code,PRIMARY 0 n,note 1 note")
		loosened := load("SELECT 'a', unnest([1, NULL])" + others)
		loosened.Declared = nil
		connectortest.ExpectNotes(t, loosened.Run(), "takes NULL")
		tg.Expect(t, indexes, "code 0 code,code 0 n,note 1 note")
		tg.Expect(t, "SELECT count(*), min(yes), CONCAT(min(seen)), min(json_value(tags, '$[0]')) FROM t", "5\t1\t9999-01-01 00:00:00.000000\té")
	})
}
