package scan_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func TestOnlyIrregularSpansAreRewritten(t *testing.T) {
	rows := strings.Repeat("1,\"a,\nb\"\r\n", 100)
	request := requestFor(t, options{}, save(t, "a.csv", "n,text\r\n"+rows+"2,3\" pipe\r\n"+rows))
	request.ChunkBytes = 200
	table := must(scan.Scan(t.Context(), request))
	var got []string
	rewritten := 0
	for _, chunk := range table.Chunks {
		if chunk.Text == nil {
			rewritten += int(chunk.Rows)
		}
		got = append(got, rowsOf(t, request, contracts.Manifest{Schema: table.Schema, Chunks: []contracts.Chunk{chunk}})...)
	}
	session, relation := openTable(t, request, table.Manifest)
	whole := printRows(t, session, table.Schema, relation.SQL)
	if rewritten < 1 || rewritten > 40 || len(got) != 201 || got[100] != `2|3" pipe` || !slices.Equal(got, whole) {
		t.Fatalf("%d rows are converted, of %q", rewritten, got)
	}
}

func TestRowsAcrossDuckDBsBuffers(t *testing.T) {
	for _, row := range []string{"1,\"a\"\"b\",\r\n", "1,\"\n2,x,y\n3,x,\",\n"} {
		request := requestFor(t, options{}, save(t, "a.csv", "n,a,b"+row[strings.LastIndex(row, ",")+1:]+strings.Repeat(row, 1<<20)))
		table := must(scan.Scan(t.Context(), request))
		session, relation := openTable(t, request, table.Manifest)
		var rows, distinct int
		must(0, session.QueryRowContext(t.Context(), "SELECT count(*), count(DISTINCT t) FROM ("+relation.SQL+") t").Scan(&rows, &distinct))
		if rows != 1<<20 || distinct != 1 || relation.Paths[0] != request.Files[0].Object.Key {
			t.Errorf("%q: %d rows, %d distinct, from %s", row, rows, distinct, relation.Paths[0])
		}
	}
}

func TestRowsThatGrowStayInOrder(t *testing.T) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "c%d,", i)
	}
	for i := range 20_000 {
		fmt.Fprintf(&text, "\n%d", i)
	}
	request := requestFor(t, options{PadRows: true, Delimiter: ","}, save(t, "a.csv", text.String()))
	table := must(scan.Scan(t.Context(), request))
	session, relation := openTable(t, request, table.Manifest)
	var inOrder bool
	must(0, session.QueryRowContext(t.Context(), "SELECT list(c0) = range(20000) FROM (SELECT c0 FROM ("+relation.SQL+") LIMIT 99999)").Scan(&inOrder))
	if !inOrder || len(table.Chunks) < 3 {
		t.Fatalf("in order: %t, in %d chunks", inOrder, len(table.Chunks))
	}
}

func TestQueriesSeeTheTablesTypes(t *testing.T) {
	request := requestFor(t, options{}, save(t, "a.csv", "n,s\n1.5,x\n2.25,7\n"))
	session, relation := openTable(t, request, must(scan.Scan(t.Context(), request)).Manifest)
	var got string
	err := session.QueryRowContext(t.Context(), "SELECT concat(CAST(n AS VARCHAR), TRY_CAST(s AS INT)) FROM ("+relation.SQL+")").Scan(&got)
	if err != nil || got != "1.50" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestSmallFilesShareAChunk(t *testing.T) {
	var paths []string
	for i := range 20 {
		paths = append(paths, save(t, "a.csv", fmt.Sprintf("n,m\n%d,0\n", i)))
	}
	if table := must(scan.Scan(t.Context(), requestFor(t, options{}, paths...))); len(table.Chunks) != 1 || table.Rows() != 20 {
		t.Fatalf("got %d rows in %d chunks", table.Rows(), len(table.Chunks))
	}
}

func TestAFileThatChangesFailsTheScan(t *testing.T) {
	path := save(t, "a.csv", "n,m\n1,2\n")
	request := requestFor(t, options{}, path)
	request.Progress = func(int64) { must(0, os.WriteFile(path, []byte("n,m\n1,2\n3,4\n"), 0o600)) }
	if _, err := scan.Scan(t.Context(), request); !errors.Is(err, objectstore.ErrChanged) {
		t.Fatalf("got %v", err)
	}
}

func BenchmarkScan(b *testing.B) {
	header, rows, _ := strings.Cut(string(must(os.ReadFile("../../../examples/hiring/hiring.csv"))), "\n")
	text := header + "\n" + strings.Repeat(rows, 2500)
	const record = `{"id": 1234567, "name": "Asha Berg", "joined": "2022-05-06", "pay": 225056.66, "skills": ["Java", "React"], "team": {"id": 17, "lead": false}}`
	for _, c := range []struct {
		name, text string
		options    options
	}{
		{"in-place.csv", text, options{}},
		{"rewritten.csv", text, options{FileColumn: "file"}},
		{"lines.jsonl", strings.Repeat(record+"\n", 300_000), options{}},
	} {
		path := save(b, c.name, c.text)
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.text)))
			for b.Loop() {
				request := requestFor(b, c.options, path)
				request.ChunkBytes = 32 << 20
				request.Parallelism = 0
				must(scan.Scan(b.Context(), request))
				must(0, os.RemoveAll(request.Scratch))
			}
		})
	}
}
