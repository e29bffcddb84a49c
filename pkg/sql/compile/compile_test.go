package compile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

func compileText(t *testing.T, dialect contracts.Dialect, text string) (compile.Compiled, error) {
	schema, _ := contracts.ParseSchema("a bigint, s string, l array<int>")
	params := map[string]contracts.Param{"p": {Type: contracts.Of(contracts.String), Text: "it's"}}
	settings := compile.Settings{Dialect: dialect, Params: params, Timezone: "UTC", ANSI: true}
	return compile.Compile(t.Context(), text, map[string]contracts.Schema{"t": schema, "U": schema}, settings)
}

func TestOnlyWhatIsProvablyRowWiseRunsPerChunk(t *testing.T) {
	for text, want := range map[string]bool{
		"SELECT a + 1, upper(s), coalesce(a, 0) FROM t WHERE a > 1": true,
		"SELECT * FROM (SELECT a FROM t) x WHERE a IN (1, 2)":       true,
		"SELECT CASE WHEN a > 0 THEN :p END FROM t":                 true,
		"SELECT DISTINCT a FROM t":                                  false,
		"SELECT a FROM t LIMIT 5":                                   false,
		"SELECT a FROM t ORDER BY a":                                false,
		"SELECT max(a) FROM t":                                      false,
		"SELECT a FROM t GROUP BY a":                                false,
		"SELECT row_number() OVER (ORDER BY a) FROM t":              false,
		"SELECT a FROM t WHERE a > (SELECT avg(a) FROM t)":          false,
		"SELECT x.a FROM t x JOIN t y ON x.a = y.a":                 false,
		"SELECT a FROM t UNION SELECT a FROM t":                     false,
		"SELECT a FROM t UNION ALL SELECT 1":                        false,
		"WITH t AS (SELECT 1 AS a) SELECT a FROM t":                 false,
		"SELECT 1": false,
	} {
		for _, dialect := range []contracts.Dialect{contracts.DuckDB, contracts.Spark} {
			if compiled, err := compileText(t, dialect, text); err != nil || compiled.RowWise != want {
				t.Errorf("%s, %s: row-wise %v, %v", dialect, text, compiled.RowWise, err)
			}
		}
	}
	for _, text := range []string{
		"SELECT a FROM t USING SAMPLE 5", "SELECT now() FROM t", "SELECT geomean(a) FROM t", "SELECT a FROM t QUALIFY rank() OVER () = 1",
	} {
		if compiled, err := compileText(t, contracts.DuckDB, text); err != nil || compiled.RowWise {
			t.Errorf("%s: row-wise %v, %v", text, compiled.RowWise, err)
		}
	}
}

func TestDuckDBSQLReachesOnlyItsInputs(t *testing.T) {
	for _, text := range []string{
		"SELECT * FROM read_csv('go.mod')", "SELECT * FROM 'go.mod'", "SELECT * FROM glob('*')", "SELECT * FROM query('SELECT 1')",
		"SELECT (SELECT content FROM read_text('go.mod')) FROM t", "SELECT * FROM duckdb_settings()", "SELECT getenv('HOME')",
		"SELECT * FROM information_schema.tables", "SELECT current_setting('temp_directory')",
		"COPY t TO 'out.csv'", "ATTACH 'other.db'", "SELECT 1; SELECT 2", "INSTALL httpfs", "SET threads = 1", "",
	} {
		if _, err := compileText(t, contracts.DuckDB, text); !errors.As(err, new(*compile.Error)) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestDuckDBRefusalsHaveAPlace(t *testing.T) {
	for text, want := range map[string]compile.Error{
		"SELECT 'é',\n  uppr(s) FROM t": {Line: 2, Column: 3, Message: `did you mean "upper"`},
		"SELECT 'é', a FROM tt":         {Line: 1, Column: 20, Message: `did you mean "t"`},
		"SELECT 'é', :q FROM t":         {Line: 1, Column: 13, Message: `unknown parameter "q"`},
		"SELECT a,\n  nope FROM t":      {Line: 2, Column: 3, Message: `"nope"`},
	} {
		var got *compile.Error
		if _, err := compileText(t, contracts.DuckDB, text); !errors.As(err, &got) || got.Line != want.Line || got.Column != want.Column ||
			!strings.Contains(got.Message, want.Message) {
			t.Errorf("%s: got %#v, want %+v", text, err, want)
		}
	}
}

func TestDuckDBParametersAreValues(t *testing.T) {
	compiled, err := compileText(t, contracts.DuckDB, "SELECT 'é :p' AS x, :p AS y, a::text AS z, l[a:a] AS w FROM u; -- :p")
	if err != nil {
		t.Fatal(err)
	}
	if want := "SELECT 'é :p' AS x, CAST('it''s' AS VARCHAR) AS y, a::text AS z, l[a:a] AS w FROM u\n"; !strings.Contains(compiled.SQL, want) ||
		compiled.Inputs[0] != "U" {
		t.Errorf("got %s over %v", compiled.SQL, compiled.Inputs)
	}
}

func TestAStepsResultHoldsNoInterval(t *testing.T) {
	for _, text := range []string{"SELECT date'2024-01-02' - date'2024-01-01' AS d", "SELECT array(struct(INTERVAL 1 MONTH AS m)) AS d"} {
		if _, err := compileText(t, contracts.Spark, text); err == nil || !strings.Contains(err.Error(), `"d" has the type`) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
