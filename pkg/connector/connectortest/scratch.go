package connectortest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// runFolder holds every scratch folder and chunk, as a worker's folder for one run does.
var runFolder = filepath.Join(os.TempDir(), fmt.Sprint("millrace-connector-tests-", os.Getuid()))

// Scratch returns a new folder, which is removed when the test ends.
func Scratch(t Tester) string {
	Must(t, os.MkdirAll(runFolder, 0o700))
	dir, err := os.MkdirTemp(runFolder, "")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	return dir
}

// InRun returns the context that a worker gives to a connector, in which sessions reuse each other's DuckDB.
func InRun(ctx context.Context) context.Context {
	return duck.WithShared(ctx, duck.Shared{Folders: []string{runFolder}, SpillIn: runFolder})
}
