// Package reportfile is the sink of a write that names one `file`.
//
// Seal encodes all the rows, in their order, and puts the file in a hidden folder beside its place. Publish renames it.
// So the file shows whole or not at all, and once Discard has removed that folder nothing else is left.
package reportfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	versionedsink "github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

type sink struct{ store objectstore.Store }

// NewSink writes single files into a store.
func NewSink(store objectstore.Store) connector.Sink { return sink{store} }

// sealed describes the staged file.
type sealed struct {
	Key     string   `json:"key"`
	Rows    int64    `json:"rows"`
	Created bool     `json:"created,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

func keyOf(load connector.Load) string { return path.Clean(load.Write.File) }

// stagingOf is the load's own folder. Reads skip a name that starts with a dot.
func stagingOf(load connector.Load) string {
	return path.Join(path.Dir(keyOf(load)), ".millrace-staging-"+load.ID)
}

// markerOf is an empty file that outlasts the rename. It tells a staged file that was published from one that was lost
// with its folder.
func markerOf(load connector.Load) string { return stagingOf(load) + "/sealed" }

func inFile(load connector.Load, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("file %s: %w", load.Write.File, err)
}

func (s sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	if _, err := open(load); err != nil {
		return nil, inFile(load, err)
	}
	return connector.State("{}"), inFile(load, s.checkPlace(ctx, keyOf(load)))
}

// checkPlace refuses a name that a folder has, and a place where the file would add its rows to a table's.
func (s sink) checkPlace(ctx context.Context, key string) error {
	if err := place.CheckLinks(s.store, "", []string{path.Dir(key)}); err != nil {
		return err
	}
	inside, err := s.store.List(ctx, key+"/", objectstore.AnyDepth)
	if err != nil {
		return err
	}
	info, err := os.Stat(s.store.Path(objectstore.Entry{Key: key}))
	if len(inside) > 0 || err == nil && info.IsDir() {
		return errors.New("a folder has this name, as a write with `path` makes; remove it, or choose another name")
	}
	for folder := key; folder != "."; {
		folder = path.Dir(folder)
		_, err := s.store.Stat(ctx, path.Join(folder, commit.DefinitionFile))
		if err == nil {
			return fmt.Errorf("it lies in the lake table %s; choose a name outside that table", folder)
		}
		if retryable.Is(err) { // A writer need not have the right to look above its own folder.
			return err
		}
	}
	return versionedsink.CheckOutside(ctx, s.store, key+"/")
}

// Stage has nothing to do, since a part of a file is of no use before the parts that precede it.
func (sink) Stage(context.Context, connector.Load, connector.State, connector.Part) error { return nil }

func (s sink) Seal(
	ctx context.Context, load connector.Load, _ connector.State, parts []connector.Part,
) (connector.State, error) {
	staged, err := s.stage(ctx, load, parts)
	if err != nil {
		return nil, inFile(load, err)
	}
	return json.Marshal(staged)
}

func (s sink) stage(ctx context.Context, load connector.Load, parts []connector.Part) (sealed, error) {
	written, err := encode(ctx, load, parts)
	if err != nil {
		return sealed{}, err
	}
	if err := s.checkPlace(ctx, keyOf(load)); err != nil {
		return sealed{}, err
	}
	staged := sealed{Key: stagingOf(load) + "/" + load.Attempt, Rows: written.Rows, Notes: written.Notes}
	_, err = s.store.Stat(ctx, keyOf(load))
	staged.Created = errors.Is(err, objectstore.ErrNotFound)
	if err != nil && !staged.Created {
		return sealed{}, err
	}
	made, err := os.Stat(written.Path)
	if err != nil {
		return sealed{}, err
	}
	if _, err := s.store.Move(ctx, staged.Key, written.Path); err != nil {
		return sealed{}, err
	}
	s.setPermissions(staged.Key, keyOf(load), made.Mode())
	_, err = s.store.Put(ctx, markerOf(load), strings.NewReader(""), 0)
	return staged, err
}

// setPermissions lets the same users read a staged file in a folder as can read the file that it replaces. A first one
// gets the mode of any new file.
func (s sink) setPermissions(staged, target string, mode fs.FileMode) {
	file := s.store.Path(objectstore.Entry{Key: staged})
	if file == "" {
		return
	}
	if earlier, err := os.Stat(s.store.Path(objectstore.Entry{Key: target})); err == nil {
		mode = earlier.Mode()
		if owner, isUnix := earlier.Sys().(*syscall.Stat_t); isUnix {
			_ = os.Chown(file, -1, int(owner.Gid)) // Only a member of that group may.
		}
	}
	_ = os.Chmod(file, mode.Perm()) // Some shared drives have no modes.
}

func (s sink) Publish(
	ctx context.Context, load connector.Load, state connector.State, _ []connector.Part,
) (contracts.WriteOutcome, error) {
	var staged sealed
	if err := json.Unmarshal(state, &staged); err != nil {
		return contracts.WriteOutcome{}, err
	}
	err := s.store.Rename(ctx, staged.Key, keyOf(load))
	if errors.Is(err, objectstore.ErrNotFound) {
		_, err = s.store.Stat(ctx, markerOf(load))
	}
	if errors.Is(err, objectstore.ErrNotFound) {
		err = fmt.Errorf("another program has removed the folder %s, in which it was staged; run again", stagingOf(load))
	}
	return contracts.WriteOutcome{Created: staged.Created, Added: staged.Rows, Notes: staged.Notes}, inFile(load, err)
}

func (s sink) Discard(ctx context.Context, load connector.Load) error {
	// The marker goes first, or a late attempt to publish could take a discarded file for a published one.
	if err := s.store.Delete(ctx, markerOf(load)); err != nil {
		return inFile(load, err)
	}
	if cleaner, has := s.store.(objectstore.UploadCleaner); has {
		const clockSkew = time.Hour
		_ = cleaner.DropUnfinished(ctx, stagingOf(load), time.Now().Add(clockSkew)) // It needs rights of its own.
	}
	return inFile(load, s.store.DeleteFolder(ctx, stagingOf(load)))
}

func (sink) Close() error { return nil }
