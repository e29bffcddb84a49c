package hive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// publication is decided once, by Seal, so that every attempt at publishing does the same. Each staged
// file can be renamed only once and each key to remove is never used again, so any step may be repeated.
type publication struct {
	Version   int                    `json:"format"`
	Folder    string                 `json:"folder"`
	Redefines bool                   `json:"redefines,omitempty"` // a definition is staged
	Add       []string               `json:"add"`                 // the key for each staged file
	Remove    []string               `json:"remove"`
	Outcome   contracts.WriteOutcome `json:"outcome"`
}

// receipt marks a load's publishing as begun, in the table, or as ended, in the staging folder.
type receipt struct {
	Version int                    `json:"format"`
	Load    string                 `json:"load"`
	Outcome contracts.WriteOutcome `json:"outcome,omitzero"`
}

// staging names the staged files. None has an extension that a glob for data would match.
type staging struct{ load, attempt string }

func (s staging) key(name string) string { return s.load + "/" + s.attempt + "/" + name + ".staged" }
func (s staging) file(index int) string  { return s.key(strconv.Itoa(index)) }
func (s staging) publication() string    { return s.key("publication") }
func (s staging) receipt() string        { return s.load + "/receipt" }

func (s sink) Publish(
	ctx context.Context, load connector.Load, state connector.State, _ []connector.Part,
) (outcome contracts.WriteOutcome, err error) {
	var winner sealed
	if err := json.Unmarshal(state, &winner); err != nil {
		return outcome, err
	}
	staged := staging{load: stagingFolder(load), attempt: winner.Attempt}
	if ended, err := getRecord[receipt](ctx, s, staged.receipt()); !errors.Is(err, objectstore.ErrNotFound) {
		return ended.Outcome, inTable(load, err)
	}
	p, err := getRecord[publication](ctx, s, staged.publication())
	if err == nil {
		err = s.publish(ctx, staged, p)
	}
	if errors.Is(err, objectstore.ErrNotFound) {
		err = fmt.Errorf("a staged file is gone; leave the folders named %s* alone while a job runs: %w", stagingPrefix, err)
	}
	if err == nil {
		ended := receipt{Version: contracts.Format, Load: load.ID, Outcome: p.Outcome}
		err = putRecord(ctx, s.store, staged.receipt(), ended, load.Scratch)
	}
	return p.Outcome, inTable(load, err)
}

func (s sink) publish(ctx context.Context, staged staging, p publication) error {
	if p.Outcome.Created {
		if err := s.show(ctx, staged.key(definitionFile), p.Folder+definitionFile); err != nil {
			return err
		}
	}
	err := s.store.Rename(ctx, staged.key(publishingFile), p.Folder+publishingFile)
	if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return err
	}
	if p.Redefines && !p.Outcome.Created {
		if err := s.show(ctx, staged.key(definitionFile), p.Folder+definitionFile); err != nil {
			return err
		}
	}
	err = parallel.Each(ctx, len(p.Add), parallel.StoreCalls, func(ctx context.Context, i int) error {
		return s.show(ctx, staged.file(i), p.Add[i])
	})
	if err != nil {
		return err
	}
	err = parallel.Each(ctx, len(p.Remove), parallel.StoreCalls, func(ctx context.Context, i int) error {
		return s.store.Delete(ctx, p.Remove[i])
	})
	if err != nil {
		return err
	}
	s.removeEmptyFolders(p)
	return s.store.Delete(ctx, p.Folder+publishingFile)
}

// show renames a staged file into the table, unless an earlier attempt has.
func (s sink) show(ctx context.Context, from, to string) error {
	err := s.store.Rename(ctx, from, to)
	if errors.Is(err, objectstore.ErrNotFound) {
		_, err = s.store.Stat(ctx, to)
	}
	return err
}

// removeEmptyFolders drops the partitions that have no file left, which S3 does by itself.
func (s sink) removeEmptyFolders(p publication) {
	for _, key := range p.Remove {
		for folder := path.Dir(key); strings.HasPrefix(folder, p.Folder); folder = path.Dir(folder) {
			if local := s.store.Path(objectstore.Entry{Key: folder}); local == "" || os.Remove(local) != nil {
				break
			}
		}
	}
}
