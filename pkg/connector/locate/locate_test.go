package locate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/locate"
)

func TestLocal(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "jobs [old]")
	for _, name := range []string{
		"a.csv", "b.csv", "sales [1].csv", "~$a.csv", "in/x.csv", "in/_SUCCESS", "in/.x.crc", "in/deep/y.csv", "t/_c1=x/z", "t/_staged/z",
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for pattern, want := range map[string]string{
		"a.csv":         "a.csv",
		"sales [1].csv": "sales [1].csv",
		"*.csv":         "a.csv|b.csv|sales [1].csv",
		"{a,b}.csv":     "a.csv|b.csv",
		"in":            "in/deep/y.csv|in/x.csv",
		"in/*.csv":      "in/x.csv",
		"**/y.csv":      "in/deep/y.csv",
		"t":             "t/_c1=x/z",
		"in/_*":         "in/_SUCCESS",
		"*.tsv":         "no file matches; check the path (names that start with . or _ are passed over)",
		"in/x.cvs":      `no such file; did you mean "x.csv"?`,
	} {
		found, err := locate.Local(t.Context(), dir, pattern)
		names := make([]string, len(found))
		for i, file := range found {
			names[i] = file.Name
		}
		if got := strings.Join(names, "|"); got != want && (err == nil || !strings.HasSuffix(err.Error(), want)) {
			t.Errorf("%s: got %s, %v; want %s", pattern, got, err, want)
		}
	}
}
