package execute_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

func TestAChunkThatReadsShortIsCaught(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte("1,a\n2,b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	object, _ := objectstore.LocalObject(t.Context(), path)
	schema, _ := contracts.ParseSchema("n bigint, s string")
	for scanned, agrees := range map[int64]bool{2: true, 3: false} {
		text := &contracts.TextRange{Length: object.Size, Delimiter: ",", LongestRow: 4}
		input := contracts.Manifest{Schema: schema, Chunks: []contracts.Chunk{{Object: object, Rows: scanned, Text: text}}}
		for threads := 1; threads <= 2; threads++ { // our parser, then DuckDB's
			workspace := open(t, objectstore.Objects{}, map[string]contracts.Manifest{"a": input}, duck.Config{Scratch: t.TempDir(), Threads: threads})
			_, err := workspace.Count(t.Context(), compile.AllColumns("a", schema, ""))
			if err = cmp.Or(err, workspace.ConfirmRows(t.Context(), "a", input)); (err == nil) != agrees ||
				!agrees && !strings.Contains(err.Error(), "but 2 were read") {
				t.Errorf("%d rows scanned, %d threads: %v", scanned, threads, err)
			}
		}
	}
}

func open(t *testing.T, objects objectstore.Objects, inputs map[string]contracts.Manifest, config duck.Config) *execute.Workspace {
	objects.AllowLocal = true
	folder := filepath.Dir(t.TempDir()) // It holds all of the test's folders, so that its sessions reuse one DuckDB.
	ctx := duck.WithShared(t.Context(), duck.Shared{Folders: []string{folder}, SpillIn: folder})
	workspace, err := execute.Open(ctx, objects, inputs, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = workspace.Close() })
	return workspace
}
