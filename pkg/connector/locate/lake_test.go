package locate

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

func TestLocalFilesAreNotListedDuringAPublish(t *testing.T) {
	dir := t.TempDir()
	for i, name := range []string{"part-00000-0123456789abcdef-5rows.parquet", "_millrace.publishing"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if found, err := Local(t.Context(), dir, "*.parquet"); (len(found) == 0) != (i == 1) || retryable.Is(err) != (i == 1) {
			t.Errorf("with %s: %v, %v", name, found, err)
		}
	}
}
