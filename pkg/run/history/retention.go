package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// deletions is the record that tells every index that runs have been deleted. Erasing a run's own record leaves no
// trace in the bucket.
type deletions struct {
	Format int       `json:"format"`
	Before time.Time `json:"before"` // all of them ended before this
	Passes int       `json:"passes"`
}

const deletionsKey = "runs"

func endedBefore(line contracts.RunLine, moment time.Time) bool {
	return line.Status != contracts.Running && line.Finished.Before(moment)
}

func (x *Index) applyDeletions(ctx context.Context) error {
	deleted, revision, err := x.deletions.Get(ctx, deletionsKey)
	if err != nil || revision == x.deletionsSeen {
		return err
	}
	ids, err := x.runs.RunIDs(ctx)
	if err != nil {
		return err
	}
	x.lines = slices.DeleteFunc(x.lines, func(line contracts.RunLine) bool {
		if !endedBefore(line, deleted.Before) {
			return false
		}
		_, kept := slices.BinarySearch(ids, line.ID)
		return !kept
	})
	x.deletionsSeen = revision
	x.unsaved += saveAfter
	return nil
}

// Needed reports whether something still depends on a run.
type Needed func(ctx context.Context, id string) (bool, error)

// Expire deletes the runs that ended before a moment, with their objects, and counts them. A run and its
// retries go together or not at all: a retry's summary uses the earlier runs' reports, and a run whose
// retry was gone could be retried again.
func (x *Index) Expire(ctx context.Context, before time.Time, needed Needed) (deleted int, err error) {
	var old []string
	err = x.read(ctx, func(lines []contracts.RunLine) {
		for _, line := range lines {
			if endedBefore(line, before) {
				old = append(old, line.ID)
			}
		}
	})
	for i := 0; i < len(old) && err == nil; i++ {
		var ids []string
		ids, err = x.expiredWithRetries(ctx, old[i], before, needed)
		for _, id := range ids {
			if err = x.erase(ctx, id); err != nil {
				break
			}
			deleted++
			if at, found := slices.BinarySearch(old, id); found && at > i {
				old = slices.Delete(old, at, at+1)
			}
		}
	}
	if deleted == 0 {
		return 0, err
	}
	_, notifyErr := x.deletions.Update(ctx, deletionsKey, func(h *deletions) error {
		h.Format = contracts.Format
		h.Passes++
		if before.After(h.Before) {
			h.Before = before
		}
		return nil
	})
	return deleted, errors.Join(err, notifyErr)
}

// expiredWithRetries returns a run and its retries if it is the first of them and all may go.
func (x *Index) expiredWithRetries(
	ctx context.Context, id string, before time.Time, needed Needed,
) (ids []string, err error) {
	run, revision, err := x.find(ctx, id)
	if err != nil {
		return nil, err
	}
	if revision == 0 { // an earlier pass was cut short before it told the indexes
		return []string{id}, nil
	}
	if run.RetryOf != "" {
		if _, earlier, err := x.find(ctx, run.RetryOf); err != nil || earlier != 0 {
			return nil, err
		}
	}
	for revision != 0 {
		if keep, err := needed(ctx, run.ID); err != nil || keep || !endedBefore(lineOf(run), before) {
			return nil, err
		}
		ids = append(ids, run.ID)
		if run.RetriedBy == "" {
			break
		}
		if run, revision, err = x.find(ctx, run.RetriedBy); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// find returns the revision 0 for a run that is missing.
func (x *Index) find(ctx context.Context, id string) (contracts.Run, records.Revision, error) {
	run, revision, err := x.runs.Run(ctx, id)
	if errors.Is(err, records.ErrNoRun) {
		err = nil
	}
	return run, revision, err
}

// erase deletes the record last, so that a pass that is cut short leaves nothing that the next cannot find.
func (x *Index) erase(ctx context.Context, id string) error {
	if err := x.store.DeleteFolder(ctx, string(artifacts.Kept(id))); err != nil {
		return err
	}
	return x.runs.EraseRun(ctx, id)
}
