package objectstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"
)

// In a folder, a file's version comes from its inode and its time, which a copy of the folder does not keep. So a file
// of Millrace's own that can be replaced is known by a digest of its content too. The digest is noted under the version
// that it was made of, so each version is hashed once.

// DigestFolder has a note for each such file, under the file's own key.
const DigestFolder = "digests/"

// digestMark separates the two parts of a version that has a digest.
const digestMark = "#"

// PutWithDigest is Put, and hashes the content on its way so that WithDigest need not read it.
func PutWithDigest(ctx context.Context, store Store, key string, content io.Reader, size int64) (Entry, error) {
	if !needsDigest(store) {
		return store.Put(ctx, key, content, size)
	}
	hash := sha256.New()
	entry, err := store.Put(ctx, key, io.TeeReader(content, hash), size)
	if err == nil {
		noteDigest(ctx, store, entry, hash.Sum(nil))
	}
	return entry, err
}

func needsDigest(store Store) bool {
	_, isFolder := store.(Folder)
	return isFolder
}

// noteDigest returns the version with its digest. Without the note, the file is only hashed again.
func noteDigest(ctx context.Context, store Store, entry Entry, digest []byte) string {
	version := entry.Version + digestMark + hex.EncodeToString(digest)
	_, _ = store.Put(ctx, DigestFolder+entry.Key, strings.NewReader(version), int64(len(version)))
	return version
}

// WithDigest returns an entry's version in a form by which Objects also finds it in a copy of the store.
func WithDigest(ctx context.Context, store Store, entry Entry) (version string, err error) {
	if !needsDigest(store) {
		return entry.Version, nil
	}
	var noted strings.Builder
	note, err := store.Stat(ctx, DigestFolder+entry.Key)
	if err == nil {
		err = copyWhole(ctx, &noted, store, note)
	}
	if err == nil && strings.HasPrefix(noted.String(), entry.Version+digestMark) {
		return noted.String(), nil
	}
	hash := sha256.New()
	if err := copyWhole(ctx, hash, store, entry); err != nil {
		return "", err
	}
	return noteDigest(ctx, store, entry, hash.Sum(nil)), nil
}

func copyWhole(ctx context.Context, to io.Writer, store Store, entry Entry) error {
	content, err := store.Open(ctx, entry, 0, entry.Size)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, content)
	return errors.Join(err, content.Close())
}

// presentVersion returns the version under which the store has an entry's content now, or else the entry's own.
func presentVersion(ctx context.Context, store Store, entry Entry) (string, error) {
	version, digest, hasDigest := strings.Cut(entry.Version, digestMark)
	if !hasDigest {
		return version, nil
	}
	now, err := store.Stat(ctx, entry.Key)
	if err != nil || now.Version == version || now.Size != entry.Size {
		return version, err
	}
	current, err := WithDigest(ctx, store, now)
	if strings.HasSuffix(current, digestMark+digest) {
		return now.Version, nil
	}
	return version, err
}
