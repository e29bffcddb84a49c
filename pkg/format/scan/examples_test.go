package scan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

type options = contracts.FileOptions

// example is a file, and either its table or a part of its error. The table is its schema, then a line for each row.
type example struct {
	text    string
	more    []string // further files
	options options
	zone    string
	want    string
	note    string
	error   string
}

func printed(t failer, request scan.Request, table scan.Table) string {
	t.Helper()
	return strings.Join(append([]string{table.Schema.DDL()}, rowsOf(t, request, table.Manifest)...), "\n")
}

// runExamples reads each file whole, then in the smallest chunks, then with the options that were decided.
func runExamples(t *testing.T, extension string, examples map[string]example) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var paths []string
			for i, text := range append([]string{e.text}, e.more...) {
				paths = append(paths, save(t, fmt.Sprintf("%c.%s", 'a'+i, extension), text))
			}
			request := requestFor(t, e.options, paths...)
			request.Timezone = e.zone
			whole := e.check(t, request, nil)
			request.ChunkBytes = 1
			pieces := e.check(t, request, &whole)
			if e.error == "" {
				request.Options = whole.Report.Decided
				e.note = ""
				e.check(t, request, &pieces)
			}
		})
	}
}

// check takes the table of the check before it, if any.
func (e example) check(t *testing.T, request scan.Request, checked *scan.Table) scan.Table {
	t.Helper()
	table, err := scan.Scan(t.Context(), request)
	if err != nil {
		if e.error == "" || !strings.Contains(err.Error(), e.error) {
			t.Fatalf("chunks of %d, schema %q: got the error %v, want %q", request.ChunkBytes, request.Options.Schema, err, e.error)
		}
		return table
	}
	if checked == nil || !sameChunks(checked.Manifest, table.Manifest) {
		if got := printed(t, request, table); got != e.want {
			t.Fatalf("chunks of %d, schema %q: got\n%s\nwant\n%s%s", request.ChunkBytes, request.Options.Schema, got, e.want, e.error)
		}
	}
	if e.note != "" && !slices.ContainsFunc(table.Report.Notes, func(note string) bool { return strings.Contains(note, e.note) }) {
		t.Fatalf("got the notes %q, want %q", table.Report.Notes, e.note)
	}
	return table
}
