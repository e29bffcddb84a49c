package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// partialPrefix starts the name of a file that is still being written.
const partialPrefix = ".millrace-partial-"

// Folder is a Store on this machine's file system.
type Folder struct {
	root     string
	confined bool
}

// NewFolder keeps files under root, which is created when the first is stored.
func NewFolder(root string) Folder { return Folder{root: root} }

func (f Folder) locate(key string) (string, error) {
	if !filepath.IsLocal(key) {
		return "", fmt.Errorf("%q is outside the folder", key)
	}
	if f.confined {
		if err := f.checkLinks(key); err != nil {
			return "", err
		}
	}
	return filepath.Join(f.root, key), nil
}

func (f Folder) createParents(key string) (string, error) {
	target, err := f.locate(key)
	if err != nil {
		return "", err
	}
	return target, os.MkdirAll(filepath.Dir(target), 0o750)
}

// Put implements Store.
func (f Folder) Put(ctx context.Context, key string, r io.Reader, size int64) (Entry, error) {
	target, err := f.createParents(key)
	if err != nil {
		return Entry{}, err
	}
	partial, err := os.CreateTemp(filepath.Dir(target), partialPrefix)
	if err != nil {
		return Entry{}, err
	}
	defer os.Remove(partial.Name())
	written, err := io.Copy(partial, r)
	if err == nil && size >= 0 && written != size {
		err = fmt.Errorf("got %d of %d bytes", written, size)
	}
	if err := errors.Join(err, ctx.Err(), partial.Sync(), partial.Close()); err != nil {
		return Entry{}, err
	}
	entry, err := f.rename(key, partial.Name(), target)
	if isMissing(err) { // Another process took the file for a leftover.
		err = retryable.Mark(err)
	}
	return entry, err
}

// Move implements Store.
func (f Folder) Move(ctx context.Context, key, source string) (Entry, error) {
	target, err := f.createParents(key)
	if err != nil {
		return Entry{}, err
	}
	entry, err := f.rename(key, source, target)
	if !errors.Is(err, syscall.EXDEV) {
		return entry, err
	}
	file, err := os.Open(source)
	if err != nil {
		return Entry{}, err
	}
	defer os.Remove(source)
	defer file.Close()
	return f.Put(ctx, key, file, -1)
}

func (f Folder) rename(key, source, target string) (Entry, error) {
	info, err := os.Stat(source)
	if err != nil {
		return Entry{}, err
	}
	return entryOf(key, info), os.Rename(source, target)
}

// Rename implements Store.
func (f Folder) Rename(ctx context.Context, from, to string) error {
	source, err := f.locate(from)
	if err != nil {
		return err
	}
	err = SyncToDisk(source)
	if err == nil {
		_, err = f.Move(ctx, to, source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", source, ErrNotFound)
	}
	if err != nil {
		return err
	}
	return SyncToDisk(filepath.Dir(filepath.Join(f.root, to)))
}

// SyncToDisk syncs a file or a folder to disk, so that it survives a power cut.
func SyncToDisk(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Stat implements Store.
func (f Folder) Stat(_ context.Context, key string) (Entry, error) {
	target, err := f.locate(key)
	if err != nil {
		return Entry{}, err
	}
	info, err := os.Stat(target)
	if isMissing(err) || err == nil && info.IsDir() {
		return Entry{}, fmt.Errorf("%s: %w", target, ErrNotFound)
	}
	if err != nil {
		return Entry{}, err
	}
	if !info.Mode().IsRegular() {
		return Entry{}, fmt.Errorf("%s is a pipe or a device, which cannot be read twice; save it to a file first", target)
	}
	return entryOf(key, info), nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func entryOf(key string, info fs.FileInfo) Entry {
	version := fmt.Sprintf("%x-%x", info.ModTime().UnixNano(), info.Size())
	if stat, ok := info.Sys().(*syscall.Stat_t); ok { // a file swapped in may keep the old one's time and size
		version += fmt.Sprintf("-%x", stat.Ino)
	}
	return Entry{Key: key, Size: info.Size(), Version: version, Modified: info.ModTime()}
}

// Open implements Store.
func (f Folder) Open(_ context.Context, entry Entry, offset, length int64) (io.ReadCloser, error) {
	target, err := f.locate(entry.Key)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(target)
	if isMissing(err) {
		return nil, fmt.Errorf("%s: %w", target, ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	section := &fileSection{file: file, entry: entry, offset: offset, end: offset + length}
	if err := section.checkVersion(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return section, nil
}

// fileSection checks the version after each read, since a file can be rewritten in place.
type fileSection struct {
	file        *os.File
	entry       Entry
	offset, end int64
}

func (s *fileSection) Read(buffer []byte) (int, error) {
	if s.offset >= s.end {
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(buffer[:min(int64(len(buffer)), s.end-s.offset)], s.offset)
	s.offset += int64(n)
	if err := s.checkVersion(); err != nil {
		return 0, err
	}
	return n, err
}

func (s *fileSection) checkVersion() error {
	info, err := s.file.Stat()
	if err == nil && !s.entry.matches(entryOf("", info)) {
		return fmt.Errorf("%s: %w", s.file.Name(), ErrChanged)
	}
	return err
}

func (s *fileSection) Close() error { return s.file.Close() }

// Path implements Store.
func (f Folder) Path(entry Entry) string {
	target, _ := f.locate(entry.Key)
	return target
}

// List implements Store. It follows links to folders, but not round in a circle.
func (f Folder) List(ctx context.Context, folder string, depth int) ([]Entry, error) {
	entries, err := f.list(ctx, folder, depth, nil)
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries, cmp.Or(err, ctx.Err())
}

func (f Folder) list(ctx context.Context, folder string, depth int, parents []fs.FileInfo) ([]Entry, error) {
	dir, err := f.locate(folder + ".")
	if err != nil {
		return nil, err
	}
	items, err := os.ReadDir(dir)
	if isMissing(err) || ctx.Err() != nil {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if self, err := os.Stat(dir); err == nil {
		parents = append(parents, self)
	}
	var entries []Entry
	for _, item := range items {
		info, err := os.Stat(filepath.Join(dir, item.Name()))
		switch {
		case isMissing(err) || strings.HasPrefix(item.Name(), partialPrefix):
		case err != nil:
			return nil, err
		case info.Mode().IsRegular():
			entries = append(entries, entryOf(folder+item.Name(), info))
		case info.IsDir() && depth > 1 && !containsFile(parents, info):
			inner, err := f.list(ctx, folder+item.Name()+"/", depth-1, parents)
			if err != nil {
				return nil, err
			}
			entries = append(entries, inner...)
		}
	}
	return entries, nil
}

func containsFile(files []fs.FileInfo, file fs.FileInfo) bool {
	return slices.ContainsFunc(files, func(other fs.FileInfo) bool { return os.SameFile(other, file) })
}

// Subfolders implements Store.
func (f Folder) Subfolders(_ context.Context, folder string) (names []string, err error) {
	dir, err := f.locate(folder + ".")
	if err != nil {
		return nil, err
	}
	items, err := os.ReadDir(dir)
	if isMissing(err) {
		return nil, nil
	}
	for _, item := range items {
		if item.IsDir() {
			names = append(names, item.Name())
		}
	}
	return names, err
}

// Delete implements Store.
func (f Folder) Delete(_ context.Context, key string) error {
	// A link is removed and not followed, so only the way to it must lie inside.
	if !filepath.IsLocal(key) {
		return fmt.Errorf("%q is outside the folder", key)
	}
	parent, err := f.locate(filepath.Dir(key))
	if err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(parent, filepath.Base(key))); !isMissing(err) {
		return err
	}
	return nil
}

// DeleteFolder implements Store.
func (f Folder) DeleteFolder(_ context.Context, folder string) error {
	target, err := f.locate(folder)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(target); !isMissing(err) {
		return err
	}
	return nil
}

// Ping implements Store.
func (f Folder) Ping(context.Context) (string, error) {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return "", fmt.Errorf("%w; create the folder or correct the URL", err)
	}
	return "a folder", root.Close()
}
