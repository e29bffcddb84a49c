package hive

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// cursorsFolder is at the top of the connection, where no reader of a table looks and no rewrite of one reaches.
// Below it, each table's sidecar is a folder with that table's path.
const cursorsFolder = "_millrace-cursors/"

type sidecar struct {
	store objectstore.Store
	load  connector.Load
	// last is the listing that Contents made.
	last *listing
}

func (s sink) Sidecar(load connector.Load) connector.Sidecar {
	return sidecar{s.store, load, &listing{}}
}

func (s sidecar) folder() (string, error) {
	table, err := place.TableFolder(s.load.Write.Path)
	return cursorsFolder + table, err
}

func (s sidecar) Read(ctx context.Context, prefixes []string, found func(connector.Entry) error) error {
	folder, err := s.folder()
	if err != nil {
		return err
	}
	passed := map[string]bool{}
	for again := true; again; {
		again = false
		files, err := s.store.List(ctx, folder, 1)
		if err != nil {
			return err
		}
		for _, file := range files {
			name := path.Base(file.Key)
			wanted := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
			if !wanted || passed[name] {
				continue
			}
			passed[name] = true
			content, err := s.content(ctx, file)
			if errors.Is(err, objectstore.ErrNotFound) { // Another load has put a new entry in its place.
				again = true
				continue
			}
			if err == nil {
				err = found(connector.Entry{Name: name, Content: content})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s sidecar) content(ctx context.Context, file objectstore.Entry) ([]byte, error) {
	file.Version = objectstore.AnyVersion
	stored, err := s.store.Open(ctx, file, 0, file.Size)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	return io.ReadAll(stored)
}

func (s sidecar) Write(ctx context.Context, entries ...connector.Entry) error {
	folder, err := s.folder()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.write(ctx, folder+entry.Name, entry.Content); err != nil {
			return err
		}
	}
	return nil
}

// write gives the file the permissions of the table's own, so that a run under another account can read it.
func (s sidecar) write(ctx context.Context, key string, content []byte) error {
	file, err := os.OpenFile(filepath.Join(s.load.Scratch, "cursor-entry"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	_, err = s.store.Move(ctx, key, file.Name())
	return err
}

func (s sidecar) Delete(ctx context.Context, names ...string) error {
	folder, err := s.folder()
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := s.store.Delete(ctx, folder+name); err != nil {
			return err
		}
	}
	return nil
}

// listing is a table's files, as the sidecar needs them.
type listing struct {
	data    []objectstore.Entry
	defined bool
	listed  bool
}

func (s sidecar) list(ctx context.Context) (found listing, err error) {
	var t target
	if t.folder, err = place.TableFolder(s.load.Write.Path); err != nil {
		return found, err
	}
	entries, err := s.store.List(ctx, t.folder, objectstore.AnyDepth)
	if err != nil {
		return found, err
	}
	stored, data, err := t.classify(entries)
	return listing{data: data, defined: stored != nil, listed: err == nil}, inTable(s.load, err)
}

// lastListing spares a large table a second listing just after Contents.
func (s sidecar) lastListing(ctx context.Context) (listing, error) {
	if s.last.listed {
		return *s.last, nil
	}
	return s.list(ctx)
}

// Contents takes the rows of a file from its name. Another program's file counts as one row.
func (s sidecar) Contents(ctx context.Context) (connector.Contents, error) {
	found, err := s.list(ctx)
	*s.last = found
	contents := connector.Contents{Missing: !found.defined && len(found.data) == 0, Exact: true}
	for _, file := range found.data {
		rows, own := datafile.RowsInName(file.Key)
		if !own {
			rows = 1
			contents.Exact = false
		}
		contents.Rows += rows
	}
	return contents, err
}

// Published first finishes a publish that has begun, since the next write would.
func (s sidecar) Published(ctx context.Context, load string) (connector.Publication, error) {
	folder, err := place.TableFolder(s.load.Write.Path)
	if err != nil {
		return connector.InDoubt, err
	}
	if _, err := (finisher{sink: sink{store: s.store}, folder: folder, load: s.load.ID}).finishAll(ctx); err != nil {
		return connector.InDoubt, inTable(s.load, retryIfOvertaken(err))
	}
	found, err := s.list(ctx)
	if err != nil {
		return connector.InDoubt, err
	}
	isOfLoad := func(file objectstore.Entry) bool { return datafile.TagInName(file.Key) == datafile.Tag(load) }
	if !slices.ContainsFunc(found.data, isOfLoad) {
		return connector.Unpublished, nil
	}
	// Its files alone prove nothing, as a user may have deleted the flag of a publish that stopped halfway.
	_, err = s.store.Stat(ctx, staging{load: stagingPrefix + load}.receipt())
	if errors.Is(err, objectstore.ErrNotFound) {
		return connector.InDoubt, nil
	}
	return connector.Published, err
}
