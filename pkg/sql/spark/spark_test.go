package spark_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/sparktest"
)

func translate(query string) (spark.Query, error) {
	tables := map[string]contracts.Schema{}
	for name, ddl := range map[string]string{
		"Sales": "id int, shop int, amount decimal(10,2), note string, tags array<string>, buyer struct<name:string>",
		"shops": "id int, city string",
	} {
		schema, err := contracts.ParseSchema(ddl)
		if err != nil {
			return spark.Query{}, err
		}
		tables[name] = schema
	}
	return spark.Translate(query, spark.Options{Tables: tables, Timezone: "Europe/Berlin", ANSI: true})
}

func refusal(t *testing.T, err error) *spark.Error {
	t.Helper()
	var refused *spark.Error
	if !errors.As(err, &refused) {
		t.Fatalf("got %v, want a refusal", err)
	}
	return refused
}

func TestCheckListsWhatAQueryNeeds(t *testing.T) {
	got, err := spark.Check("WITH a AS (SELECT * FROM Sales)\nSELECT 'é', :day FROM a, sales, shops WHERE :day > :n", nil)
	must(t, err)
	want := spark.Outline{
		Tables: []spark.Name{{Name: "Sales", Line: 1, Column: 26}, {Name: "shops", Line: 2, Column: 33}},
		Params: []spark.Name{{Name: "day", Line: 2, Column: 13}, {Name: "n", Line: 2, Column: 52}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRefusalsSayWhereAndWhat(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id,\n  amuont FROM sales":                   `2:3 [UNRESOLVED_COLUMN.WITH_SUGGESTION] unknown column "amuont"; did you mean "amount"?`,
		"SELECT s.nite FROM sales s":                        `1:8 [UNRESOLVED_COLUMN.WITH_SUGGESTION] unknown column "s.nite"; did you mean "s.note"?`,
		"SELECT buyer.nam FROM sales":                       `1:8 [FIELD_NOT_FOUND] there is no field "nam"; did you mean "name"?`,
		"SELECT 1 FROM shop":                                `1:15 [TABLE_OR_VIEW_NOT_FOUND] unknown table "shop"; did you mean "shops"?`,
		"SELECT 'é', colaesce(id, 0) FROM sales":            `1:13 [UNRESOLVED_ROUTINE] unknown function "colaesce"; did you mean "coalesce"?`,
		"SELECT id FROM sales, shops":                       `1:8 [AMBIGUOUS_REFERENCE] more than one column is named "id"`,
		"SELECT note, sum(amount) FROM sales GROUP BY shop": "1:8 [MISSING_AGGREGATION] note is neither grouped nor aggregated",
		"SELECT id FROM sales WHERE tags > 1":               "1:28 [DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES] tags is array<string> and 1 is int",
		"SELECT nvl(id) FROM sales": "1:8 [WRONG_NUM_ARGS.WITHOUT_SUGGESTION] nvl takes 2 arguments, not 1; " +
			"write nvl(value, fallback)",
		"SELECT :day": `1:8 [UNBOUND_SQL_PARAMETER] unknown parameter "day"`,
		"SELECT id FROM sales QUALIFY rank() OVER () = 1":     "1:22 [PARSE_SYNTAX_ERROR] expected the end of the query",
		"SELECT 1; SELECT 2":                                  "1:11 [PARSE_SYNTAX_ERROR] a step holds one query",
		"DROP TABLE sales":                                    "1:1 [PARSE_SYNTAX_ERROR] expected a query",
		"SELECT * FROM read_csv('/etc/hosts')":                `1:15 [UNRESOLVED_ROUTINE] unknown function "read_csv"`,
		"SELECT id FROM sales WHERE rank() OVER (ORDER BY 1)": "1:28 [UNSUPPORTED_EXPR_FOR_OPERATOR] rank cannot stand in WHERE",
	} {
		_, err := translate(query)
		refused := refusal(t, err)
		if got := fmt.Sprintf("%d:%d %s", refused.Line, refused.Column, refused.Message); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
		}
	}
}

func TestFailuresSpeakOfTheUsersSQL(t *testing.T) {
	runner := newRunner(t)
	for query, want := range map[string]string{
		"SELECT CAST(num AS INT) FROM edges WHERE id = 9": "[CAST_INVALID_INPUT] 'abc' is not a valid int; " +
			"use try_cast for NULL instead (in CAST(num AS INT))",
		"SELECT id / n FROM edges": "[DIVIDE_BY_ZERO] division by zero; use try_divide, try_mod or nullif for NULL instead (in id / n)",
		"SELECT ai[1] FROM edges WHERE id = 3": "[INVALID_ARRAY_INDEX] index 1 is outside an array of 1 elements; " +
			"use get for NULL instead (in ai[1])",
		"SELECT i + 1 FROM edges": "[ARITHMETIC_OVERFLOW] 2147483647 + 1 overflows; " +
			"cast an operand to a wider type, or use try_add, try_subtract or try_multiply",
		"SELECT (SELECT id FROM edges)": "[SCALAR_SUBQUERY_TOO_MANY_ROWS] a subquery used as a value returned more than one row",
	} {
		answer, err := runner.Answer(t.Context(), sparktest.Question{SQL: query})
		must(t, err)
		if answer.Message != want {
			t.Errorf("%s\ngot  %s\nwant %s", query, answer.Message, want)
		}
	}
}

func TestOnlyWhatIsRowWiseSplits(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id, amount * 2 AS x, x + 1, uuid() FROM sales WHERE note > ''":           "Sales",
		"WITH s AS (SELECT explode(tags) t FROM sales) SELECT t FROM s":                  "Sales",
		"SELECT id FROM sales UNION ALL SELECT shop FROM sales":                          "Sales",
		"SELECT * FROM sales UNPIVOT (v FOR k IN (id, shop))":                            "Sales",
		"SELECT * FROM sales LEFT JOIN VALUES (1) v(shop) USING (shop)":                  "Sales",
		"SELECT * FROM sales s JOIN shops p ON s.shop = p.id":                            "Sales shops",
		"SELECT * FROM sales s LEFT JOIN shops p ON s.shop = p.id":                       "Sales",
		"SELECT * FROM sales s RIGHT JOIN shops p ON s.shop = p.id":                      "shops",
		"SELECT * FROM sales WHERE shop NOT IN (SELECT id FROM shops)":                   "Sales",
		"SELECT * FROM sales s FULL JOIN shops p ON s.shop = p.id":                       "",
		"SELECT * FROM VALUES (1) v(shop) LEFT JOIN sales USING (shop)":                  "",
		"SELECT * FROM sales a JOIN sales b ON a.id = b.shop":                            "",
		"WITH s AS (SELECT id FROM sales) SELECT * FROM s a, s b":                        "",
		"SELECT * FROM sales WHERE id IN (SELECT shop FROM sales)":                       "",
		"SELECT id, (SELECT max(id) FROM sales) FROM sales":                              "",
		"SELECT id FROM shops WHERE EXISTS (SELECT 1 FROM sales WHERE shop = shops.id)":  "shops",
		"SELECT * FROM sales, (SELECT rand())":                                           "",
		"SELECT * FROM sales, (SELECT * FROM shops LIMIT 1)":                             "",
		"SELECT id FROM sales UNION ALL SELECT 1":                                        "",
		"SELECT id FROM sales UNION ALL SELECT id FROM shops":                            "",
		"SELECT id FROM sales UNION SELECT id FROM sales":                                "",
		"SELECT DISTINCT id FROM sales":                                                  "",
		"SELECT count(*) FROM sales":                                                     "",
		"SELECT id FROM sales LIMIT 5":                                                   "",
		"SELECT id FROM sales ORDER BY id":                                               "",
		"SELECT id + count(*) OVER () FROM sales":                                        "",
		"SELECT monotonically_increasing_id() FROM sales":                                "",
		"SELECT * FROM (SELECT shop, id FROM sales) PIVOT (max(id) FOR shop IN (1))":     "",
		"SELECT * FROM sales s, LATERAL (SELECT id FROM sales WHERE shop = s.id) others": "",
		"SELECT 1": "",
	} {
		got, err := translate(query)
		must(t, err)
		if !slices.Equal(got.Splittable, strings.Fields(want)) || got.RowWise != (want != "" && len(got.Inputs) == 1) {
			t.Errorf("%s splits on %v, row-wise %t; want %q", query, got.Splittable, got.RowWise, want)
		}
	}
}

func TestInputsAreTheTablesThatAreRead(t *testing.T) {
	got, err := translate("WITH shops AS (SELECT 1 id) SELECT (SELECT max(id) FROM SALES) FROM shops")
	must(t, err)
	if !slices.Equal(got.Inputs, []string{"Sales"}) {
		t.Errorf("got %v", got.Inputs)
	}
}

func nested(template, seed string, depth int) string {
	for range depth {
		seed = strings.Replace(template, "#", seed, 1)
	}
	return seed
}

func TestLimits(t *testing.T) {
	wide := "WITH t0 AS (SELECT * FROM sales)"
	for i := range 30 {
		wide += fmt.Sprintf(", t%d AS (SELECT *, * FROM t%d)", i+1, i)
	}
	for want, queries := range map[string][]string{
		"the limit is 1048576": {"SELECT 1" + strings.Repeat(" ", 1<<20)},
		"256": {
			"SELECT " + strings.Repeat("(", 100_000),
			"SELECT " + strings.Repeat("- ", 100_000) + "1",
			"SELECT " + strings.Repeat("NOT ", 100_000) + "true",
			"SELECT 1 a0" + doublings("a%d a%d", 9000),
			"SELECT 1" + strings.Repeat(" + 1", 100_000),
			"SELECT " + strings.Repeat("CASE WHEN ", 100_000),
			"SELECT 1" + strings.Repeat(" UNION SELECT 1 EXCEPT SELECT 1", 1000),
			"SELECT 1 FROM shops" + strings.Repeat(", shops", 100_000),
			"SELECT CAST(1 AS " + strings.Repeat("ARRAY<", 100_000) + ")",
		},
		"10000 set operators": {"SELECT 1" + strings.Repeat(" UNION SELECT 1", 50_000)},
		"4096 grouping sets":  {"SELECT 1 FROM sales GROUP BY CUBE (id" + strings.Repeat(", id", 40) + ")"},
		"10000 columns":       {wide + " SELECT 1 FROM t30"},
		"type is too large":   {"SELECT id a0" + doublings("struct(a%[1]d AS x, a%[1]d AS y) a%d", 60) + " FROM sales"},
	} {
		for _, query := range queries {
			if _, err := translate(query); !strings.Contains(refusal(t, err).Message, want) {
				t.Errorf("%.60s: got %v, want %q", query, err, want)
			}
		}
	}
}

// Spark itself runs out of stack on a union of this length, so there is no recorded answer.
func TestAUnionOfThousandsOfParts(t *testing.T) {
	for operator, want := range map[string]string{" UNION ALL ": "[3000,1498500]", " UNION ": "[1000,499500]"} {
		parts := make([]string, 3000)
		for i := range parts {
			parts[i] = fmt.Sprintf("SELECT %d AS k", i%1000)
		}
		parts[1500] = "SELECT 500L"
		query := "SELECT count(*), sum(k) FROM (" + strings.Join(parts, operator) + ")"
		answer, err := newRunner(t).Answer(t.Context(), sparktest.Question{SQL: query})
		must(t, err)
		if len(answer.Rows) != 1 || string(answer.Rows[0]) != want {
			t.Errorf("%s gives %s %s, want %s", operator, answer.Rows, answer.Message, want)
		}
	}
}

func TestCheckListsTheTableBehindAnIdentifier(t *testing.T) {
	params := map[string]spark.Param{"t": {Type: contracts.Of(contracts.String), Text: "sal"}}
	got, err := spark.Check("SELECT 1 FROM IDENTIFIER(:t || 'es')", params)
	must(t, err)
	if len(got.Tables) != 1 || got.Tables[0].Name != "sales" || len(got.Params) != 1 {
		t.Errorf("got %v", got)
	}
}

func doublings(format string, count int) string {
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, ", "+format, i, i+1)
	}
	return list.String()
}

func TestSQLGrowsInStepWithNesting(t *testing.T) {
	queries := []func(depth int) string{
		func(depth int) string {
			return "SELECT id a0" + doublings("a%[1]d / a%[1]d a%d", depth) + " FROM sales"
		},
		func(depth int) string {
			return "WITH t0 AS (SELECT id FROM sales)" + doublings("t%[2]d AS (SELECT id FROM t%[1]d UNION ALL SELECT id FROM t%[1]d)", depth) + " SELECT 1"
		},
		func(depth int) string {
			return nested("SELECT max(id) id FROM sales WHERE (id, id) IN (SELECT id, id FROM (#))", "SELECT 1 id", depth/2)
		},
	}
	for _, template := range []string{
		"CAST(CAST(# AS STRING) AS INT)", "CAST(# / amount AS DECIMAL(30,4))", "1 / #", "nullif(#, 1)", "if(# BETWEEN 1 AND 2, 1, 0)",
		"CASE # WHEN 1 THEN 2 WHEN 3 THEN 4 END", "array(id)[#]", "if(# > 1 AND 1 / id > 1, 1, 0)", "try_add(#, 1)", "#  % shop",
		"CAST(CAST(CAST(CAST(# AS TIMESTAMP) AS STRING) AS TIMESTAMP) AS INT)", "avg(#) OVER ()", "median(#) OVER ()",
		"transform(array(#), x -> x * x)[0]", "greatest(array(#), array(1))[0]", "(SELECT avg(#) FROM sales)",
	} {
		queries = append(queries, func(depth int) string { return "SELECT " + nested(template, "id", depth) + " AS x FROM sales" })
	}
	for _, query := range queries {
		shallow, err := translate(query(16))
		must(t, err)
		deep, err := translate(query(32))
		must(t, err)
		if len(deep.SQL) > 3*len(shallow.SQL) {
			t.Errorf("%s: twice the depth takes %d bytes for %d", query(2), len(deep.SQL), len(shallow.SQL))
		}
	}
}

// FuzzTranslate wants SQL, or a refusal at a place in the text, for any text at all.
func FuzzTranslate(f *testing.F) {
	cases, err := sparktest.ReadCases("testdata/cases.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	toOurTables := strings.NewReplacer("employees", "shops", "name", "city", "orders", "sales", "events", "sales", "price", "amount", "qty", "shop")
	for _, c := range cases {
		f.Add(toOurTables.Replace(c.SQL))
	}
	f.Fuzz(func(t *testing.T, query string) {
		_, checkErr := spark.Check(query, nil)
		translated, err := translate(query)
		if err == nil {
			if checkErr != nil || translated.SQL == "" || len(translated.Schema) == 0 {
				t.Fatalf("Check says %v, and Translate gives %+v", checkErr, translated)
			}
			return
		}
		if refused := refusal(t, err); refused.Line < 1 || refused.Line > 1+strings.Count(query, "\n") || refused.Column < 1 {
			t.Fatalf("refused at %d:%d", refused.Line, refused.Column)
		}
	})
}
