package objectstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// idlePartial is how long nothing must have been written to a file before it counts as given up.
const idlePartial = 10 * time.Second

// DeleteDrafts removes what killed calls of Create and Put have left directly in a folder, which ends in a slash. A
// call that was only paused then fails with ErrExists, or with an error that is worth a repeat.
func DeleteDrafts(ctx context.Context, store Store, folder string) error {
	dir := store.Path(Entry{Key: folder + "."})
	if dir == "" { // S3 stores a small file in one request.
		return nil
	}
	names, err := store.Names(ctx, folder, "")
	for _, name := range names {
		if isAbandoned(dir, name) {
			err = errors.Join(err, store.Delete(ctx, folder+name))
		}
	}
	return err
}

func isAbandoned(dir, name string) bool {
	if strings.HasPrefix(name, partialPrefix) {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && time.Since(info.ModTime()) > idlePartial
	}
	// Create names its draft after the file, with the letters of rand.Text.
	const letters, count = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 26
	meant, isDraft := strings.CutSuffix(strings.TrimRight(name, letters), ".")
	return isDraft && len(name) > len(meant)+count && exists(filepath.Join(dir, meant))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
