package connectortest

import (
	"context"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// filtered is a source that is asked for only some of its rows.
type filtered struct {
	connector.Source
	rows *contracts.Condition
}

func (f filtered) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (connector.Result, error) {
	need.Rows = f.rows
	return f.Source.Extract(ctx, request, described, need)
}

// narrowing has conditions over the table of filters, and whether each must spare the reading of some rows.
var narrowing = map[string]bool{
	"id > 2":                          true,
	"id IN (1, 3) OR amount IS NULL":  true,
	"-1 >= amount AND ratio < 9":      true,
	"amount BETWEEN 0.1 AND 0.3":      true,
	"amount <> 0.10":                  true,
	"amount < 99999999999999999":      true,
	"day = '2024-02-29'":              true,
	"day < date_add('2024-02-29', 1)": true,
	"moment >= '2024-03-31 02:30:00'": true,
	"moment = '2024-03-31 02:30:00'":  true,
	"moment < DATE '2024-01-02'":      true,
	"label IN ('a', 'a ')":            true,
	"label IS NOT NULL":               true,

	"id = 1 OR ratio > 0":    false,
	"id < 2.5":               false,
	"NOT id > 2":             false,
	"amount > 0.095":         false,
	"day > '1500-01-01'":     false,
	"moment <> '2024-01-01'": false,
	"label <> 'a'":           false,
	"label < 'a'":            false,
	`label = 'é\\\'?'`:       false,
}

func filters(t *testing.T, setup Setup) {
	table := Table{Schema: edges().Schema, Rows: [][]string{
		{"1", "a", "0.10", "0.5", "true", "2024-02-29", "2024-03-31 02:30:00"},
		{"2", "A", "0.30", "1.5", "true", "2024-03-01", "2024-01-01 23:59:59"},
		{"3", "a ", "-1.00", "2.5", "false", "1999-12-31", "2024-01-01 00:00:00"},
		{"4", `é\'?`, "7.25", "3.5", "false", "2031-01-01", "2025-06-01 12:00:00"},
		{"5", Null, Null, Null, Null, Null, Null},
	}}
	reader := setup.Holding(t, table)
	request := reader.request(t)
	all, err := reader.read(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	settings := compile.Settings{ANSI: true, Databases: []string{"t"}}
	for condition, narrows := range narrowing {
		tables := map[string]contracts.Schema{"t": all.Schema}
		q, err := compile.Compile(t.Context(), "SELECT id FROM t WHERE "+condition, tables, settings)
		if err != nil {
			t.Fatal(err)
		}
		some, err := Read(t.Context(), filtered{reader.Source, q.Conditions["t"]}, request)
		if err != nil {
			t.Fatalf("%s: %v", condition, err)
		}
		got := countRows(t, request, some.Manifest, q)
		want := countRows(t, request, all, q)
		if got != want || want == 0 || narrows && some.Rows() == all.Rows() {
			t.Errorf("%s: %d rows were read, with %d of the %d that pass", condition, some.Rows(), got, want)
		}
	}
}

func countRows(t *testing.T, request connector.Request, rows contracts.Manifest, q compile.Compiled) int64 {
	t.Helper()
	config := duck.Config{Scratch: request.Scratch, Threads: 1}
	workspace, err := execute.Open(InRun(t.Context()), request.Objects, map[string]contracts.Manifest{"t": rows}, config)
	if err != nil {
		t.Fatal(err)
	}
	defer workspace.Close()
	count, err := workspace.Count(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	return count
}
