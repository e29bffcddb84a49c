package sink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/skip"
)

// errConflict says that a plan would not have the same effect after the commits that have come first.
var errConflict = errors.New("another writer has changed the table")

func conflict(how string) error { return fmt.Errorf("%w: it has %s", errConflict, how) }

// rebase returns the plan that the load would have made had it begun after the commits that came first.
func (s Sink) rebase(
	ctx context.Context, j journal, load connector.Load, parts []connector.Part, earlier plan, snapshot tablelog.Snapshot,
) (_ plan, err error) {
	if load.Scratch, err = os.MkdirTemp(load.Scratch, "plan-"); err != nil {
		return earlier, err
	}
	defer func() { _ = os.RemoveAll(load.Scratch) }()
	t, err := s.targetOn(j, load, snapshot)
	if err != nil {
		return earlier, err
	}
	moved, err := t.move(ctx, earlier)
	if !errors.Is(err, errConflict) {
		return moved, err
	}
	if load.Write.Mode == contracts.ChangeRows {
		return earlier, fmt.Errorf("%w (%w)", connector.RowsChanged(load.Write), err)
	}
	if err := t.define(ctx); err != nil {
		return earlier, err
	}
	return t.plan(ctx, parts)
}

// move returns the plan with its files on the target's base, or fails with errConflict.
func (t *target) move(ctx context.Context, p plan) (plan, error) {
	write := t.load.Write
	if write.Mode == contracts.ChangeRows && p.changesNothing() { // It counts as having run before the others.
		return p.on(t.base), nil
	}
	if err := p.checkDefinition(t.base); err != nil {
		return p, err
	}
	if err := t.checkOperation(p.Operation); err != nil {
		return p, err
	}
	t.definition = t.base.Definition()
	if p.Definition != nil {
		t.definition = *p.Definition
	}
	var err error
	switch {
	case p.RewritesAll:
		err = p.checkFiles(ctx, t.journal, t.base, dependsOn(nil, t.base, t.zone))
	case write.Mode.Overwrites():
		err = t.planOverwrite(ctx, &p)
	case write.Mode == contracts.Upsert, write.Mode == contracts.ReplaceWhere:
		err = p.checkFiles(ctx, t.journal, t.base, dependsOn(p.Depends, t.base, t.zone))
	case write.Mode == contracts.ChangeRows:
		err = p.checkFiles(ctx, t.journal, t.base, dependsOn(write.Changes.Depends, t.base, t.zone))
	}
	return p.on(t.base), err
}

func dependsOn(condition *contracts.Condition, base tablelog.Snapshot, zone *time.Location) func(tablelog.File) bool {
	return skip.New(base.Definition(), condition, zone).MayMatch
}

func (p plan) checkDefinition(snapshot tablelog.Snapshot) error {
	switch {
	case snapshot == nil:
		return conflict("dropped it")
	case p.Against != fingerprint(snapshot.Definition()):
		return conflict("changed its columns, partitions or properties")
	default:
		return nil
	}
}

// checkFiles fails with errConflict unless the snapshot is like the plan's base in the files that the plan removes, and
// in those that it depends on.
func (p plan) checkFiles(
	ctx context.Context, j journal, snapshot tablelog.Snapshot, depends func(tablelog.File) bool,
) error {
	before, err := filesAt(ctx, j.table, p.Base)
	if isLasting(ctx, err) {
		return conflict(fmt.Sprintf("replaced it, or removed the version that was read (%v)", err))
	}
	if err != nil {
		return err
	}
	after, err := snapshot.Files(ctx, nil)
	if err != nil {
		return err
	}
	gone := make(map[string]tablelog.File, len(before))
	for _, file := range before {
		gone[file.Location] = file
	}
	var added []tablelog.File
	for _, file := range after {
		old, wasThere := gone[file.Location]
		switch {
		case !wasThere:
			added = append(added, file)
		case old.Deletes == file.Deletes:
			delete(gone, file.Location)
		}
	}
	removed := setOf(p.Remove)
	for location, file := range gone {
		if removed[location] || depends(file) {
			return conflict("rewritten or deleted rows of " + nameIn(j, location))
		}
	}
	for _, file := range added {
		if depends(file) {
			return conflict("added " + nameIn(j, file.Location) + ", whose rows may matter")
		}
	}
	return nil
}

func filesAt(ctx context.Context, log tablelog.Log, pin string) ([]tablelog.File, error) {
	snapshot, err := log.Open(ctx, tablelog.At{Pin: pin})
	if err != nil {
		return nil, err
	}
	return snapshot.Files(ctx, nil)
}

func nameIn(j journal, location string) string {
	if below, isInside := catalog.Within(location, j.table.Location); isInside {
		return below
	}
	return location
}
