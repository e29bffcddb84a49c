package spark_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

var errNoTable = errors.New("[TABLE_OR_VIEW_NOT_FOUND] there is no such table")

// shell runs the few kinds of statement that these tests need, on tables that it keeps in DuckDB.
type shell struct {
	spark.Session
	t      *testing.T
	engine *duck.Session
	tables map[string]spark.Table
	last   spark.Query
}

func newShell(t *testing.T) *shell {
	engine, err := duck.Open(t.Context(), duck.Config{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	s := &shell{t: t, engine: engine, tables: map[string]spark.Table{}}
	s.Session = spark.Session{Settings: spark.Settings{ANSI: true, Timezone: "UTC"}, User: "ada", Variables: map[string]spark.Variable{}}
	s.Resolve = func(name statement.Name) (spark.Table, error) {
		table, found := s.tables[lastPart(name)]
		if !found {
			return table, errNoTable
		}
		return table, nil
	}
	return s
}

func lastPart(name statement.Name) string { return strings.ToLower(name.Parts[len(name.Parts)-1]) }

// run returns the lines that a script prints, up to its first error.
func (s *shell) run(script string) (printed string, err error) {
	var lines []string
	source, cursor, found := statement.Next(script, statement.Cursor{})
	for ; found && err == nil; source, cursor, found = statement.Next(script, cursor) {
		var rows [][]*string
		rows, err = s.statement(source)
		for _, row := range rows {
			lines = append(lines, *row[0])
		}
	}
	return strings.Join(lines, "\n"), err
}

func (s *shell) statement(source statement.Source) ([][]*string, error) {
	parsed, err := s.ParseStatement(source)
	switch node := parsed.(type) {
	case *statement.Query:
		return s.rows(s.Print(node.Source))
	case *statement.CreateTable:
		err = s.createTable(lastPart(node.Name), node.Columns)
	case *statement.CreateView:
		err = s.createView(node)
	case *statement.Insert:
		for _, into := range node.Into {
			err = errors.Join(err, s.insert(into))
		}
	case *statement.RowChange:
		err = s.change(node)
	case *statement.Set:
		_, err = s.Settings.Set(node.Key, node.Value)
	case *statement.SetTimeZone:
		s.Settings.Timezone = node.Zone
	case *statement.Declare:
		var variable spark.Variable
		variable, err = s.Declare(node)
		for _, name := range node.Names {
			s.Variables[lastPart(name)] = variable
		}
	case *statement.SetVariables:
		err = s.setVariables(node)
	}
	return nil, err
}

func (s *shell) rows(query spark.Query, err error) ([][]*string, error) {
	if err != nil {
		return nil, err
	}
	s.last = query
	if err := query.Install(s.engine.Conn); err != nil {
		return nil, err
	}
	result, err := s.engine.QueryContext(s.t.Context(), query.SQL)
	if err != nil {
		return nil, spark.RuntimeError(err)
	}
	defer result.Close()
	return scanTexts(result)
}

func scanTexts(result *sql.Rows) (rows [][]*string, err error) {
	names, err := result.Columns()
	for err == nil && result.Next() {
		row := make([]*string, len(names))
		targets := make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		err = result.Scan(targets...)
		rows = append(rows, row)
	}
	return rows, errors.Join(err, result.Err())
}

func (s *shell) createTable(name string, columns []contracts.CatalogColumn) error {
	s.tables[name] = spark.Table{Qualifier: []string{"spark_catalog", "db", name}, Step: name, Columns: columns}
	var list []string
	for _, column := range columns {
		list = append(list, duck.Ident(column.Name)+" "+duck.TypeName(column.Type))
	}
	_, err := s.engine.ExecContext(s.t.Context(), fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", duck.Ident(name), strings.Join(list, ", ")))
	return err
}

func (s *shell) createView(node *statement.CreateView) error {
	selection, err := s.Select(node.Query)
	name := lastPart(node.Name)
	s.tables[name] = spark.Table{Qualifier: []string{"db", name}, Columns: selection.Columns, View: &spark.View{
		Query: node.Query, Stored: !node.Temporary, Settings: s.Settings, QueryColumns: selection.Schema.Names(), Mode: node.Mode, Resolve: s.Resolve,
	}}
	return err
}

func (s *shell) insert(into statement.Insertion) error {
	name := lastPart(into.Table)
	query, err := s.Insert(into, s.tables[name].Columns)
	query.SQL = "INSERT INTO " + duck.Ident(name) + " " + query.SQL
	_, err = s.rows(query, err)
	return err
}

func (s *shell) setVariables(node *statement.SetVariables) error {
	var variables []spark.Variable
	for _, name := range node.Names {
		variables = append(variables, s.Variables[lastPart(name)])
	}
	rows, err := s.rows(s.SetVariables(node.Query, variables))
	if err != nil {
		return err
	}
	for i, name := range node.Names {
		variables[i].Value = rows[0][i]
		s.Variables[lastPart(name)] = variables[i]
	}
	return nil
}

func (s *shell) must(script string) string {
	s.t.Helper()
	printed, err := s.run(script)
	if err != nil {
		s.t.Fatalf("%s: %v", script, err)
	}
	return printed
}

func TestStatementsPrintWhatSparkPrints(t *testing.T) { followTranscript(t, "testdata/transcript.txt") }

// followTranscript runs the statements of a transcript of spark-sql. It compares the lines in any order, and an error
// by its class.
func followTranscript(t *testing.T, path string) {
	transcript, err := os.ReadFile(path)
	must(t, err)
	s := newShell(t)
	for _, exchange := range strings.Split(strings.TrimSpace(string(transcript)), "\n> ")[1:] {
		text, want, _ := strings.Cut(exchange, "\n")
		got, err := s.run(text)
		if err != nil {
			got = "ERROR " + err.Error()
		}
		sorted := func(lines string) []string { return slices.Sorted(strings.SplitSeq(lines, "\n")) }
		failsAlike := err != nil && want != "" && strings.HasPrefix(got, want)
		if !failsAlike && !slices.Equal(sorted(got), sorted(want)) {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestAFaultIsPlacedInTheScript(t *testing.T) {
	s := newShell(t)
	const before = "CREATE TABLE t (n INT, s VARCHAR(2)); INSERT INTO t VALUES (0, 'x'); -- é\n" +
		"CREATE TEMP VIEW fleeting AS\n  SELECT 1 / n AS q FROM t;\nCREATE VIEW kept AS\n  SELECT 1 / n AS q FROM t;\nCREATE VIEW above AS SELECT * FROM kept;\n"
	for script, want := range map[string]string{
		"SELECT 'é',\n  missing FROM t":                                     "8:3 UNRESOLVED_COLUMN.WITH_SUGGESTION",
		"/* ; */ SELECT * FROM fleeting":                                    "3:10 DIVIDE_BY_ZERO",
		"SELECT *\nFROM above":                                              "8:6 DIVIDE_BY_ZERO (in the view db.kept)",
		"CREATE TABLE t (m INT); SELECT * FROM fleeting":                    "3:14 UNRESOLVED_COLUMN.WITH_SUGGESTION",
		"CREATE TABLE t (m INT); SELECT * FROM above":                       "7:39 UNRESOLVED_COLUMN.WITH_SUGGESTION (in the view db.kept)",
		"WITH a AS (SELECT 1)\nFROM t\nINSERT INTO t SELECT 1 % n, s":       "9:22 REMAINDER_BY_ZERO",
		"FROM t INSERT INTO t SELECT *\n INSERT INTO t SELECT n, s || 'yz'": "8:2 EXCEED_LIMIT_LENGTH",
		"SELECT 1;\n\nSELECT 'open":                                         "9:8 PARSE_SYNTAX_ERROR",
		"SELECT * FROM t, nowhere":                                          "7:18 TABLE_OR_VIEW_NOT_FOUND",
	} {
		_, err := s.run(before + script)
		var fault *spark.Error
		if !errors.As(err, &fault) {
			t.Errorf("%s: got %v", script, err)
			continue
		}
		got := fmt.Sprintf("%d:%d %s", fault.Line, fault.Column, fault.Class)
		if at := strings.Index(fault.Message, " (in the view"); at >= 0 {
			got += fault.Message[at:]
		}
		if got != want || errors.Is(err, errNoTable) != strings.Contains(script, "nowhere") {
			t.Errorf("%s: got %s (%v), want %s", script, got, err, want)
		}
	}
}

func TestViewsThatEachReadAnotherTwiceStaySmall(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE v0 (n BIGINT); INSERT INTO v0 VALUES (1)")
	const levels = 24
	for i := 1; i <= levels; i++ {
		s.must(fmt.Sprintf("CREATE VIEW v%d AS SELECT a.n + b.n AS n FROM v%d a, v%[2]d b", i, i-1))
	}
	if got := s.must(fmt.Sprintf("SELECT * FROM v%d", levels)); got != fmt.Sprint(1<<levels) || len(s.last.SQL) > 100_000 {
		t.Errorf("got %s from %d bytes of SQL", got, len(s.last.SQL))
	}
}

func TestViewsThatReadThemselvesOrNestTooDeeplyAreRefused(t *testing.T) {
	s := newShell(t)
	_, err := s.run("CREATE VIEW a AS SELECT 1 n; CREATE VIEW b AS SELECT * FROM a; CREATE VIEW a AS SELECT * FROM b; SELECT * FROM a")
	if err == nil || !strings.Contains(err.Error(), "[RECURSIVE_VIEW] a view cannot read itself: db.a -> db.b -> db.a") {
		t.Errorf("got %v", err)
	}
	s.must("CREATE VIEW v0 AS SELECT 1 n")
	for i := 1; i < 100; i++ {
		s.must(fmt.Sprintf("CREATE VIEW v%d AS SELECT n FROM v%d WHERE n > 0", i, i-1))
	}
	if got := s.must("SELECT * FROM v99"); got != "1" {
		t.Errorf("got %s", got)
	}
	_, err = s.run("CREATE VIEW v100 AS SELECT * FROM v99; SELECT * FROM v100")
	if err == nil || !strings.Contains(err.Error(), "VIEW_EXCEED_MAX_NESTED_DEPTH") {
		t.Errorf("got %v", err)
	}
}

func TestFiltersThroughViewsSelectPartitions(t *testing.T) {
	s := newShell(t)
	s.must(`CREATE TABLE t (id INT, day STRING, d DATE, n INT, month STRING);
		INSERT INTO t VALUES (1, '2024-01-01', DATE '2024-01-01', 1, '01'), (2, '2024-01-05', DATE '2024-01-05', 2, '02'),
			(3, '2024-1-5', NULL, 3, ' 2'), (4, NULL, DATE '2024-01-09', NULL, NULL);
		CREATE VIEW inner_view AS SELECT * FROM t; CREATE TEMP VIEW v AS SELECT id, day AS dt, d, n, month FROM inner_view;
		DECLARE since = DATE '2024-01-05'`)
	// Row 3 has strings that only Spark's own cast can read, so no filter on them may drop it.
	for condition, want := range map[string]string{
		"dt = '2024-01-01'":               "1",
		"d = '2024-01-01'":                "1",
		"n = '2'":                         "2",
		"n IN ('1', '3')":                 "1 3",
		"dt >= date_sub('2024-01-08', 3)": "2 3",
		"dt >= date_format(DATE '2024-01-05', 'yyyy-MM-dd')":   "2 3",
		"dt BETWEEN DATE '2024-01-01' AND to_date('2024-1-2')": "1 3",
		"to_date(dt) = since OR dt IS NULL":                    "2 3 4",
		"d > date_add(since, 1) AND d > current_date":          "4",
		"d = to_date('20240105', 'yyyyMMdd')":                  "2",
		"month = 1":                                            "1 3",
		"CAST(month AS INT) IN (2, 3)":                         "2 3",
		"n = 1 UNION ALL SELECT id FROM v WHERE n = 2":         "1 2",
	} {
		for _, ansi := range []bool{true, false} {
			s.Settings.ANSI = ansi
			s.must("SELECT id FROM v WHERE " + condition)
			tests := []string{"true"}
			for _, filter := range s.last.Filters["t"] {
				tests = append(tests, filter.SQL)
			}
			rows, err := s.rows(spark.Query{SQL: "SELECT coalesce(string_agg(id, ' ' ORDER BY id), '') FROM t WHERE " + strings.Join(tests, " AND ")}, nil)
			if err != nil || *rows[0][0] != want {
				t.Errorf("with ANSI %t, %s has the filters %s (%v), which do not keep just %s", ansi, condition, tests, err, want)
			}
		}
	}
	s.must("SELECT id FROM v WHERE n = '2'")
	if got := s.last.Conditions["t"]; got == nil || got.Column != "n" || got.Value != "2" {
		t.Errorf("got the condition %+v", got)
	}
}
