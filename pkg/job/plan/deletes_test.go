package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

const (
	deletingRead = "name: a, read: {connection: db, table: a, incremental: {cursor: day, deletes: true}}"
	wholeRead    = "name: b, read: {connection: db, table: b}"
	upsertByID   = "name: load, write: {from: q, connection: warehouse, table: t, mode: upsert, key: id}"
)

func TestKeysAreFollowedThroughSteps(t *testing.T) {
	session, err := duck.Open(t.Context(), duck.Config{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	// The wanted keys are those of the rows (1, '10', 5), (2, 'x', 6) and (3, NULL, 7), with a dash for a dropped row.
	for _, c := range []struct{ dialect, sql, want string }{
		{"spark", "SELECT k AS id, v FROM a", "1 2 3"},
		{"spark", "SELECT CAST(v AS INT) AS id FROM a WHERE v RLIKE '^[0-9]+$'", "10 - -"},
		{"spark", "SELECT concat('c1 ', k) AS name, upper(name) AS id FROM a WHERE day > 5", "- C1 2 C1 3"},
		{"spark", "WITH w AS (SELECT k + 1 AS n, day FROM a WHERE k < 3) SELECT DISTINCT n * 2 AS id FROM w WHERE day <> 5", "- 6 -"},
		{"spark", "SELECT a.k AS id FROM a JOIN b ON a.day = b.day WHERE a.k <> 2 AND b.v = 'y'", "1 - 3"},
		{"spark", "SELECT concat(shop, k) AS id FROM a CROSS JOIN (SELECT 'eu' AS shop)", "eu1 eu2 eu3"},
		{"spark", "SELECT -k AS id FROM b WHERE k = 1 UNION ALL SELECT k * 10L FROM a WHERE k > 1", "- 20 30"},
		{"spark", "SELECT k AS id FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY day) AS n FROM a) WHERE n = 1", "1 2 3"},
		{"spark", "SELECT k AS id FROM a WHERE day IN (SELECT day FROM b) AND rand() < 2", "1 2 3"},
		{"duckdb", "SELECT * EXCLUDE (k), 'n' || v::INT AS id FROM a WHERE k = 1", "n10 - -"},
	} {
		file := parse(t, deletingRead, wholeRead, fmt.Sprintf("name: p, sql: %q", c.sql), "name: q, sql: SELECT * FROM p", upsertByID)
		file.Job.Dialect = contracts.Dialect(c.dialect)
		resolved, err := plan.Resolve(t.Context(), file, sources(map[string]int64{"a": 1, "b": 1}), time.Now())
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
			continue
		}
		need, _ := resolved.NeedOf("a")
		rule := need.KeyRules[0]
		var helpers compile.Compiled
		helpers.Helpers = rule.Helpers
		var got string
		if err = helpers.Prepare(session.Conn); err == nil {
			err = session.QueryRowContext(t.Context(), fmt.Sprintf(`SELECT string_agg(CASE WHEN %s THEN (%s)::VARCHAR ELSE '-' END, ' ' ORDER BY k)
				FROM (VALUES (1, '10', 5), (2, 'x', 6), (3, NULL, 7)) source(k, v, day)`, rule.Passes, rule.Values[0])).Scan(&got)
		}
		if err != nil || got != c.want || need.Partitions != "" {
			t.Errorf("%s gives the keys %q, not %q, of the partitions %q: %v", c.sql, got, c.want, need.Partitions, err)
		}
	}
}

func TestDeletesThatCannotBeRightAreRefused(t *testing.T) {
	query := func(sql string) []string {
		return []string{deletingRead, wholeRead, fmt.Sprintf("name: q, sql: %q", sql), upsertByID}
	}
	const joined = "name: q, sql: SELECT a.k AS id FROM a JOIN b USING (day)"
	for _, c := range []struct {
		steps []string
		want  string
	}{
		{[]string{deletingRead, "name: load, write: {from: a, connection: warehouse, table: t, mode: append}"}, "`append` cannot remove the keys"},
		{query("SELECT k AS id, count(*) AS n FROM a GROUP BY k"), "aggregates or limits its rows"},
		{query("SELECT k AS id FROM a LIMIT 5"), "aggregates or limits its rows"},
		{query("SELECT a.k AS id FROM b LEFT JOIN a USING (day)"), "only looks them up"},
		{query("SELECT k AS id FROM a UNION ALL SELECT day FROM a"), "takes its rows more than once"},
		{query("SELECT k AS id FROM a WHERE day = (SELECT max(day) FROM a)"), `only the new ones of "a"`},
		{query("SELECT b.k AS id FROM a JOIN b USING (day)"), `cannot for "id"`},
		{query("SELECT concat(k, c) AS id FROM a LEFT JOIN (SELECT 'x' AS c) ON k = 1"), `cannot for "id"`},
		{query("SELECT uuid() AS id FROM a"), `cannot for "id"`},
		{query("SELECT row_number() OVER (ORDER BY k) AS id FROM a"), `cannot for "id"`},
		{query("SELECT explode(array(k, day)) AS id FROM a"), `cannot for "id"`},
		{query("SELECT 1 AS id FROM a"), `a key with a column of "a"`},
		{[]string{deletingRead, "name: b, read: {connection: db, table: b, incremental: {cursor: day}}", joined, upsertByID}, `only the new ones of "b"`},
		{[]string{deletingRead, "name: e, exec: {connection: db, sql: SELECT 1}", wholeRead, joined, upsertByID}, "move this read up"},
	} {
		_, err := plan.Resolve(t.Context(), parse(t, c.steps...), sources(map[string]int64{"a": 1, "b": 1}), time.Now())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: want an error with %q, got %v", c.steps[len(c.steps)-2], c.want, err)
		}
	}
}

func TestUnitedIncrementalReadsMustHaveKeysApart(t *testing.T) {
	const second = "name: b, read: {connection: db, table: b, incremental: {cursor: day}}"
	for _, c := range []struct {
		shop, key string
		refused   bool
	}{{"us", "[shop, id]", false}, {"eu", "[shop, id]", true}, {"us", "id", true}} {
		file := parse(t, deletingRead, second,
			fmt.Sprintf(`name: q, sql: "SELECT 'eu' AS shop, k AS id FROM a UNION ALL SELECT '%s', k FROM b"`, c.shop),
			"name: load, write: {from: q, connection: warehouse, table: t, mode: upsert, key: "+c.key+"}")
		_, err := plan.Resolve(t.Context(), file, sources(map[string]int64{"a": 1, "b": 1}), time.Now())
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), `even if "b" still has it`) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
