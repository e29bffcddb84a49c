// Package storetest is the acceptance suite of every objectstore.Store.
package storetest

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

type suite struct {
	*testing.T
	objectstore.Store
}

// Run checks a store that starts empty.
func Run(t *testing.T, subject objectstore.Store) {
	for name, check := range map[string]func(suite){
		"ranges":       suite.ranges,
		"versions":     suite.versions,
		"cut uploads":  suite.cutUploads,
		"folders":      suite.folders,
		"moves":        suite.moves,
		"renames":      suite.renames,
		"creates":      suite.creates,
		"trees":        suite.trees,
		"long streams": suite.longStreams,
	} {
		t.Run(name, func(t *testing.T) { check(suite{T: t, Store: subject}) })
	}
}

func (s suite) put(key, content string) objectstore.Entry {
	entry, err := s.Put(s.Context(), key, strings.NewReader(content), int64(len(content)))
	if err != nil {
		s.Fatal(err)
	}
	return entry
}

func (s suite) read(entry objectstore.Entry, offset, length int64) (string, error) {
	content, err := s.Open(s.Context(), entry, offset, length)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(content)
	return string(data), errors.Join(err, content.Close())
}

func (s suite) expect(entry objectstore.Entry, offset int64, want string) {
	if got, err := s.read(entry, offset, int64(len(want))); err != nil || got != want {
		s.Errorf("%s from %d: got %q, %v; want %q", entry.Key, offset, got, err, want)
	}
}

func (s suite) ranges() {
	entry := s.put("ranges/é 50%+?#.csv", "0123456789")
	s.expect(entry, 0, "0123456789")
	s.expect(entry, 3, "345")
	s.expect(s.put("ranges/empty", ""), 0, "")
}

func (s suite) versions() {
	old := s.put("versions/a", "old")
	s.expect(s.put("versions/a", "new"), 0, "new")
	if got, err := s.read(old, 0, 3); !errors.Is(err, objectstore.ErrChanged) {
		s.Errorf("a replaced file read as %q, %v", got, err)
	}
}

func (s suite) cutUploads() {
	kept := s.put("cut/a", "whole")
	for _, size := range []int64{-1, 100} {
		cut := io.MultiReader(strings.NewReader("part"), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := s.Put(s.Context(), "cut/a", cut, size); err == nil {
			s.Errorf("a cut upload of size %d succeeded", size)
		}
	}
	s.expect(kept, 0, "whole")
	s.expectKeys("cut/", 1, "cut/a")
}

// longStreams are long enough for S3 to take them in parts side by side.
func (s suite) longStreams() {
	content := strings.Repeat("0123456789", 5<<20) + "end"
	size := int64(len(content))
	kept, err := s.Put(s.Context(), "long/a", io.MultiReader(strings.NewReader(content)), size)
	if err != nil || kept.Size != size {
		s.Fatalf("stored %d of %d bytes: %v", kept.Size, size, err)
	}
	if _, err := s.Put(s.Context(), "long/a", io.MultiReader(strings.NewReader(content)), size+1); err == nil {
		s.Error("a stream that ended early was stored")
	}
	s.expect(kept, size-5, "89end")
}

func (s suite) expectKeys(folder string, depth int, want ...string) {
	entries, err := s.List(s.Context(), folder, depth)
	if err != nil ||
		!slices.EqualFunc(entries, want, func(entry objectstore.Entry, key string) bool { return entry.Key == key }) {
		s.Errorf("%s to depth %d: got %v, %v; want %v", folder, depth, entries, err, want)
	}
}

func (s suite) folders() {
	for _, key := range []string{"f/b", "f/a/x/y", "f/a/z", "f/ab/c"} {
		s.put(key, key)
	}
	s.expectKeys("f/", 1, "f/b")
	if names, err := s.Subfolders(s.Context(), "f/"); err != nil || !slices.Equal(names, []string{"a", "ab"}) {
		s.Errorf("the subfolders of f: got %v, %v", names, err)
	}
	s.expectKeys("f/", 2, "f/a/z", "f/ab/c", "f/b")
	ctx := s.Context()
	if err := errors.Join(s.DeleteFolder(ctx, "f/a"), s.Delete(ctx, "f/b"), s.Delete(ctx, "f/b")); err != nil {
		s.Fatal(err)
	}
	s.expectKeys("f/", objectstore.AnyDepth, "f/ab/c")
	if _, err := s.Stat(s.Context(), "f/ab"); !errors.Is(err, objectstore.ErrNotFound) {
		s.Errorf("a folder passes for a file: %v", err)
	}
}

func (s suite) expectFolders(folder string, want ...string) {
	if tree, err := s.Walk(s.Context(), folder); err != nil || !slices.Equal(tree.Folders, want) {
		s.Errorf("the folders of %s: got %v, %v; want %v", folder, tree.Folders, err, want)
	}
}

func (s suite) trees() {
	ctx := s.Context()
	s.expectFolders("tree/")
	s.put("tree/a/file", "copied")
	err := errors.Join(s.MakeFolder(ctx, "tree/b/c/"), s.MakeFolder(ctx, "tree/a/"), s.DeleteEmptyFolder(ctx, "tree/a/"),
		s.Copy(ctx, "tree/a/file", "tree/b/file"), s.Copy(ctx, "tree/a/file", "tree/b/file"))
	if err != nil {
		s.Fatal(err)
	}
	s.expectFolders("tree/", "tree/", "tree/a/", "tree/b/", "tree/b/c/")
	s.expectKeys("tree/", objectstore.AnyDepth, "tree/a/file", "tree/b/file")
	err = errors.Join(s.Delete(ctx, "tree/a/file"), s.DeleteEmptyFolder(ctx, "tree/a/"),
		s.DeleteEmptyFolder(ctx, "tree/b/c/"), s.DeleteEmptyFolder(ctx, "tree/missing/"))
	if err != nil {
		s.Fatal(err)
	}
	s.expectFolders("tree/", "tree/", "tree/b/")
	tree, err := s.Walk(ctx, "tree/b/")
	if err != nil || len(tree.Files) != 1 {
		s.Fatalf("got %v, %v; want the copy", tree.Files, err)
	}
	s.expect(tree.Files[0], 0, "copied")
	if err := s.Copy(ctx, "tree/a/file", "tree/c"); !errors.Is(err, objectstore.ErrNotFound) {
		s.Errorf("copying a missing file: %v", err)
	}
}

func (s suite) moves() {
	path := filepath.Join(s.TempDir(), "file")
	if err := os.WriteFile(path, []byte("moved"), 0o600); err != nil {
		s.Fatal(err)
	}
	entry, err := s.Move(s.Context(), "moves/a", path)
	if err != nil {
		s.Fatal(err)
	}
	s.expect(entry, 0, "moved")
}

func (s suite) renames() {
	const from, to = "renames/é 1+%2F", "renames/k=a%2Fb é+/file"
	s.put(from, "renamed")
	if err := s.Rename(s.Context(), from, to); err != nil {
		s.Fatal(err)
	}
	if err := s.Rename(s.Context(), from, to); !errors.Is(err, objectstore.ErrNotFound) {
		s.Errorf("renaming a missing file: %v", err)
	}
	s.expectKeys("renames/", objectstore.AnyDepth, to)
	entry, err := s.Stat(s.Context(), to)
	if err != nil {
		s.Fatal(err)
	}
	s.expect(entry, 0, "renamed")
}

func (s suite) creates() {
	s.put("creates/other", "")
	s.put("creates/turn.2/below", "")
	results := make([]error, 8)
	var rivals sync.WaitGroup
	for i := range results {
		rivals.Go(func() { results[i] = s.Create(s.Context(), "creates/turn.1", []byte{'a' + byte(i)}) })
	}
	rivals.Wait()
	winner := slices.Index(results, nil)
	for i, err := range results {
		if winner < 0 || i != winner && !errors.Is(err, objectstore.ErrExists) {
			s.Fatalf("the rivals got %v, want one success", results)
		}
	}
	entry, err := s.Stat(s.Context(), "creates/turn.1")
	if err != nil {
		s.Fatal(err)
	}
	s.expect(entry, 0, string([]byte{'a' + byte(winner)}))
	if names, err := s.Names(s.Context(), "creates/", "turn."); err != nil || !slices.Equal(names, []string{"turn.1"}) {
		s.Errorf("got the names %q, %v", names, err)
	}
	for after, want := range map[string]int{"turn.": 1, "turn.1": 0} {
		listed, err := s.ListAfter(s.Context(), "creates/", after)
		if err != nil || len(listed) != want || want > 0 && listed[0].Version != entry.Version {
			s.Errorf("got %v after %q, %v", listed, after, err)
		}
	}
}
