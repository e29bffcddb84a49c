package scan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// rewritten scans text so that all of it is rewritten, and returns what came of it.
func rewritten(t *testing.T, text string, chunkBytes int64) (outcome string, failed bool) {
	request := requestFor(t, options{FileColumn: "the file", MaxRejects: "100%"}, save(t, "table", text))
	request.ChunkBytes = chunkBytes
	table, err := scan.Scan(t.Context(), request)
	if err != nil {
		return "", true
	}
	outcome = fmt.Sprintln(table.Schema.DDL(), table.Rows(), table.Report.Rejected)
	if len(text) < 2<<10 { // A longer one makes too many chunks for DuckDB to open quickly.
		outcome += strings.Join(rowsOf(t, request, table.Manifest), "\n")
	}
	if table.Report.Rejects != nil {
		for _, reject := range rejectsOf(table) {
			outcome += fmt.Sprintln(reject.Line, reject.Row)
		}
	}
	return outcome, false
}

func FuzzScanIsTheSameInAnyChunks(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/saved/*/input.*[vnl]")) {
		f.Add(string(must(os.ReadFile(path))), uint8(20))
	}
	f.Fuzz(func(t *testing.T, text string, chunkBytes uint8) {
		whole, wholeFailed := rewritten(t, text, 1<<20)
		pieces, piecesFailed := rewritten(t, text, int64(chunkBytes)+1)
		if whole != pieces || wholeFailed != piecesFailed {
			t.Fatalf("as one chunk:\n%q\nin pieces:\n%q", whole, pieces)
		}
	})
}

// DuckDB must read the chunks that are left in place as the scanner itself does.
func FuzzInPlaceEqualsRewritten(f *testing.F) {
	for _, seed := range []string{"1,\"a\"\"\n\",2.5\n-0,\\,.5\n", "true,\" \",2024-01-31T10:00:00.5\r\nFALSE,\"\",2024-01-31\r\n", "\"1\", #,\"\"\n,\x00,\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		o := options{Delimiter: ",", Header: new(false), Format: "csv"}
		request := requestFor(t, o, save(t, "a.csv", text))
		inPlace, err := scan.Scan(t.Context(), request)
		if err != nil || len(inPlace.Chunks) == 0 || inPlace.Chunks[0].Text == nil {
			return
		}
		request.Options.FileColumn = "file"
		want := rowsOf(t, request, must(scan.Scan(t.Context(), request)).Manifest)
		for i, row := range rowsOf(t, request, inPlace.Manifest) {
			if row != strings.TrimSuffix(want[i], "|a.csv") {
				t.Fatalf("row %d is %q in place and %q rewritten", i, row, want[i])
			}
		}
	})
}
