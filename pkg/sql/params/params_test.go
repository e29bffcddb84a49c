package params

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

var (
	all      = []Dialect{MySQL, PostgreSQL, ClickHouse, DuckDB}
	standard = []Dialect{PostgreSQL, DuckDB}
	escaping = []Dialect{MySQL, ClickHouse}
)

// Each script's statements are joined by |, with each parameter as <name>.
var scripts = []struct {
	dialects     []Dialect
	script, want string
}{
	{all, "SELECT :a, (:b), 1+:a LIMIT :n", "SELECT <a>, (<b>), 1+<a> LIMIT <n>"},
	{all, " ;a;; -- x;\n b /* ; :c */ c -- :d\n;", "a|b /* ; :c */ c"},
	{all, `SELECT ':a;''', ":b;""", :c`, `SELECT ':a;''', ":b;""", <c>`},
	{all, "SELECT a::int, :b::date, @x:=1, 12:30, :1, : a LIMIT:n", "SELECT a::int, <b>::date, @x:=1, 12:30, :1, : a LIMIT<n>"},
	{all, "-- nothing\n/* at all */", ""},
	{escaping, `SELECT '\':a', "\":b", :c, ` + "`:d;`", `SELECT '\':a', "\":b", <c>, ` + "`:d;`"},
	{standard, `SELECT '\', :a, E'\':b', type'\', :c`, `SELECT '\', <a>, E'\':b', type'\', <c>`},
	{standard, "SELECT $$;:a$$, $x$ $$ :b $x$, $1, a$b$, :c", "SELECT $$;:a$$, $x$ $$ :b $x$, $1, a$b$, <c>"},
	{standard, "SELECT 1 /* /* :a */ :b */ --x\r, :c", "SELECT 1 /* /* :a */ :b */ --x\r, <c>"},
	{standard, "SELECT a[:n], a[1:n], a[m :n], f(x)[:n], a[(:i)], a[1: :n], a[1+:i]", "SELECT a[:n], a[1:n], a[m :n], f(x)[:n], a[(<i>)], a[1: <n>], a[1+<i>]"},
	{standard, "SELECT [:a], ARRAY[:a, CASE WHEN x THEN :b END], j ? :k", "SELECT [<a>], ARRAY[<a>, CASE WHEN x THEN <b> END], j ? <k>"},
	{[]Dialect{DuckDB}, "SELECT {'a':b, c :d, e: :f}, n:x, lambda x:x", "SELECT {'a':b, c :d, e: <f>}, n:x, lambda x:x"},
	{[]Dialect{ClickHouse}, "SELECT c ? :a :b, {p:UInt8}, m[:k], :z // :y\n# :x\n", "SELECT c ? <a> :b, {p:UInt8}, m[<k>], <z>"},
	{[]Dialect{MySQL}, "SELECT 1--:a, `\\`, :b /* /* */ #:c\n;/*!40101 SET a=1 */", "SELECT 1--<a>, `\\`, <b>|/*!40101 SET a=1 */"},
	{
		[]Dialect{MySQL},
		"CREATE PROCEDURE p() BEGIN l:LOOP IF a THEN b; END IF; END LOOP; CASE WHEN a THEN b; END CASE; END; BEGIN; CALL p()",
		"CREATE PROCEDURE p() BEGIN l:LOOP IF a THEN b; END IF; END LOOP; CASE WHEN a THEN b; END CASE; END|BEGIN|CALL p()",
	},
	{all, "CREATE VIEW v AS SELECT event, begin FROM t; b", "CREATE VIEW v AS SELECT event, begin FROM t|b"},
	{
		[]Dialect{PostgreSQL},
		"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END; CREATE RULE r DO (a; b); c",
		"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END|CREATE RULE r DO (a; b)|c",
	},
}

func marked(t *testing.T, statement Statement) string {
	params := map[string]contracts.Param{}
	for _, name := range statement.Names() {
		params[name] = contracts.Param{Text: name}
	}
	text, _, err := statement.Bind(params, func(_ int, value contracts.Param) string { return "<" + value.Text + ">" })
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestSplit(t *testing.T) {
	for _, c := range scripts {
		for _, dialect := range c.dialects {
			statements, err := Split(dialect, c.script)
			var got []string
			for _, statement := range statements {
				got = append(got, marked(t, statement))
			}
			if err != nil || strings.Join(got, "|") != c.want {
				t.Errorf("dialect %d: %q gave %q, %v", dialect, c.script, got, err)
			}
		}
	}
}

func TestBindNumbersEachUse(t *testing.T) {
	statement, _ := One(PostgreSQL, "\n(select :a, :b,\n :a);")
	params := map[string]contracts.Param{"a": {Text: "'; --"}, "b": {Text: "2"}}
	mark := func(number int, _ contracts.Param) string { return fmt.Sprint("$", number) }
	text, values, err := statement.Bind(params, mark)
	if err != nil || text != "(select $1, $2,\n $3)" || values[2].Text != "'; --" || statement.Verb != "SELECT" || statement.Line != 2 {
		t.Errorf("got %q, %v, %v from %+v", text, values, err, statement)
	}
	statement, _ = One(MySQL, "SELECT\n:regoin")
	if _, _, err := statement.Bind(map[string]contracts.Param{"region": {}}, mark); err == nil ||
		!strings.Contains(err.Error(), "line 2: unknown parameter :regoin") || !strings.Contains(err.Error(), "region") {
		t.Errorf("got %v", err)
	}
}

func TestOneRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"; -- x": "empty", "a;\nb": "line 2: a query is one statement", "a\n'b": "line 2: the quote", "a /* b": "never closed",
		"$x$ a $y$": "never closed", "SELECT 1) AS q, (SELECT 2": "closes nothing",
	} {
		if _, err := One(PostgreSQL, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

// A statement, taken alone, must split into itself with the same parameters.
func FuzzSplit(f *testing.F) {
	for _, c := range scripts {
		f.Add(uint8(c.dialects[0]), c.script)
	}
	f.Fuzz(func(t *testing.T, choice uint8, script string) {
		dialect := all[int(choice)%len(all)]
		statements, _ := Split(dialect, script)
		for _, statement := range statements {
			if dialect == MySQL && strings.HasSuffix(statement.Text, "--") {
				continue // two minus signs, which at the very end are a comment
			}
			again, err := One(dialect, statement.Text)
			if err != nil || again.Text != statement.Text || !slices.Equal(again.Names(), statement.Names()) || marked(t, again) == "" {
				t.Fatalf("%+v became %+v, %v", statement, again, err)
			}
		}
	})
}
