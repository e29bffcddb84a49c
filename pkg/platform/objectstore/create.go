package objectstore

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// This file has the two calls by which processes that share only a store can agree on which of them goes first.

// Create implements Store. A hard link is the one way to give a whole file a name only if that name is free, on network
// file systems too.
func (f Folder) Create(_ context.Context, key string, content []byte) error {
	target, err := f.createParents(key)
	if err != nil {
		return err
	}
	draft := target + "." + rand.Text()
	defer os.Remove(draft)
	if err := os.WriteFile(draft, content, 0o644); err != nil {
		return err
	}
	err = SyncToDisk(draft)
	if err == nil {
		err = os.Link(draft, target)
	}
	switch {
	case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist) && exists(target):
		return fmt.Errorf("%s: %w", target, ErrExists)
	case errors.Is(err, fs.ErrNotExist): // Another process took the draft for a leftover.
		return retryable.Mark(fmt.Errorf("%s: %w", draft, ErrNotFound))
	case errors.Is(err, errors.ErrUnsupported), errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; the folder must be on a file system that has hard links", err)
	case err != nil:
		return err
	}
	return SyncToDisk(filepath.Dir(target))
}

// Names implements Store.
func (f Folder) Names(_ context.Context, folder, prefix string) (names []string, err error) {
	dir, err := f.locate(folder + ".")
	if err != nil {
		return nil, err
	}
	items, err := os.ReadDir(dir)
	if isMissing(err) {
		return nil, nil
	}
	for _, item := range items {
		if !item.IsDir() && strings.HasPrefix(item.Name(), prefix) {
			names = append(names, item.Name())
		}
	}
	return names, err
}

func (s s3Store) Create(ctx context.Context, key string, content []byte) error {
	// An upload in parts would lose the condition.
	options := minio.PutObjectOptions{DisableMultipart: true}
	options.SetMatchETagExcept("*")
	_, err := s.client.PutObject(ctx, s.bucket, s.prefix+key, bytes.NewReader(content), int64(len(content)), options)
	switch minio.ToErrorResponse(err).StatusCode {
	case http.StatusPreconditionFailed:
		return fmt.Errorf("%s: %w", key, ErrExists)
	case http.StatusConflict: // Another such request is under way.
		return retryable.Mark(s.explain(key, err))
	case http.StatusNotImplemented:
		return fmt.Errorf("%s: %w; the S3 server must support conditional writes (If-None-Match)", key, err)
	default:
		return s.explain(key, err)
	}
}

func (s s3Store) Names(ctx context.Context, folder, prefix string) (names []string, err error) {
	options := minio.ListObjectsOptions{Prefix: s.prefix + folder + prefix}
	for info := range s.client.ListObjectsIter(ctx, s.bucket, options) {
		if info.Err != nil {
			return nil, s.explain(folder, info.Err)
		}
		if !strings.HasSuffix(info.Key, "/") {
			names = append(names, path.Base(info.Key))
		}
	}
	return names, ctx.Err()
}

// NamesBeside is Store.Names in the store that holds the object. The folder is named like the object's key.
func (o Objects) NamesBeside(ctx context.Context, object contracts.Object, folder, prefix string) ([]string, error) {
	object.Key = folder
	object.Version = ""
	store, entry, err := o.resolve(ctx, object)
	if err != nil {
		return nil, err
	}
	return store.Names(ctx, entry.Key, prefix)
}
