package compute_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/compute"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/store"
)

func TestAChunkThatReadsShortIsCaught(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte("1,a\n2,b\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	object, _ := store.LocalObject(t.Context(), path)
	schema, _ := contracts.ParseSchema("n bigint, s string")
	for scanned, agrees := range map[int64]bool{2: true, 3: false} {
		text := &contracts.TextRange{Length: object.Size, Delimiter: ",", LongestRow: 4}
		input := contracts.Manifest{Schema: schema, Chunks: []contracts.Chunk{{Object: object, Rows: scanned, Text: text}}}
		workspace, err := compute.Open(t.Context(), store.Objects{AllowLocal: true}, map[string]contracts.Manifest{"a": input}, engine.Config{Scratch: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		if err := workspace.ConfirmRows(t.Context(), "a", input); (err == nil) != agrees {
			t.Errorf("%d rows scanned: %v", scanned, err)
		}
		_ = workspace.Close()
	}
}
