// Package shoptables fills a PostgreSQL database with tables of its less usual types, and changes them day by day. The
// benchmark and the thirty nights copy them.
package shoptables

import (
	"fmt"
	"strings"
)

// Count is how many tables the shop has.
const Count = 15

// Name names one of them, from 0.
func Name(number int) string { return fmt.Sprintf("table_%02d", number) }

// Types is run before the first table is created.
const Types = "CREATE TYPE mood AS ENUM ('sad', 'ok', 'it''s fine');"

// Create makes a table with that many rows. A third of the tables have a key of two columns, and a third a UUID.
func Create(number, rows int) string {
	key := []string{"id", "uid", "part, id"}[number%3]
	return fmt.Sprintf(`CREATE TABLE %s (id bigint NOT NULL, part int NOT NULL, uid uuid NOT NULL, doc json, facts jsonb,
		tags text[], counts int[], mood mood, bytes bytea, amount numeric, updated_at timestamptz, PRIMARY KEY (%s));`,
		Name(number), key) + Insert(number, 1, rows, 0)
}

// values are those of the columns after the keys, for the row with the id n on a day.
func values(day int) string {
	return strings.ReplaceAll(`('{"n": ' || n || ',  "day":DAY, "big": 1.50e400}')::json,
		CASE WHEN n % 7 > 0 THEN jsonb_build_object('n', n, 'text', E'é\n"' || DAY) END,
		CASE WHEN n % 5 > 0 THEN ARRAY['a,b', NULL, '', 'day DAY'] ELSE '{}' END, ARRAY[n::int, NULL, DAY],
		(enum_range(NULL::mood))[(n + DAY) % 4], decode('00ff' || md5(n || '/DAY'), 'hex'), nullif(n % 9, 0) * 1.25 + DAY,
		timestamptz '2024-01-01 10:00Z' + DAY * interval '24h' - n % 5 * interval '9h'`, "DAY", fmt.Sprint(day))
}

// Insert adds the rows with the ids from first to last. Some are stamped before the last rows of the day before.
func Insert(number, first, last, day int) string {
	return fmt.Sprintf("INSERT INTO %s SELECT n, n %% 3, md5(n::text)::uuid, %s FROM generate_series(%d, %d) AS n;",
		Name(number), values(day), first, last)
}

// Update changes the rows that meet a condition.
func Update(number int, condition string, day int) string {
	return fmt.Sprintf("UPDATE %s SET (doc, facts, tags, counts, mood, bytes, amount, updated_at) = "+
		"(SELECT %s FROM (SELECT id AS n) AS own) WHERE %s;", Name(number), values(day), condition)
}
