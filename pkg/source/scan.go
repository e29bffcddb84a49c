package source

import (
	"context"
	"crypto/rand"
	"os"
	"runtime"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/files"
	"github.com/millrace-etl/millrace/pkg/store"
)

// Scanner reads files for a command that starts no run. What a scan writes stays in Scratch.
type Scanner struct {
	Objects  store.Objects // which must allow local files
	Timezone string
	Scratch  string // an absolute path
	// ChunkSize, unless 0, replaces the size that suits the files.
	ChunkSize int64
}

// Scan reads the files to their end.
func (s Scanner) Scan(ctx context.Context, found []contracts.NamedObject, options contracts.FileOptions) (files.Table, error) {
	scratch, err := os.MkdirTemp(s.Scratch, "scan-")
	if err != nil {
		return files.Table{}, err
	}
	inputs, size := Files(found)
	if s.ChunkSize == 0 {
		s.ChunkSize = ChunkSize(size)
	}
	kept := store.NewFolder(s.Scratch)
	return files.Scan(ctx, files.Request{
		Files: inputs, Options: options, Timezone: s.Timezone, Objects: s.Objects, Scratch: scratch,
		ChunkBytes: s.ChunkSize, Parallelism: runtime.GOMAXPROCS(0),
		Keep: func(ctx context.Context, path string) (contracts.Object, error) {
			entry, err := kept.Move(ctx, rand.Text(), path)
			if err != nil {
				return contracts.Object{}, err
			}
			return store.LocalObject(ctx, kept.Path(entry))
		},
	})
}
