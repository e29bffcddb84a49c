// Package sidecar is the connector.Sidecar of a table whose loads are committed by package commit.
package sidecar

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
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// cursorsFolder lies outside the table, where no reader of it looks and no rewrite of it reaches. Below it, each
// table's sidecar is a folder with that table's path.
const cursorsFolder = "_millrace-cursors/"

// Table is what a sidecar needs of the table that it lies beside.
type Table interface {
	// Locate returns the table's place, and the folder above it that holds the sidecars.
	Locate(ctx context.Context) (place commit.Table, top string, err error)
	List(ctx context.Context) (Listing, error)
}

// Listing is a table's data files.
type Listing struct {
	Data    []objectstore.Entry
	Missing bool
}

type listing struct {
	Listing
	listed bool
}

// Entries is the part of a connector.Sidecar that keeps entries. It serves a table of any format.
type Entries struct {
	// Locate is as in Table.
	Locate  func(ctx context.Context) (place commit.Table, top string, err error)
	Scratch string
}

type sidecar struct {
	Entries
	table Table
	load  connector.Load
	// last is the listing that Contents made.
	last *listing
}

// New returns the sidecar of a load's table.
func New(table Table, load connector.Load) connector.Sidecar {
	return sidecar{Entries{table.Locate, load.Scratch}, table, load, &listing{}}
}

func (s Entries) folder(ctx context.Context) (objectstore.Store, string, error) {
	table, top, err := s.Locate(ctx)
	return table.Store, top + cursorsFolder + strings.TrimPrefix(table.Folder, top), err
}

// Read implements connector.Sidecar.
func (s Entries) Read(ctx context.Context, prefixes []string, found func(connector.Entry) error) error {
	store, folder, err := s.folder(ctx)
	if err != nil {
		return err
	}
	passed := map[string]bool{}
	for again := true; again; {
		again = false
		files, err := store.List(ctx, folder, 1)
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
			content, err := contentOf(ctx, store, file)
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

func contentOf(ctx context.Context, store objectstore.Store, file objectstore.Entry) ([]byte, error) {
	file.Version = objectstore.AnyVersion
	stored, err := store.Open(ctx, file, 0, file.Size)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	return io.ReadAll(stored)
}

// Write implements connector.Sidecar.
func (s Entries) Write(ctx context.Context, entries ...connector.Entry) error {
	store, folder, err := s.folder(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.write(ctx, store, folder+entry.Name, entry.Content); err != nil {
			return err
		}
	}
	return nil
}

// write gives the file the permissions of the table's own, so that a run under another account can read it.
func (s Entries) write(ctx context.Context, store objectstore.Store, key string, content []byte) error {
	file, err := os.OpenFile(filepath.Join(s.Scratch, "cursor-entry"), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	_, err = store.Move(ctx, key, file.Name())
	return err
}

// Delete implements connector.Sidecar.
func (s Entries) Delete(ctx context.Context, names ...string) error {
	store, folder, err := s.folder(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := store.Delete(ctx, folder+name); err != nil {
			return err
		}
	}
	return nil
}

// lastListing spares a large table a second listing just after Contents.
func (s sidecar) lastListing(ctx context.Context) (Listing, error) {
	if s.last.listed {
		return s.last.Listing, nil
	}
	return s.table.List(ctx)
}

// Contents takes the rows of a file from its name. Another program's file counts as one row.
func (s sidecar) Contents(ctx context.Context) (connector.Contents, error) {
	found, err := s.table.List(ctx)
	*s.last = listing{Listing: found, listed: err == nil}
	contents := connector.Contents{Missing: found.Missing, Exact: true}
	for _, file := range found.Data {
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
	table, _, err := s.table.Locate(ctx)
	if err != nil {
		return connector.InDoubt, err
	}
	if err := table.Finish(ctx, s.load.ID); err != nil {
		return connector.InDoubt, err
	}
	// A load that added no files has only its receipt to show.
	hasReceipt, err := table.HasReceipt(ctx, load)
	if err != nil {
		return connector.InDoubt, err
	}
	if hasReceipt {
		return connector.Published, nil
	}
	found, err := s.table.List(ctx)
	if err != nil {
		return connector.InDoubt, err
	}
	isOfLoad := func(file objectstore.Entry) bool { return datafile.TagInName(file.Key) == datafile.Tag(load) }
	if !slices.ContainsFunc(found.Data, isOfLoad) {
		return connector.Unpublished, nil
	}
	// Its files alone prove nothing, as a user may have deleted the flag of a publish that stopped halfway.
	return connector.InDoubt, nil
}
