package store_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/store"
	"github.com/millrace-etl/millrace/pkg/store/storetest"
)

func TestFolder(t *testing.T) { storetest.Run(t, store.NewFolder(t.TempDir())) }

func TestAKeyStaysInsideItsFolder(t *testing.T) {
	if _, err := store.NewFolder(t.TempDir()).Put(t.Context(), "a/../../b", strings.NewReader(""), 0); err == nil {
		t.Error("stored outside the folder")
	}
}

func TestALocalFileThatChangesMidReadFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte("before"), 0o600); err != nil {
		t.Fatal(err)
	}
	object, _ := store.LocalObject(t.Context(), path)
	if _, err := (store.Objects{}).Open(t.Context(), object, 0, object.Size); err == nil {
		t.Error("a server opened its own file")
	}
	content, err := store.Objects{AllowLocal: true}.Open(t.Context(), object, 0, object.Size)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	if err := os.WriteFile(path, []byte("afterwards"), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := io.ReadAll(content); !errors.Is(err, store.ErrChanged) {
		t.Errorf("got %q, %v", data, err)
	}
}
