package spark_test

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

//go:embed testdata/changes.txt
var changeTranscript string

func TestStatementsChangeTheRowsThatTheyShould(t *testing.T) {
	followTranscript(t, "testdata/changes.txt")
}

// targetOf has Delta's rules for a table whose name starts with delta.
func targetOf(table spark.Table) spark.Target {
	return spark.Target{Table: table, RowID: contracts.Of(contracts.BigInt), Delta: strings.HasPrefix(table.Step, "delta"), Defaulted: []string{"serial"}}
}

func (s *shell) exec(format string, args ...any) {
	s.t.Helper()
	_, err := s.engine.ExecContext(s.t.Context(), fmt.Sprintf(format, args...))
	must(s.t, err)
}

// keep stores a query's rows as a table.
func (s *shell) keep(name string, query spark.Query) error {
	var names []string
	for _, column := range query.Schema {
		names = append(names, duck.Ident(column.Name))
	}
	query.SQL = fmt.Sprintf("CREATE OR REPLACE TABLE %s AS SELECT * FROM (%s) q(%s)", name, query.SQL, strings.Join(names, ", "))
	_, err := s.rows(query, nil)
	return err
}

// translateChange keeps the source first wherever a run might.
func (s *shell) translateChange(node *statement.RowChange) (spark.Changes, error) {
	target := targetOf(s.tables[lastPart(node.Table)])
	changes, err := s.Change(node.Text, target)
	if err != nil || changes.Source == nil {
		return changes, err
	}
	target.KeptSource = &spark.Table{Step: "kept"}
	for _, column := range changes.Source.Schema {
		target.KeptSource.Columns = append(target.KeptSource.Columns, contracts.CatalogColumn{Column: column})
	}
	if err := s.keep("kept", *changes.Source); err != nil {
		return changes, err
	}
	return s.Change(node.Text, target)
}

// change does what a target does with the rows of a ChangeRows write.
func (s *shell) change(node *statement.RowChange) error {
	name := lastPart(node.Table)
	const id, action = contracts.RowIDColumn, contracts.ActionColumn
	s.exec("CREATE OR REPLACE TABLE %s AS SELECT *, rowid AS %s FROM %[1]s", name, id)
	defer s.exec("ALTER TABLE %s DROP COLUMN IF EXISTS %s", name, id)
	changes, err := s.translateChange(node)
	if err == nil {
		err = s.keep("changes", changes.Query)
	}
	if err != nil {
		return err
	}
	table := s.tables[name]
	for _, column := range changes.Schema[:len(changes.Schema)-2] {
		at := slices.IndexFunc(table.Columns, func(c contracts.CatalogColumn) bool { return c.Name == column.Name })
		if at < 0 {
			table.Columns = append(table.Columns, contracts.CatalogColumn{Column: column})
			s.exec("ALTER TABLE %s ADD COLUMN %s %s", name, duck.Ident(column.Name), duck.TypeName(column.Type))
		} else if !table.Columns[at].Type.Equal(column.Type) {
			table.Columns[at].Type = column.Type
			s.exec("ALTER TABLE %s ALTER %s TYPE %s", name, duck.Ident(column.Name), duck.TypeName(column.Type))
		}
	}
	s.tables[name] = table
	s.exec("SELECT error('a row is named twice') FROM changes GROUP BY %s HAVING count(%[1]s) > 1", id)
	for _, column := range changes.Updated {
		s.exec("UPDATE %s SET %s = c.%[2]s FROM changes c WHERE c.%s = %[1]s.%[3]s AND %s = 1", name, duck.Ident(column), id, action)
	}
	s.exec("DELETE FROM %s WHERE %s IN (SELECT %[2]s FROM changes WHERE %s = 2)", name, id, action)
	if changes.Inserted != nil {
		s.exec(`INSERT INTO %s BY NAME SELECT "%s" FROM changes WHERE %s = 0`, name, strings.Join(changes.Inserted, `", "`), action)
	}
	return nil
}

// checkTranslation wants a query or a refusal, whatever the statement is.
func checkTranslation(t *testing.T, text statement.Source) {
	schema, err := contracts.ParseSchema("id int, v int, name string, st struct<a:int,b:string>")
	must(t, err)
	table := spark.Table{Qualifier: []string{"t"}, Step: "t"}
	for _, column := range schema {
		table.Columns = append(table.Columns, contracts.CatalogColumn{Column: column})
	}
	session := spark.Session{Resolve: func(statement.Name) (spark.Table, error) { return table, nil }}
	changes, err := session.Change(text, targetOf(table))
	if _, refused := errors.AsType[*spark.Error](err); refused == (changes.SQL != "") {
		t.Fatalf("%q gave %q and %v", text.Text, changes.SQL, err)
	}
}

func conditionText(c *contracts.Condition) string {
	if c == nil {
		return "all"
	}
	if c.Parts == nil {
		return strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Column, c.Operator, c.Value))
	}
	var parts []string
	for _, part := range c.Parts {
		parts = append(parts, conditionText(part))
	}
	return "(" + strings.Join(parts, " "+string(c.Operator)+" ") + ")"
}

func (s *shell) parseChange(text string) *statement.RowChange {
	parsed, err := s.ParseStatement(statement.Source{Text: text})
	must(s.t, err)
	return parsed.(*statement.RowChange)
}

func TestAChangeReadsOnlyWhatItNeedsOfItsTarget(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE t (id INT, day INT, v INT, w INT); CREATE TABLE s (id INT, day INT, v INT, w INT)")
	const merge = "MERGE INTO t USING s ON t.id = s.id "
	for text, want := range map[string]string{
		merge + "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *":                                     "id; all; keys; whole",
		merge + "WHEN MATCHED THEN UPDATE SET v = t.v + 1 WHEN NOT MATCHED THEN INSERT *":                           "id v; all; keys; whole",
		merge + "WHEN MATCHED AND s.v > 0 THEN UPDATE SET v = 1 WHEN MATCHED THEN UPDATE SET w = 1":                 "id v w; all; keys; t",
		merge + "AND t.day = 3 AND s.v = 1 WHEN MATCHED THEN DELETE":                                                "id day; day = 3; keys; t",
		merge + "AND t.day = 3 WHEN NOT MATCHED THEN INSERT *":                                                      "id day; day = 3; keys; s",
		merge + "AND t.day = 3 WHEN NOT MATCHED BY SOURCE THEN DELETE":                                              "id day; all; no keys; t",
		merge + "AND t.day = 3 WHEN NOT MATCHED BY SOURCE AND day = 4 THEN DELETE":                                  "id day; (day = 3 OR day = 4); no keys; t",
		merge + "WHEN NOT MATCHED BY SOURCE AND day = 4 THEN DELETE":                                                "id day; all; no keys; t",
		merge + "AND t.day = 3 WHEN MATCHED THEN UPDATE SET v = (SELECT max(w) FROM t)":                             "id day w; all; no keys; whole",
		"MERGE INTO t USING (SELECT id FROM t WHERE day = 2) s ON t.id = s.id AND day = 3 WHEN MATCHED THEN DELETE": "id day; (day = 3 OR day = 2); no keys; whole",
		"UPDATE t SET v = w WHERE day BETWEEN 1 AND 2":                                                              "day w; (day >= 1 AND day <= 2); no keys; t",
		"DELETE FROM t": "; all; no keys; t",
		"INSERT INTO t REPLACE WHERE day = 1 SELECT * FROM s": "day; day = 1; no keys; whole",
	} {
		changes, err := s.Change(s.parseChange(text).Text, targetOf(s.tables["t"]))
		must(t, err)
		keys := map[bool]string{true: "keys", false: "no keys"}[changes.Source != nil]
		used := slices.DeleteFunc(changes.Uses["t"], func(name string) bool { return name == contracts.RowIDColumn })
		got := fmt.Sprintf("%s; %s; %s; %s", strings.Join(used, " "), conditionText(changes.Conditions["t"]), keys, append(changes.Splittable, "whole")[0])
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestTheRangesOfKeysHoldAllTheSourcesAndLeaveOutGaps(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE t (id BIGINT, day DATE, name STRING, at TIMESTAMP, x DOUBLE)")
	changes, err := s.translateChange(s.parseChange(`MERGE INTO t USING (
		SELECT id, date_add(DATE '2026-03-01', int(id % 2)) AS day, nullif('n' || id, 'n5') AS name, now() AS at, 1D AS x
		FROM (SELECT * FROM range(5, 900) UNION ALL VALUES (NULL), (5000), (5001))
	) s ON t.id = s.id AND s.day = t.day AND t.name <=> s.name AND t.at = s.at AND t.x = s.x WHEN MATCHED THEN DELETE`))
	must(t, err)
	rows, err := s.rows(*changes.Ranges, nil)
	must(t, err)
	var got []string
	for _, row := range rows {
		got = append(got, *row[0]+" "+*row[1]+" "+*row[2])
	}
	slices.Sort(got)
	want := []string{"0 5 899", "0 5000 5001", "1 2026-03-01 2026-03-01", "1 2026-03-02 2026-03-02", "2 n10 n99"}
	keys := []spark.Key{{Column: "id"}, {Column: "day"}, {Column: "name", NullSafe: true}}
	if !slices.Equal(got, want) || !slices.Equal(changes.Keys, keys) {
		t.Errorf("got %q for the keys %v", got, changes.Keys)
	}
}

// A join that compares every pair of rows would take hours on a large table.
func TestEveryKindOfMergeIsAHashJoin(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE t (id INT, current BOOLEAN, v INT); CREATE TABLE s (id BIGINT, current BOOLEAN, v INT)")
	s.exec("INSERT INTO t SELECT range, range %% 2 = 0, range FROM range(100); INSERT INTO s FROM t; ALTER TABLE t ADD COLUMN %s BIGINT", contracts.RowIDColumn)
	s.exec("UPDATE t SET %s = rowid", contracts.RowIDColumn)
	const matched, inserts, bySource = " WHEN MATCHED THEN DELETE", " WHEN NOT MATCHED THEN INSERT *", " WHEN NOT MATCHED BY SOURCE THEN DELETE"
	for _, clauses := range []string{matched, inserts, bySource, matched + inserts, matched + inserts + bySource} {
		merge := s.parseChange("MERGE INTO t USING s ON t.id <=> s.id AND t.current AND s.v > 0 AND (t.v < s.v OR s.current)" + clauses)
		changes, err := s.Change(merge.Text, targetOf(s.tables["t"]))
		changes.SQL = "EXPLAIN " + changes.SQL
		rows, err := s.rows(changes.Query, err)
		must(t, err)
		plan := strings.ToUpper(strings.ReplaceAll(*rows[0][1], "_", " "))
		if strings.Count(plan, "HASH JOIN") != 1 {
			t.Errorf("%s:\n%s", clauses, plan)
		}
	}
}

func TestAQueryNamesTheVersionOfItsTable(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE t (id INT); SET TIME ZONE 'Europe/Berlin'; DECLARE cutoff = DATE '2026-07-01'")
	s.NowMicros = 86_400_000_000
	resolve := s.Resolve
	var got contracts.AsOf
	s.Resolve = func(name statement.Name) (spark.Table, error) {
		got = name.AsOf
		return resolve(name)
	}
	for clause, want := range map[string]contracts.AsOf{
		" version":                         {},
		" VERSION AS OF 3 x":               {VersionAsOf: "3"},
		" FOR SYSTEM_VERSION AS OF 'main'": {VersionAsOf: "main"},
		"@v12":                             {VersionAsOf: "12"},
		"@20260301120000500 AS x":          {TimestampAsOf: "2026-03-01 12:00:00.5+01"},
		" TIMESTAMP AS OF '2026-03-01'":    {TimestampAsOf: "2026-03-01 00:00:00+01"},
		" FOR SYSTEM_TIME AS OF cutoff":    {TimestampAsOf: "2026-07-01 00:00:00+02"},
		" TIMESTAMP AS OF 60":              {TimestampAsOf: "1970-01-01 01:01:00+01"},
		" TIMESTAMP AS OF current_timestamp() - INTERVAL 2 HOURS x": {TimestampAsOf: "1970-01-01 23:00:00+01"},
	} {
		if _, err := s.Select(statement.Source{Text: "SELECT id FROM t" + clause + " WHERE id > 0"}); err != nil || got != want {
			t.Errorf("%s: got %+v and %v, want %+v", clause, got, err, want)
		}
	}
	if _, err := spark.Check("SELECT * FROM orders VERSION AS OF 1", nil); err == nil || !strings.Contains(err.Error(), "version_as_of") {
		t.Errorf("a job's step got %v", err)
	}
}
