package coordinator

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const (
	// retryWindow is how long a stopped or interrupted run keeps what its retry needs.
	retryWindow = 7 * 24 * time.Hour
	// uploadLife is how long an upload is kept that no run names, or that was never finished.
	uploadLife = 24 * time.Hour
	// discardDelay lets the requests of a lost worker reach their target before a discard is repeated.
	discardDelay = 20 * time.Second
)

// queueDiscards has writers repeat the discards that were asked for. The queue drops a duplicate message for
// two minutes, so that is the pause after a discard that failed.
func (c coordinator) queueDiscards(ctx context.Context) error {
	discards, err := c.State.RequestedDiscards(ctx)
	for _, task := range discards {
		err = errors.Join(err, c.queueDiscard(ctx, task))
	}
	return err
}

func (c coordinator) queueDiscard(ctx context.Context, task contracts.Task) error {
	run, _, err := c.State.Run(ctx, task.Run)
	if errors.Is(err, records.ErrNoRun) {
		return c.State.ClearDiscardRequest(ctx, task)
	}
	if err != nil || run.Status == contracts.Running {
		return err
	}
	if !c.Bus.Embedded() && time.Since(run.Finished) <= discardDelay {
		return nil
	}
	return c.Bus.Assign(ctx, contracts.WriterRole, task)
}

// inUse lists the runs whose objects must stay. A run is held before it stops being active, hence the order.
func (c coordinator) inUse(ctx context.Context) ([]string, error) {
	active, err := c.State.ActiveRuns(ctx)
	if err != nil {
		return nil, err
	}
	held, err := c.State.HeldRuns(ctx)
	return append(active, held...), err
}

// clearStrayWork deletes what attempts stored after their run had been cleared. A folder whose run is
// unknown may be a preview's, or belong to another queue that shares the store, so it is left for long.
func (c coordinator) clearStrayWork(ctx context.Context) error {
	folders, err := c.Data.Objects.Own.Subfolders(ctx, string(artifacts.Work("")))
	if err != nil || len(folders) == 0 {
		return err
	}
	used, err := c.inUse(ctx)
	if err != nil {
		return err
	}
	for _, id := range slices.DeleteFunc(folders, func(id string) bool { return slices.Contains(used, id) }) {
		run, _, failure := c.State.Run(ctx, id)
		stray := run.Status != contracts.Running
		if errors.Is(failure, records.ErrNoRun) {
			var entries []objectstore.Entry
			entries, failure = c.Data.Objects.Own.List(ctx, string(artifacts.Work(id))+"/", objectstore.AnyDepth)
			isRecent := func(entry objectstore.Entry) bool { return time.Since(entry.Modified) < retryWindow }
			stray = len(entries) > 0 && !slices.ContainsFunc(entries, isRecent)
		}
		if failure == nil && stray {
			failure = c.Data.ClearWork(ctx, id)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// releaseHeld deletes what stopped runs keep, once a retry has succeeded or none has come in time.
func (c coordinator) releaseHeld(ctx context.Context) error {
	held, err := c.State.HeldRuns(ctx)
	for _, id := range held {
		err = errors.Join(err, c.release(ctx, id))
	}
	return err
}

func (c coordinator) release(ctx context.Context, id string) error {
	last, _, err := c.State.LastRetry(ctx, id, "")
	if errors.Is(err, records.ErrNoRun) { // its objects now count as stray
		return c.State.Release(ctx, id)
	}
	if err != nil || last.Status == contracts.Running {
		return err
	}
	if last.Status != contracts.Succeeded && time.Since(last.Finished) < retryWindow {
		return nil
	}
	run, _, err := c.State.Run(ctx, id)
	if err != nil {
		return err
	}
	if err := c.Data.Clear(ctx, &run); err != nil {
		return err
	}
	return c.State.Release(ctx, id)
}

// clearUnclaimed deletes old uploads that no run needs, and the parts of files that were never finished.
func (c coordinator) clearUnclaimed(ctx context.Context) error {
	own := c.Data.Objects.Own
	before := time.Now().Add(-uploadLife)
	uploads, err := own.List(ctx, string(artifacts.Uploads)+"/", 1)
	uploads = slices.DeleteFunc(uploads, func(upload objectstore.Entry) bool { return upload.Modified.After(before) })
	if len(uploads) > 0 {
		needed, err := c.neededUploads(ctx)
		for _, upload := range uploads {
			if err == nil && !needed[upload.Key] {
				err = own.Delete(ctx, upload.Key)
			}
		}
		if err != nil {
			return err
		}
	}
	if cleaner, can := own.(objectstore.UploadCleaner); can {
		folders := []string{
			string(artifacts.Uploads), path.Clean(string(artifacts.Work(""))), path.Clean(sandbox.Folder("")),
		}
		for _, folder := range folders {
			err = errors.Join(err, cleaner.DropUnfinished(ctx, folder, before))
		}
	}
	return err
}

func (c coordinator) neededUploads(ctx context.Context) (map[string]bool, error) {
	used, err := c.inUse(ctx)
	needed := map[string]bool{}
	for _, id := range used {
		run, _, err := c.State.Run(ctx, id)
		var keys []string
		if err == nil {
			keys, err = c.Data.UploadsOf(ctx, &run)
		}
		if err != nil && !errors.Is(err, records.ErrNoRun) {
			return nil, err
		}
		for _, key := range keys {
			needed[key] = true
		}
	}
	return needed, err
}
