// Package objectstore keeps files under keys, in a folder or on S3.
package objectstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"
)

// The errors that callers tell apart.
var (
	ErrNotFound = errors.New("no such file")
	ErrExists   = errors.New("the file exists")
	ErrChanged  = errors.New("the file changed while it was being read; run again once nothing writes to it")
)

// AnyDepth lists all that is under a folder.
const AnyDepth = 1 << 20

// Entry describes a stored file.
type Entry struct {
	Key      string
	Size     int64
	Version  string // changes when the content does
	Modified time.Time
}

// AnyVersion stands for the version of an entry that is known by its key and size alone.
const AnyVersion = "*"

// matches reports whether the file that is stored now is the one that the entry describes.
func (e Entry) matches(now Entry) bool {
	if e.Version == AnyVersion {
		return e.Size == now.Size
	}
	return e.Version == now.Version
}

// Store is safe for concurrent use. Keys are relative paths with forward slashes.
type Store interface {
	// Put stores all of r, or nothing if reading it fails. size is -1 when unknown.
	Put(ctx context.Context, key string, r io.Reader, size int64) (Entry, error)
	// Move stores the local file at path, which the caller must not use again.
	Move(ctx context.Context, key, path string) (Entry, error)
	// Create stores a small file, whole and lastingly, or fails with ErrExists. Of several calls for one key at most one
	// succeeds. One that is cut short may leave a file whose key is this one, a dot and some letters.
	Create(ctx context.Context, key string, content []byte) error
	// Rename gives a stored file another key, under which it shows whole and lasts. It fails with
	// ErrNotFound if there is no such file. One that is cut short may leave the file under both keys.
	// After it has succeeded or found no file, no other call with these keys can still take effect.
	Rename(ctx context.Context, from, to string) error
	Stat(ctx context.Context, key string) (Entry, error)
	// Open reads length bytes from offset. Opening or reading fails with ErrChanged unless all of them
	// come from the entry's version.
	Open(ctx context.Context, entry Entry, offset, length int64) (io.ReadCloser, error)
	// Path returns where the entry lies on this machine, or "" if it does not.
	Path(entry Entry) string
	// URL is where the store lies, as in s3://bucket/prefix or file:///dir, with no credentials and nothing escaped.
	URL() string
	// List returns the files under a folder, ordered by key. The folder is "" or ends in a slash. A depth
	// of 1 leaves out its subfolders.
	List(ctx context.Context, folder string, depth int) ([]Entry, error)
	// ListAfter is List at a depth of 1, for the files whose names sort after a text. The others cost little.
	ListAfter(ctx context.Context, folder, after string) ([]Entry, error)
	// Names names the files directly in a folder whose names start with the prefix.
	Names(ctx context.Context, folder, prefix string) ([]string, error)
	// Subfolders names the folders directly in a folder, which is "" or ends in a slash.
	Subfolders(ctx context.Context, folder string) ([]string, error)
	// Delete removes a file, if it is there.
	Delete(ctx context.Context, key string) error
	// DeleteFolder removes every file under folder + "/".
	DeleteFolder(ctx context.Context, folder string) error
	// Walk returns all that is under a folder, which is "" or ends in a slash. Unlike List it follows no link.
	Walk(ctx context.Context, folder string) (Tree, error)
	// MakeFolder makes a folder exist, even if it is empty. Its key ends in a slash.
	MakeFolder(ctx context.Context, folder string) error
	// DeleteEmptyFolder undoes MakeFolder. It leaves whatever is in the folder.
	DeleteEmptyFolder(ctx context.Context, folder string) error
	// Copy gives a stored file a second key, under which it shows whole and lasts. It fails with ErrNotFound if there
	// is no such file.
	Copy(ctx context.Context, from, to string) error
	// Ping checks that the store can be read, and says what kind it is.
	Ping(ctx context.Context) (string, error)
}

// Open connects to an s3:// or file:// URL.
func Open(location *url.URL) (Store, error) {
	switch location.Scheme {
	case "file":
		if location.Host != "" || location.Path == "" {
			return nil, errors.New("a folder's URL has three slashes and an absolute path: file:///dir")
		}
		return NewFolder(location.Path), nil
	case "s3":
		return openS3(location)
	default:
		return nil, fmt.Errorf("%s:// does not hold files; use s3:// or file://", location.Scheme)
	}
}
