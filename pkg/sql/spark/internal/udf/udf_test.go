package udf_test

import (
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect gives a connection that has the function f, of one string.
func connect(t *testing.T, returns string, run func(*udf.Row) error) *sql.Conn {
	t.Helper()
	session, err := duck.Open(t.Context(), duck.Config{Scratch: t.TempDir(), Threads: 1})
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	parsed, err := contracts.ParseType(returns)
	must(t, err)
	function := &udf.Function{Name: "f", Params: []contracts.Type{{Kind: contracts.String}}, Returns: parsed, Run: run}
	must(t, function.Register(session.Conn))
	return session.Conn
}

// words sets a struct for each word, but NULL for an empty one.
func words(r *udf.Row) error {
	list := r.SetList(strings.Count(r.Text(0), " ") + 1)
	i := 0
	for word := range strings.SplitSeq(r.Text(0), " ") {
		if word != "" {
			item := list.Item(i)
			item.SetStruct()
			item.Field(0).SetText(word)
			item.Field(1).SetInt(int64(len(word)))
		}
		i++
	}
	return nil
}

func TestNestedResultsOverManyVectors(t *testing.T) {
	conn := connect(t, "array<struct<word:string,size:bigint>>", words)
	var different int
	must(t, conn.QueryRowContext(t.Context(), `
		SELECT count(*) FROM (SELECT if(r % 9 > 0, repeat(repeat('x', r % 31 + if(r % 500 = 1, 5000, 0)) || ' ', r % 7) || r, NULL) AS s FROM range(7000) t(r))
		WHERE f(s) IS DISTINCT FROM list_transform(string_split(s, ' '), lambda w: if(w <> '', {'word': w, 'size': strlen(w)}, NULL))`).Scan(&different))
	if different > 0 {
		t.Errorf("%d rows differ", different)
	}
	const allocating = `SELECT count(f('a few words, of which one is unquestionably long ' || r)) FROM range(100000) t(r)`
	allocations := testing.AllocsPerRun(1, func() { must(t, conn.QueryRowContext(t.Context(), allocating).Scan(new(int))) })
	if allocations > 20_000 {
		t.Errorf("100,000 rows take %.0f allocations", allocations)
	}
}

func TestFailuresReachTheQuery(t *testing.T) {
	for want, run := range map[string]func(*udf.Row) error{
		"no such thing": func(*udf.Row) error { return errors.New("no such thing") },
		"out of range":  func(r *udf.Row) error { r.SetInt(int64(r.Text(0)[9])); return nil },
	} {
		err := connect(t, "int", run).QueryRowContext(t.Context(), "SELECT f('a')").Scan(new(int))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
