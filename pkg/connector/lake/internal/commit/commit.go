// Package commit makes a load's files part of a table that has no log, by renaming them into place. A sink stages the
// files and a Publication, which lists what to rename and what to delete. The load then takes its turn at the table,
// and from that moment any process can finish the publish.
package commit

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// These are Millrace's own names in a lake. Spark and Hive skip names that start with an underscore.
const (
	OwnNames       = "_millrace"              // starts them all
	OwnPrefix      = OwnNames + "."           // of the files at the top of a table
	DefinitionFile = OwnPrefix + "table"      // in a table that Millrace created at a path
	publishingFile = OwnPrefix + "publishing" // in a table while part of a write shows
	turnPrefix     = OwnPrefix + "turn."      // in a table that Millrace has written to
	StagingPrefix  = OwnNames + "-staging-"   // in Table.Root
)

// SuccessFile is the empty file by which Spark tells other programs that it has written a folder.
const SuccessFile = "_SUCCESS"

// Table is the folder at whose top loads take turns.
type Table struct {
	Store objectstore.Store
	// Folder is its key, which ends in a slash.
	Folder string
	// Root is where loads stage their files: "" for the top of the connection, or else Folder.
	Root  string
	World World
}

// FromRoot is the table's folder as a Publication names it.
func (t Table) FromRoot() string { return strings.TrimPrefix(t.Folder, t.Root) }

// stagingTop holds all that a load stages.
func (t Table) stagingTop(load string) string { return t.Root + StagingPrefix + load }

// stagingFolder is a level further down if it lies in the table. Spark reads a hidden folder that a glob such as
// table/* matches, and skips only what is hidden inside that.
func (t Table) stagingFolder(load string) string {
	if t.Root == t.Folder {
		return t.stagingTop(load) + "/_files"
	}
	return t.stagingTop(load)
}

func (t Table) stagingOf(load connector.Load) staging {
	return staging{load: t.stagingFolder(load.ID), attempt: load.Attempt}
}

// Staged is the files of a load, in the order of Publication.Add.
type Staged struct {
	Files   []datafile.File
	Batched []string // for Publication.Batched
}

// StageFiles encodes the rows that no batch holds, and stores all that publishing will rename into the table.
func StageFiles(ctx context.Context, load connector.Load, target Target, parts []connector.Part) (Staged, error) {
	var staged Staged
	batched, written, err := allFiles(ctx, load, target, parts)
	if err != nil {
		return staged, err
	}
	for _, file := range batched {
		staged.Batched = append(staged.Batched, file.Name)
		staged.Files = append(staged.Files, datafile.File{Partition: file.Partition, Rows: file.Rows})
	}
	t := target.Place()
	begun := receipt{Version: contracts.Format, Load: load.ID}
	if err := putRecord(ctx, t.Store, t.stagingOf(load).key(publishingFile), begun, load.Scratch); err != nil {
		return staged, err
	}
	err = t.StageMore(ctx, load, &staged, written)
	return staged, err
}

// StageMore takes over local files as the next of those that are staged.
func (t Table) StageMore(ctx context.Context, load connector.Load, staged *Staged, written []datafile.File) error {
	first := len(staged.Files)
	staged.Files = append(staged.Files, written...)
	return parallel.Each(ctx, len(written), parallel.StoreCalls, func(ctx context.Context, i int) error {
		return t.StageFile(ctx, load, first+i, written[i].Path)
	})
}

// StageFile takes over a local file as the one for that index of Publication.Add.
func (t Table) StageFile(ctx context.Context, load connector.Load, index int, path string) error {
	_, err := t.Store.Move(ctx, t.stagingOf(load).file(index), path)
	return err
}

// StageDefinition stores the DefinitionFile of a publication that Redefines.
func StageDefinition[T any](ctx context.Context, t Table, load connector.Load, definition T) error {
	return putRecord(ctx, t.Store, t.stagingOf(load).key(DefinitionFile), definition, load.Scratch)
}

// StorePlan stages a publication. It fails unless the folders that get files, and those that are given because they
// hold some, are safe to write to.
func (t Table) StorePlan(ctx context.Context, load connector.Load, p Publication, folders []string) error {
	for _, key := range p.Add {
		folders = append(folders, path.Dir(t.Root+key))
	}
	if err := place.CheckLinks(t.Store, t.Root, folders); err != nil {
		return err
	}
	if err := t.stageOutposts(ctx, load, p); err != nil {
		return err
	}
	staged := t.stagingOf(load)
	if p.MarksSuccess {
		if err := putFile(ctx, t.Store, staged.key(SuccessFile), nil, load.Scratch); err != nil {
			return err
		}
	}
	anchor := receipt{Version: contracts.Format, Load: load.ID}
	if err := putRecord(ctx, t.Store, staged.anchor(), anchor, load.Scratch); err != nil {
		return err
	}
	p.Anchored = true
	if err := putRecord(ctx, t.Store, staged.publication(), p, load.Scratch); err != nil {
		return err
	}
	return place.CheckCase(ctx, t.Store, folders, staged.publication())
}

// Finish completes any publish that has begun in the table, on behalf of a load, which may be "".
func (t Table) Finish(ctx context.Context, load string) error {
	_, err := finisher{Table: t, load: load}.finishAll(ctx)
	return RetryIfOvertaken(err)
}

// HasReceipt reports whether a load has been published, and not yet discarded.
func (t Table) HasReceipt(ctx context.Context, load string) (bool, error) {
	return exists(ctx, t.Store, staging{load: t.stagingFolder(load)}.receipt())
}

func exists(ctx context.Context, store objectstore.Store, key string) (bool, error) {
	_, err := store.Stat(ctx, key)
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Discard removes a load's staging. It first finishes a publish of the load that has begun, which nobody could do
// without the staging.
func (t Table) Discard(ctx context.Context, load string) error {
	attempts, err := t.Store.Subfolders(ctx, t.stagingFolder(load)+"/")
	if err != nil {
		return err
	}
	if len(attempts) > 0 {
		_, err = finisher{Table: t, load: load, onlyOwn: true}.finishAll(ctx)
		if err != nil && !errors.Is(err, errStagingLost) {
			return err
		}
	}
	if err := t.discardOutposts(ctx, load, attempts); err != nil {
		return err
	}
	return t.Store.DeleteFolder(ctx, t.stagingTop(load))
}
