package objectstore

import (
	"context"
	"io"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// AsOwn wraps Millrace's own store, so that the retryable errors that a task meets in it are marked as outages.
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

func (b ownBucket) ListAfter(ctx context.Context, folder, after string) ([]Entry, error) {
	return outage(b.s3Store.ListAfter(ctx, folder, after))
}

func (b ownBucket) Open(ctx context.Context, entry Entry, offset, length int64) (io.ReadCloser, error) {
	return outage(b.s3Store.Open(ctx, entry, offset, length))
}
