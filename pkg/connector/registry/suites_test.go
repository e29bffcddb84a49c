package registry

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The acceptance suites need servers, so they run in many packages and no one process sees them all. These tests
// read the source instead. A route is the chain of calls from a connector's test to its suite, and each stop on it is
// FILE:FUNCTION.
const (
	readerSuite = "pkg/connector/connectortest/source.go:RunSource"
	writerSuite = "pkg/connector/connectortest/sink.go:RunSink"

	clickHouseTest    = "e2e/sinks/main_test.go:TestClickHouseAcceptance "
	warehouseTest     = "pkg/connector/duckdb/duckdb_test.go:TestAcceptance "
	folderTest        = "pkg/connector/lake/sink_test.go:TestFolder pkg/connector/lake/laketest/suite.go:Run "
	s3Test            = "e2e/lake/s3_test.go:TestS3 pkg/connector/lake/laketest/suite.go:Run "
	databasesTest     = "e2e/databases/acceptance_test.go:TestAcceptance "
	databaseSinksTest = "e2e/databases/sink_test.go:TestSinkAcceptance "
	readBack          = "pkg/connector/connectortest/database.go:RunDatabase pkg/connector/connectortest/readback.go:asAnyReader "
)

var (
	readerRoutes = map[string]string{
		"files":      "pkg/connector/connectortest/files_test.go:TestFiles ",
		"http":       "services/reader/acceptance_test.go:TestHTTPAcceptance ",
		"command":    "services/reader/acceptance_test.go:TestCommandAcceptance ",
		"mysql":      databasesTest,
		"mariadb":    databasesTest,
		"postgres":   databasesTest,
		"postgresql": databasesTest,
		"clickhouse": clickHouseTest + readBack,
		"duckdb":     warehouseTest + readBack,
		"file":       folderTest,
		"s3":         s3Test,
	}
	writerRoutes = map[string]string{
		"clickhouse": clickHouseTest,
		"duckdb":     warehouseTest,
		"mariadb":    databaseSinksTest,
		"mysql":      databaseSinksTest,
		"postgres":   databaseSinksTest,
		"postgresql": databaseSinksTest,
		"file":       folderTest,
		"s3":         s3Test,
	}
)

func TestEveryDatabaseHasItsSuites(t *testing.T) {
	for _, scheme := range slices.Sorted(maps.Keys(databases)) {
		location := &url.URL{Scheme: scheme, Host: "127.0.0.1:1", Path: "/db"} // opening does not connect
		switch scheme {
		case "duckdb":
			location.Host, location.Path = "", filepath.Join(t.TempDir(), "db.duckdb")
		case "sc":
			location.Path = ""
		}
		database, err := databases[scheme](location)
		if err != nil {
			t.Fatal(err)
		}
		system, _, _ := strings.Cut(scheme, "+")
		if database.source != nil && readerRoutes[system] == "" {
			t.Errorf("%s is read, but no test runs %s on it", scheme, readerSuite)
		}
		if database.sink != nil && writerRoutes[system] == "" {
			t.Errorf("%s is written, but no test runs %s on it", scheme, writerSuite)
		}
		if err := database.querier.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestEveryReaderAndWriterRunsItsSuite(t *testing.T) {
	for suite, routes := range map[string]map[string]string{readerSuite: readerRoutes, writerSuite: writerRoutes} {
		for connector, route := range routes {
			stops := strings.Fields(route + suite)
			for i, stop := range stops[:len(stops)-1] {
				file, function, _ := strings.Cut(stop, ":")
				if next := nameFrom(file, stops[i+1]); !namesIn(t, file, function)[next] {
					t.Errorf("%s does not reach %s: %s does not use %s", connector, suite, stop, next)
				}
			}
		}
	}
}

// nameFrom is how the code in a file names a stop.
func nameFrom(from, stop string) string {
	file, function, _ := strings.Cut(stop, ":")
	if filepath.Dir(file) == filepath.Dir(from) && !strings.HasSuffix(from, "_test.go") {
		return function
	}
	return filepath.Base(filepath.Dir(file)) + "." + function
}

// namesIn returns the identifiers that a function uses, both bare and with their package.
func namesIn(t *testing.T, file, function string) map[string]bool {
	parsed, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", "..", "..", file), nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]bool{}
	ast.Inspect(parsed, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return node.Name.Name == function
		case *ast.Ident, *ast.SelectorExpr:
			names[types.ExprString(node.(ast.Expr))] = true
		}
		return true
	})
	return names
}
