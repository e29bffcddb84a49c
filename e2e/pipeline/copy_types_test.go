package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/e2e/shoptables"
)

// Each of these spells a row of the shop in the same way, whichever type its amount has in the target.
const (
	postgresRow = `concat_ws('|', id, part, uid, doc, coalesce(facts::text, '-'), array_to_string(tags, ';', '-'), array_to_string(counts, ';', '-'),
		coalesce(mood::text, '-'), upper(encode(bytes, 'hex')), coalesce(trim_scale(amount)::text, '-'), extract(epoch FROM updated_at)::bigint)`
	duckDBRow = `concat_ws('|', id, part, uid, doc, coalesce(facts, '-'), array_to_string([coalesce(x, '-') FOR x IN tags], ';'),
		array_to_string([coalesce(x::VARCHAR, '-') FOR x IN counts], ';'), coalesce(mood, '-'), hex(bytes),
		coalesce(regexp_replace(amount::VARCHAR, '\.0*$|(\..*[1-9])0+$', '\1'), '-'), epoch(updated_at)::BIGINT)`
	clickHouseRow = `concatWithSeparator('|', id, part, uid, doc, ifNull(facts, '-'), arrayStringConcat(arrayMap(x -> ifNull(x, '-'), tags), ';'),
		arrayStringConcat(arrayMap(x -> ifNull(toString(x), '-'), counts), ';'), ifNull(mood, '-'), hex(bytes),
		ifNull(replaceRegexpOne(toString(amount), '\\.0*$|(\\..*[1-9])0+$', '\\1'), '-'), toUnixTimestamp(updated_at))`
)

// mirror is a copier of the shop's tables.
type mirror struct {
	copier
	inClickHouse bool
}

func newMirror(t *testing.T, postgres *servers.Database, inClickHouse bool, statements string) mirror {
	m := mirror{copier: newCopier(t, postgres, shoptables.Types+statements), inClickHouse: inClickHouse}
	if inClickHouse {
		m.user = m.withWarehouse(m.database.Native)
	}
	return m
}

// lines returns the one column of each query of the target, sorted. Its values need no quotes in CSV.
func (m mirror) lines(queries ...string) []string {
	m.Helper()
	query := strings.Join(queries, " UNION ALL ")
	var text string
	if m.inClickHouse {
		text = must(m.database.Query(m.Context(), query))
	} else {
		_, text, _ = strings.Cut(m.do("sql", "--connection", "warehouse", "--format", "csv", query), "\n")
	}
	return slices.Sorted(slices.Values(strings.Fields(text)))
}

// digests returns queries of the target for a line of each row of the tables, and the lines that the source has.
func (m mirror) digests(tables int) (queries, want []string) {
	var ofSource []string
	for number := range tables {
		table := shoptables.Name(number)
		digest := "md5(" + duckDBRow + ")"
		if m.inClickHouse {
			digest = "lower(hex(MD5(" + clickHouseRow + ")))"
		}
		queries = append(queries, fmt.Sprintf("SELECT concat('%s/', id, '/', %s) FROM %[1]s", table, digest))
		ofSource = append(ofSource, fmt.Sprintf("SELECT concat('%s/', id, '/', md5(%s)) AS line FROM %[1]s", table, postgresRow))
	}
	lines := must(m.source.Value(m.Context(), "SELECT string_agg(line, ' ') FROM ("+strings.Join(ofSource, " UNION ALL ")+") AS lines"))
	return queries, strings.Fields(lines)
}

func (m mirror) compare(when string, queries, want []string) {
	m.Helper()
	got := m.lines(queries...)
	slices.Sort(want)
	if slices.Equal(got, want) {
		return
	}
	without := func(all, others []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(others, line) })
	}
	m.Fatalf("%s: %d lines, not %d\nlacking %s\nsurplus %s", when, len(got), len(want), without(want, got), without(got, want))
}

// copyGrowingNumbers gives an upserted and an overwritten table more digits each night, until no decimal holds them.
func copyGrowingNumbers(t *testing.T, postgres *servers.Database, inClickHouse bool) {
	m := newMirror(t, postgres, inClickHouse, shoptables.Create(0, 20)+shoptables.Create(1, 20)+"ALTER TABLE table_01 DROP CONSTRAINT table_01_pkey")
	m.job(`tables: ["*"], to: warehouse, cursor: updated_at, deletes: true`)
	for night, amounts := range [][2]string{{"1", "1"}, {"1e24 + 0.5", "1e-25"}, {"1e-30", "'NaN'"}, {"-1e60", "2"}} {
		for number, amount := range amounts {
			m.change(fmt.Sprintf("UPDATE %s SET amount = %s WHERE id = %d; DELETE FROM %[1]s WHERE id = 20 - %[3]d", shoptables.Name(number), amount, night+1))
		}
		m.do("run", "job.yaml")
		queries, want := m.digests(2)
		m.compare(fmt.Sprint("night ", night), queries, want)
	}
}

// copyIntoPostgreSQL removes a row with values that the writer has to check, while numbers outgrow a column and a key.
func copyIntoPostgreSQL(t *testing.T, postgres *servers.Database) {
	c := newCopier(t, postgres, `CREATE SCHEMA raw;
		CREATE TABLE items (id int PRIMARY KEY, at timestamptz, day date, days date[], amount numeric);
		INSERT INTO items SELECT n, now(), current_date, ARRAY[current_date], 10 FROM generate_series(1, 3) n;
		CREATE TABLE keyed (id numeric PRIMARY KEY, at date); INSERT INTO keyed VALUES (1), (2)`)
	c.job(`tables: ["*"], to: shop, database: raw, cursor: at, deletes: true`)
	c.loads("items=3 keyed=2", "run", "job.yaml")
	c.change(`DELETE FROM items WHERE id = 1; UPDATE items SET amount = 1e24 + 0.5 WHERE id = 2; UPDATE keyed SET id = 'NaN' WHERE id = 1`)
	c.says(c.loads("items=2 keyed=failed", "run", "job.yaml").Failure.Message, "drop the target's table")
	c.change("DROP TABLE raw.keyed; INSERT INTO items (id, amount) VALUES (4, 0)")
	c.loads("items=1 keyed=2", "run", "job.yaml")
	got := must(c.source.Value(c.Context(), `SELECT (SELECT string_agg(id || '=' || amount, ' ' ORDER BY id) FROM raw.items) || ' ' ||
		(SELECT string_agg(id, ' ' ORDER BY id) FROM raw.keyed)`))
	if want := "2=1000000000000000000000000.5 3=10 4=0 2 NaN"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
