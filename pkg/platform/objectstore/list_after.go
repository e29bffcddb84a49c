package objectstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ListAfter implements Store.
func (f Folder) ListAfter(ctx context.Context, folder, after string) (entries []Entry, err error) {
	path, err := f.locate(folder + ".")
	if err != nil {
		return nil, err
	}
	var names []string
	dir, err := os.Open(path)
	if err == nil {
		names, err = dir.Readdirnames(0)
		err = errors.Join(err, dir.Close())
	}
	if isMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return name <= after || strings.HasPrefix(name, partialPrefix)
	})
	slices.Sort(names)
	for _, name := range names {
		info, err := os.Stat(filepath.Join(path, name))
		switch {
		case isMissing(err):
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			entries = append(entries, entryOf(folder+name, info))
		}
	}
	return entries, ctx.Err()
}

func (s s3Store) ListAfter(ctx context.Context, folder, after string) ([]Entry, error) {
	return s.list(ctx, folder, 1, s.prefix+folder+after)
}
