package spark_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark/sparktest"
)

// The queries and the data come from DuckDB's generators, and testdata holds a digest of Spark's answer to each.
func TestTPCH(t *testing.T) { replayTPC(t, "tpch", "dbgen(sf = 0.02)") }

func TestTPCDS(t *testing.T) { replayTPC(t, "tpcds", "dsdgen(sf = 0.05)") }

func replayTPC(t *testing.T, suite, generator string) {
	t.Helper()
	folder := t.TempDir()
	schemas, queries := generateTPC(t, folder, suite, generator)
	runner, err := sparktest.NewRunner(folder, schemas, t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, runner.Close()) })
	digests := sparkDigests(t, filepath.Join("testdata", suite+".digests"), folder, queries)
	for i, query := range queries {
		t.Run(strconv.Itoa(i+1), func(t *testing.T) {
			answer, err := runner.Answer(t.Context(), sparktest.Question{SQL: query})
			must(t, err)
			if got := digest(answer); got != digests[i] {
				t.Errorf("got %s, Spark has %s", got, digests[i])
			}
		})
	}
}

func generateTPC(t *testing.T, folder, suite, generator string) (map[string]contracts.Schema, []string) {
	t.Helper()
	session, err := duck.Open(t.Context(), duck.Config{Scratch: folder, Threads: 1})
	must(t, err)
	defer func() { must(t, session.Close()) }()
	_, err = session.ExecContext(t.Context(), "CALL "+generator)
	must(t, err)
	schemas := map[string]contracts.Schema{}
	for _, table := range textsOf(t, session, "SELECT table_name FROM duckdb_tables()") {
		schemas[table], err = session.Describe(t.Context(), "FROM "+table)
		must(t, err)
		_, err = session.ExecContext(t.Context(), "COPY "+table+" TO "+duck.Literal(filepath.Join(folder, table+".parquet")))
		must(t, err)
	}
	// Spark quotes a name with backticks. Nothing else in the text is changed.
	return schemas, textsOf(t, session, `SELECT replace(query, '"', '`+"`') FROM "+suite+"_queries() ORDER BY query_nr")
}

func textsOf(t *testing.T, session *duck.Session, query string) []string {
	t.Helper()
	rows, err := session.QueryContext(t.Context(), query)
	must(t, err)
	var texts []string
	for rows.Next() {
		var text string
		must(t, rows.Scan(&text))
		texts = append(texts, text)
	}
	must(t, rows.Err())
	must(t, rows.Close())
	return texts
}

// sparkDigests reads a line for each query. With -record it asks Spark for those that the file lacks.
func sparkDigests(t *testing.T, path, tables string, queries []string) []string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	digests := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if len(digests) == len(queries) {
		return digests
	}
	if !*record {
		t.Fatalf("%s has %d answers for %d queries; run with -record", path, len(digests), len(queries))
	}
	oracle, err := sparktest.Dial(tables)
	must(t, err)
	defer func() { must(t, oracle.Close()) }()
	for _, query := range queries[len(digests):] {
		answer, err := oracle.Ask(sparktest.Question{SQL: query})
		must(t, err)
		if answer.Error != "" {
			t.Logf("Spark's error for query %d: %s", len(digests)+1, answer.Message)
		}
		digests = append(digests, digest(answer))
		must(t, os.WriteFile(path, []byte(strings.Join(digests, "\n")+"\n"), 0o644))
	}
	return digests
}

// digest covers the columns' names and types, and the rows in any order, since ORDER BY leaves ties.
func digest(answer sparktest.Answer) string {
	if answer.Error != "" {
		return "fails with " + answer.Error
	}
	lines := make([]string, len(answer.Rows))
	for i, row := range answer.Rows {
		var cells []any
		_ = json.Unmarshal(row, &cells) // a RawMessage was checked when it was read
		for j, cell := range cells {
			if number, isNumber := cell.(float64); isNumber && answer.Columns[j].Type == "double" {
				cells[j] = strconv.FormatFloat(number, 'g', 10, 64) // the last digits depend on the order of summing
			}
		}
		lines[i] = fmt.Sprintf("%#v", cells)
	}
	slices.Sort(lines)
	return fmt.Sprintf("%d rows %.8x", len(lines), sha256.Sum256(fmt.Append(nil, answer.Columns, lines)))
}
