package duck_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace-etl/millrace/pkg/duck"
)

func TestASessionOpensOnlyItsOwnFiles(t *testing.T) {
	dir := t.TempDir()
	given := filepath.Join(dir, "given.txt")
	other := filepath.Join(dir, "other.txt")
	for _, path := range []string{given, other} {
		if err := os.WriteFile(path, []byte("text"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	session, err := duck.Open(t.Context(), duck.Config{Scratch: t.TempDir(), Inputs: []string{given}})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for statement, allowed := range map[string]bool{
		"FROM read_text(" + duck.Literal(given) + ")":       true,
		"FROM read_text(" + duck.Literal(other) + ")":       false,
		"COPY (SELECT 1) TO " + duck.Literal(other):         false,
		"ATTACH " + duck.Literal(filepath.Join(dir, "new")): false,
		"SET enable_external_access = true":                 false,
	} {
		if _, err := session.ExecContext(t.Context(), statement); (err == nil) != allowed {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestASessionKeepsToItsBounds(t *testing.T) {
	session, err := duck.Open(t.Context(), duck.Config{Scratch: t.TempDir(), Threads: 3, Memory: 128 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	var bounds string
	err = session.QueryRowContext(t.Context(), "SELECT current_setting('threads') || ' ' || current_setting('memory_limit')").Scan(&bounds)
	if err != nil || bounds != "3 128.0 MiB" {
		t.Errorf("got %q, %v", bounds, err)
	}
}
