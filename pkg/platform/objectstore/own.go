package objectstore

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// AsOwn is for Millrace's own store: the passing faults that a task can meet in it become outages.
func AsOwn(s Store) Store {
	if remote, isRemote := s.(s3Store); isRemote {
		return ownBucket{remote}
	}
	return s
}

type ownBucket struct{ s3Store }

func outage[T any](value T, err error) (T, error) {
	if retryable.Is(err) {
		err = retryable.Outage(err)
	}
	return value, err
}

func (b ownBucket) Put(ctx context.Context, key string, r io.Reader, size int64) (Entry, error) {
	return outage(b.s3Store.Put(ctx, key, r, size))
}

func (b ownBucket) Move(ctx context.Context, key, path string) (Entry, error) {
	return outage(b.s3Store.Move(ctx, key, path))
}

func (b ownBucket) Stat(ctx context.Context, key string) (Entry, error) {
	return outage(b.s3Store.Stat(ctx, key))
}

func (b ownBucket) List(ctx context.Context, folder string, depth int) ([]Entry, error) {
	return outage(b.s3Store.List(ctx, folder, depth))
}

func (b ownBucket) Open(ctx context.Context, entry Entry, offset, length int64) (io.ReadCloser, error) {
	return outage(b.s3Store.Open(ctx, entry, offset, length))
}

// Tidier is a store in which a killed process can leave part of a file, which no listing shows.
type Tidier interface {
	// DropUnfinished removes such parts under folder + "/" that date from before a moment.
	DropUnfinished(ctx context.Context, folder string, before time.Time) error
}

// DropUnfinished implements Tidier.
func (s s3Store) DropUnfinished(ctx context.Context, folder string, before time.Time) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for upload := range s.client.ListIncompleteUploads(ctx, s.bucket, s.prefix+folder+"/", true) {
		err := upload.Err
		if err == nil && upload.Initiated.Before(before) {
			err = minio.Core{Client: s.client}.AbortMultipartUpload(ctx, s.bucket, upload.Key, upload.UploadID)
		}
		if err != nil {
			return s.explain(folder, err)
		}
	}
	return nil
}

// DropUnfinished implements Tidier.
func (f Folder) DropUnfinished(_ context.Context, folder string, before time.Time) error {
	root, err := f.locate(folder)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, item fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(item.Name(), partialPrefix) {
			var info fs.FileInfo
			if info, err = item.Info(); err == nil && info.ModTime().Before(before) {
				err = os.Remove(path)
			}
		}
		if isMissing(err) {
			return nil
		}
		return err
	})
}
