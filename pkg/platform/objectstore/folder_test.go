package objectstore_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore/storetest"
)

func TestFolder(t *testing.T) { storetest.Run(t, objectstore.NewFolder(t.TempDir())) }

func TestAKeyStaysInsideItsFolder(t *testing.T) {
	if _, err := objectstore.NewFolder(t.TempDir()).Put(t.Context(), "a/../../b", strings.NewReader(""), 0); err == nil {
		t.Error("stored outside the folder")
	}
}

func TestALocalFileThatChangesMidReadFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte("before"), 0o600); err != nil {
		t.Fatal(err)
	}
	object, _ := objectstore.LocalObject(t.Context(), path)
	if _, err := (objectstore.Objects{}).Open(t.Context(), object, 0, object.Size); err == nil {
		t.Error("a server opened its own file")
	}
	content, err := objectstore.Objects{AllowLocal: true}.Open(t.Context(), object, 0, object.Size)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	if err := os.WriteFile(path, []byte("afterwards"), 0o600); err != nil {
		t.Fatal(err)
	}
	if data, err := io.ReadAll(content); !errors.Is(err, objectstore.ErrChanged) {
		t.Errorf("got %q, %v", data, err)
	}
}
