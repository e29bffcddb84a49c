package fit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

func TestNulls(t *testing.T) {
	newChecker(t, fit.Options{}).expect(t, []edge{
		{from: "bigint", literal: "NULL", to: int8Type, becomes: "NULL"},
		{from: "string", literal: "NULL", to: date, becomes: "NULL"},
		{from: "void", literal: "NULL", to: arrayOf(date), becomes: "NULL"},
		{from: "bigint", literal: "NULL", to: notNull(int8Type), refused: "NULL does not fit Target, which takes no NULL"},
		{from: "void", literal: "NULL", to: notNull(text), refused: "takes no NULL"},
		{from: "array<int>", literal: "NULL", to: notNull(arrayOf(int8Type)), refused: "takes no NULL"},
		// A file's column without values is typed as text, so text goes into a nested column as long as it is NULL.
		{from: "string", literal: "NULL", to: arrayOf(int8Type), becomes: "NULL"},
		{from: "string", literal: "'[1]'", to: arrayOf(int8Type), refused: "takes no text"},
	})
}

func TestMisfitTellsHowDeepItsValueLies(t *testing.T) {
	c := newChecker(t, fit.Options{})
	lists := notNull(arrayOf(notNull(arrayOf(int8Type))))
	for literal, want := range map[string]int{"NULL": 0, "[NULL, [1]]": 1, "[[128]]": 2} {
		findings, _ := c.check(t, "array<array<int>>", literal, lists)
		if len(findings.Misfits) != 1 || findings.Misfits[0].Depth != want {
			t.Errorf("%s: got %+v; want the depth %d", literal, findings.Misfits, want)
		}
	}
}

func TestNestedValues(t *testing.T) {
	byName := structOf(fit.Column{Name: "b", Type: date}, fit.Column{Name: "A", Type: notNull(int8Type)})
	byPosition := structOf(fit.Column{Type: int8Type}, fit.Column{Type: text})
	const pair = "struct<a:int,b:string>"
	newChecker(t, fit.Options{}).expect(t, []edge{
		{from: "array<string>", literal: "['1.0', NULL]", to: arrayOf(int8Type), becomes: "[1, NULL]"},
		{from: "array<int>", literal: "[]", to: arrayOf(notNull(int8Type)), becomes: "[]"},
		{from: "array<int>", literal: "[1, NULL]", to: arrayOf(notNull(int8Type)), refused: `"c.element": NULL`},
		{from: "array<array<int>>", literal: "[[1], [2, 128]]", to: arrayOf(arrayOf(int8Type)), refused: `"c.element.element": the value "128"`},
		{from: "map<int,string>", literal: "MAP {1: '2024-01-01'}", to: mapOf(text, date), becomes: "{1=2024-01-01}"},
		{from: "map<int,int>", literal: "MAP {128: 1}", to: mapOf(int8Type, int8Type), refused: `"c.key": the value "128"`},
		{from: "map<int,int>", literal: "MAP {1: 128}", to: mapOf(int8Type, int8Type), refused: `"c.value": the value "128"`},
		{from: pair, literal: "{a: 1, b: '2024-01-01'}", to: byName, becomes: "{'b': 2024-01-01, 'A': 1}"},
		{from: pair, literal: "{a: 1, b: 'x'}", to: byPosition, becomes: "{'a': 1, 'b': x}"},
		{from: pair, literal: "NULL", to: byName, becomes: "NULL"},
		{from: pair, literal: "{a: NULL, b: NULL}", to: byName, refused: `"c.a": NULL`},
		{from: "array<" + pair + ">", literal: "[NULL, {a: 128, b: NULL}]", to: arrayOf(byName), refused: `"c.element.a": the value "128"`},
	})
}

func TestMatchRefusesBeforeAnyValue(t *testing.T) {
	table := []fit.Column{
		{Name: "id", Type: notNull(int8Type)},
		{Name: "note", Type: text},
		{Name: "Note", Type: notNull(text), HasDefault: true},
		{Name: "twice", Type: notNull(int8Type), Computed: true},
		{Name: "point", Type: structOf(fit.Column{Name: "x", Type: int8Type})},
		{Name: "shape", Type: target(fit.Type{Class: fit.Unsupported})},
	}
	for ddl, want := range map[string]string{
		"note string":                       `"id" (Target) has no default`,
		"id int, poynt int":                 `no column "poynt"`,
		"id int, NOTE string":               "could be any of",
		"id int, twice int":                 "computes its column",
		"id date":                           "date does not go into Target",
		"id int, note double":               "double does not go into Target",
		"id int, note binary":               "binary does not go into Target",
		"id int, point struct<y:int>":       "has other fields",
		"id int, point struct<x:int,y:int>": "has other fields",
		"id int, shape string":              "cannot write the type",
	} {
		if _, err := fit.Match(schemaOf(t, ddl), table, fit.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", ddl, err, want)
		}
	}
	plan, err := fit.Match(schemaOf(t, "Note string, ID int"), table, fit.Options{})
	must(t, err)
	if got := plan.Targets(); !slices.Equal(got, []string{"Note", "id"}) {
		t.Errorf("the load fills %q", got)
	}
}

// A sink skips a pass over each chunk when the plan has nothing to check.
func TestTypesThatHoldEveryValueNeedNoCheck(t *testing.T) {
	for _, c := range []struct {
		from, to string
		asText   bool
		checks   bool
	}{
		{from: "int", to: "bigint"},
		{from: "int", to: "decimal(12,2)"},
		{from: "int", to: "decimal(11,2)", checks: true},
		{from: "int", to: "double"},
		{from: "int", to: "float", checks: true},
		{from: "map<string,array<timestamp>>", to: "map<string,array<timestamp>>"},
		{from: "array<date>", to: "array<date>", asText: true, checks: true},
	} {
		load := connector.Load{Schema: schemaOf(t, "c "+c.from)}
		plan, err := fit.MatchSchema(load, schemaOf(t, "c "+c.to), func(string) bool { return c.asText })
		must(t, err)
		if plan.Checks() != c.checks {
			t.Errorf("%s into %s: checks = %t", c.from, c.to, plan.Checks())
		}
	}
}
