package scan_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// drafted scans files, and counts the chunks that were made in vain and those in the table.
func drafted(t *testing.T, name string, texts ...string) (wasted, kept int, table scan.Table) {
	var paths []string
	for _, text := range texts {
		paths = append(paths, save(t, name, text))
	}
	request := requestFor(t, options{}, paths...)
	request.ChunkBytes = 4 << 10
	request.Parallelism = 1
	var made []contracts.Object
	request.Keep = func(ctx context.Context, path string) (contracts.Object, error) {
		made = append(made, must(objectstore.LocalObject(ctx, path)))
		return made[len(made)-1], nil
	}
	table = must(scan.Scan(t.Context(), request))
	if left := must(os.ReadDir(request.Scratch)); len(left) != len(made) {
		t.Errorf("%d files are left in scratch, of which %d were handed over", len(left), len(made))
	}
	return len(made) - len(table.Chunks), len(table.Chunks), table
}

func TestChunksAreRedoneOnlyForALaterType(t *testing.T) {
	lines := strings.Repeat(`{"n": 1, "tags": ["a"]}`+"\n", 1000)
	for name, c := range map[string]struct {
		texts   []string
		columns string
		redone  bool
	}{
		"steady.jsonl":  {[]string{lines, lines}, "n bigint, tags array<string>", false},
		"steady.csv.gz": {[]string{gzipped("n,m\n" + strings.Repeat("1,x\n", 3000))}, "n bigint, m string", false},
		"small.csv":     {slices.Repeat([]string{"n;m\n" + strings.Repeat("1,5;x\n", 50)}, 20), "n decimal(18,1), m string", false},
		"scale.jsonl":   {[]string{lines + `{"n": 1.5}` + "\n" + lines}, "n decimal(18,1), tags array<string>", true},
		"key.jsonl":     {[]string{lines, `{"late": true}`}, "n bigint, tags array<string>, late boolean", true},
	} {
		wasted, kept, table := drafted(t, name, c.texts...)
		if table.Schema.DDL() != c.columns || (wasted > 0) != c.redone || kept < 2 {
			t.Errorf("%s: %s in %d chunks, and %d more were made", name, table.Schema.DDL(), kept, wasted)
		}
	}
}

// With small chunks the guess keeps changing, and with large ones there is hardly any.
func TestAWrongGuessChangesNoRow(t *testing.T) {
	values := []string{
		"1", "1", "1", "null", "2.50", "1e30", `"x"`, `""`, `"01/02/2024"`, `"13/02/2024"`, `"2024-01-31T10:00:00Z"`, "true", "[]", "[1, null]", "[[], [2.5]]",
		"{}", `{"p": 1}`, `{"P": [{"q": "x"}, {}]}`, `{"q": null, "p": {"r": 123456789012345678901}}`, "broken",
	}
	rapid.Check(t, func(t *rapid.T) {
		usual := rapid.SliceOfN(rapid.SampledFrom(values), 3, 3).Draw(t, "usual")
		var paths []string
		for range rapid.IntRange(1, 2).Draw(t, "files") {
			text := "{}\n"
			for range rapid.IntRange(0, 4).Draw(t, "runs") {
				key := rapid.SampledFrom([]string{"a", "a", "A", "b"}).Draw(t, "key")
				text += strings.Repeat(fmt.Sprintf(`{"z": 1, %q: %s}`+"\n", key, rapid.SampledFrom(usual).Draw(t, "value")), 3)
			}
			paths = append(paths, save(t, "a.jsonl", text))
		}
		schema := rapid.SampledFrom([]string{"", "", "a array<int>, z int", "a map<string,struct<r:double>>", "a struct<p:int>, b date"}).Draw(t, "schema")
		request := requestFor(t, options{Format: "jsonl", MaxRejects: "100%", Schema: schema}, paths...)
		outcome := func(chunkBytes int64) string {
			request.ChunkBytes = chunkBytes
			table, err := scan.Scan(t.Context(), request)
			if err != nil {
				return err.Error()
			}
			return fmt.Sprint(table.Schema.DDL(), table.Report.Rejected, table.Report.Notes, rowsOf(t, request, table.Manifest))
		}
		if pieces, whole := outcome(rapid.Int64Range(60, 200).Draw(t, "chunk")), outcome(1<<20); pieces != whole {
			t.Fatalf("in pieces: %s\nwhole: %s", pieces, whole)
		}
	})
}

func TestABadRowLeavesNothingOfItsNestedValues(t *testing.T) {
	text := `{"a": [{"s": "x", "n": 1}, {"s": "lost", "n": 1.5}], "m": {}}` + "\n" +
		`{"a": [{"s": "lost"}], "m": {"1": 5, "01": 6}}` + "\n" +
		strings.Repeat(`{"a": [{"n": 2}, null, {"s": "y"}], "m": {"1": 5, "2": null}}`+"\n"+`{"a": []}`+"\n", 9)
	request := requestFor(t, options{MaxRejects: "2", Schema: "a array<struct<s:string,n:decimal(30,0)>>, m map<int,int>"}, save(t, "a.jsonl", text))
	got := rowsOf(t, request, must(scan.Scan(t.Context(), request)).Manifest)
	if want := slices.Repeat([]string{"[{'s': NULL, 'n': 2}, NULL, {'s': y, 'n': NULL}]|{1=5, 2=NULL}", "[]|∅"}, 9); !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

func TestTheFirstBadFileIsReportedWhicheverIsReadFirst(t *testing.T) {
	var paths []string
	for i := range 12 {
		paths = append(paths, save(t, fmt.Sprint(i, ".csv"), "id,name\n1,Ann\n2,Bo\n"+strings.Repeat("3,Cy,x\n", i/5)))
	}
	if _, err := scan.Scan(t.Context(), requestFor(t, options{}, paths...)); err == nil || !strings.HasPrefix(err.Error(), "5.csv, line 4") {
		t.Fatalf("got %v", err)
	}
}

func TestDeepListsKeepEveryKindOfValue(t *testing.T) {
	const inner = `{"s": "a\"b", "n": -1.50, "w": -123456789012345678901.5, "f": 1.5e300, "d": "2024-02-29", "t": "1969-12-31T10:00:00.5Z", "b": true, "e": []}`
	printed := func(depth int) string {
		deep := strings.Repeat("[", depth) + inner + ", null, {}" + strings.Repeat("]", depth)
		request := requestFor(t, options{}, save(t, "a.jsonl", `{"a": `+deep+"}\n{}\n"+`{"a": []}`))
		rows := rowsOf(t, request, must(scan.Scan(t.Context(), request)).Manifest)
		rows[0] = rows[0][depth : len(rows[0])-depth]
		return strings.Join(rows, "\n")
	}
	if deep, shallow := printed(12), printed(2); deep != shallow {
		t.Fatalf("deep: %s\nshallow: %s", deep, shallow)
	}
}
