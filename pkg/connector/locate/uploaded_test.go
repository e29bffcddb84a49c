package locate_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
)

func TestAmongFindsWhatLocalDoes(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "job")
	var stored []contracts.NamedObject
	for _, name := range []string{"../up.csv", ".hidden.csv", "a.csv", "a[1].csv", "in/_SUCCESS", "in/b.csv", "in/deep/c.csv", "inner.csv"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		stored = append(stored, contracts.NamedObject{Name: name})
	}
	for _, pattern := range []string{"a.csv", "./a.csv", "a[1].csv", "*.csv", ".*.csv", "in", "in/", "in/*", "**/*.csv", "../*.csv", "{a,inner}.csv", "none.csv"} {
		want, _ := locate.Local(t.Context(), dir, pattern)
		if got := locate.Among(stored, pattern); !slices.EqualFunc(got, want, func(a, b contracts.NamedObject) bool { return a.Name == b.Name }) {
			t.Errorf("%s: got %v, want %v", pattern, got, want)
		}
	}
}
