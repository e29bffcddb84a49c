// Package history answers questions about all runs at once, and deletes old ones.
//
// Each process holds a line per run in memory. Before each answer it reads the records written since the
// last, so replicas agree and need no messages of their own. A snapshot in the object store spares a new
// process from reading every record; it is only a cache.
package history

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// Index is safe for concurrent use.
type Index struct {
	runs      *records.State
	deletions *records.Table[deletions]
	store     objectstore.Store
	log       *slog.Logger

	mu            sync.RWMutex
	loaded        bool
	mark          bus.Mark
	lines         []contracts.RunLine // by id
	deletionsSeen records.Revision    // of the deletions record that the lines reflect
	unsaved       int                 // changes that the snapshot lacks
}

// New reads nothing yet.
func New(store *records.State, objects objectstore.Store, log *slog.Logger) *Index {
	return &Index{
		runs: store, deletions: records.KeptTable[deletions](store, "retention."),
		store: objects, log: log,
	}
}

// read brings the lines up to date and shows them to visit, which must neither change nor keep them.
func (x *Index) read(ctx context.Context, visit func([]contracts.RunLine)) error {
	if err := x.Refresh(ctx); err != nil {
		return err
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	visit(x.lines)
	return nil
}

// Refresh reads what has changed, which spares the next answer from doing so.
func (x *Index) Refresh(ctx context.Context) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.loaded {
		if err := x.load(ctx); err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			x.log.Warn("cannot read the index of runs; building it anew", "error", err)
		}
		x.loaded = true
	}
	err := x.catchUp(ctx)
	if errors.Is(err, bus.ErrOtherBucket) {
		x.mark = bus.Mark{}
		x.lines = nil
		err = x.catchUp(ctx)
	}
	if err != nil {
		return err
	}
	return x.applyDeletions(ctx)
}

func (x *Index) catchUp(ctx context.Context) error {
	if x.mark.Revision == 0 { // what has been deleted so far will not be read
		var err error
		if _, x.deletionsSeen, err = x.deletions.Get(ctx, deletionsKey); err != nil {
			return err
		}
	}
	return x.runs.RunChanges(ctx, &x.mark, func(run contracts.Run) {
		x.unsaved++
		// An id starts with its time, so a new one goes near the end.
		at, found := position(x.lines, run.ID)
		if found {
			x.lines[at] = lineOf(run)
		} else {
			x.lines = slices.Insert(x.lines, at, lineOf(run))
		}
	})
}

// position finds a run among lines that are ordered by id.
func position(lines []contracts.RunLine, id string) (at int, found bool) {
	return slices.BinarySearchFunc(lines, id,
		func(line contracts.RunLine, id string) int { return strings.Compare(line.ID, id) })
}

func lineOf(run contracts.Run) contracts.RunLine {
	line := contracts.RunLine{
		ID: run.ID, Job: run.Job, Version: run.Version, Status: run.Status,
		Trigger: string(cmp.Or(run.Trigger.Kind, contracts.ManualTrigger)),
		RunDate: run.RunDate, Started: run.Started, Finished: run.Finished, RetryOf: run.RetryOf,
	}
	for _, step := range run.Steps {
		if step.Kind == contracts.WriteStep && step.DoneBy == "" {
			line.Rows += step.Rows
		}
	}
	if run.Failure != nil {
		line.Failure = Shorten(run.Failure.Message, 200)
	}
	return line
}

// Shorten makes text one line of at most so many bytes, and an ellipsis.
func Shorten(text string, longest int) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	text = strings.Join(strings.FieldsFunc(text, isBlank), " ")
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
