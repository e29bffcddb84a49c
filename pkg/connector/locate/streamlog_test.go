package locate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/locate"
)

func TestOnlyAStreamsCommittedFilesAreFound(t *testing.T) {
	batch := func(names ...string) string {
		text := "v1"
		for _, name := range names {
			text += "\n" + `{"path":"s3a://bucket/out/` + name + `","size":1,"action":"add"}`
		}
		return text
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"flat/a.csv": "", "flat/b c.csv": "", "flat/failed.csv": "",
		"flat/_spark_metadata/0": batch("a.csv"), "flat/_spark_metadata/1": batch("b%20c.csv"), "flat/_spark_metadata/.2.tmp": batch("failed.csv"),
		"deep/k=1/a.json": "", "deep/k=2/b.json": "", "deep/k=2/failed.json": "",
		"deep/_spark_metadata/3": "old", "deep/_spark_metadata/9.compact": batch("k=1/a.json"), "deep/_spark_metadata/10": batch("k=2/b.json"),
		"gap/a.csv": "", "gap/_spark_metadata/1": batch("a.csv"),
		"cut/a.csv": "", "cut/_spark_metadata/0": "v1\n{",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for pattern, want := range map[string]string{
		"flat": "a.csv|b c.csv", "flat/*.csv": "a.csv|b c.csv", "flat/failed.csv": "failed.csv",
		"deep": "a.json|b.json", "deep/*/*.json": "a.json|b.json", "**/*.json": "a.json|b.json",
		"gap": "its batch 0 is missing", "cut": "its batch 0 cannot be read",
	} {
		found, err := locate.Local(t.Context(), dir, pattern)
		var names []string
		for _, file := range found {
			names = append(names, filepath.Base(file.Name))
		}
		if got := strings.Join(names, "|"); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", pattern, got, err, want)
		}
	}
}
