package objectstore_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func TestDeleteDraftsSparesCallsThatMayGoOn(t *testing.T) {
	dir := t.TempDir()
	stays := map[string]bool{
		"1.json": true, "1.json.CRC": true, "1.json." + rand.Text(): false, "2.json." + rand.Text(): true,
		".millrace-partial-fresh": true, ".millrace-partial-idle": false,
	}
	for name := range stays {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, age := range map[string]time.Duration{".millrace-partial-fresh": -time.Hour, ".millrace-partial-idle": time.Hour} {
		if err := os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	if err := objectstore.DeleteDrafts(t.Context(), objectstore.NewFolder(filepath.Dir(dir)), filepath.Base(dir)+"/"); err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
