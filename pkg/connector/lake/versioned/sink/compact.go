package sink

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Compact puts the live rows of each bin of the base's files into one file for each partition, and commits once. The
// load needs no Schema, and of its Write only OrderBy. Rows that it sorts are cut into files of about sortedBytes. The
// outcome counts files, and is the same for a repeat.
//
// If another writer changes one of the files first, it fails with an error that is worth a repeat with new bins.
func Compact(
	ctx context.Context, table versioned.Table, load connector.Load, base tablelog.Snapshot, bins [][]tablelog.File,
	sortedBytes int64,
) (outcome contracts.WriteOutcome, err error) {
	j := journal{table: table, load: load.ID}
	// An earlier attempt may have been killed, and may have committed before the base.
	if err := discard(ctx, table, load.ID); err != nil {
		return outcome, err
	}
	switch version, err := j.find(ctx); {
	case err != nil && !errors.Is(err, tablelog.ErrForgotten):
		return outcome, err
	case version != nil:
		return version.Outcome, nil
	case len(bins) == 0:
		return outcome, nil
	}
	if err := base.CheckWrite(tablelog.Compact); err != nil {
		return outcome, err
	}
	if j, err = j.begin(ctx, load.Attempt, base); err != nil {
		return outcome, err
	}
	t := &target{journal: j, load: load, fileBytes: unbounded, zone: time.UTC, base: base, definition: base.Definition()}
	if len(load.Write.OrderBy) > 0 {
		t.fileBytes = sortedBytes
	}
	outcome, err = t.compact(ctx, bins)
	if errors.Is(err, errConflict) || errors.Is(err, errDiscarded) {
		err = retryable.Mark(err)
	}
	if err := errors.Join(commit.RetryIfOvertaken(err), discard(ctx, table, load.ID)); err != nil {
		return outcome, fmt.Errorf("compact the files: %w", err)
	}
	return outcome, nil
}

func (t *target) compact(ctx context.Context, bins [][]tablelog.File) (contracts.WriteOutcome, error) {
	if err := datafile.CheckKeys(t.asTable(), nil); err != nil {
		return contracts.WriteOutcome{}, err
	}
	batches := make([][]stored.File, len(bins))
	for i, bin := range bins {
		for _, file := range bin {
			batches[i] = append(batches[i], stored.File{File: file})
		}
	}
	first := plan{header: t.header(), Operation: tablelog.Compact}.on(t.base)
	if err := t.rewriteBins(ctx, &first, batches); err != nil {
		return contracts.WriteOutcome{}, err
	}
	first.Outcome = contracts.WriteOutcome{Added: int64(len(first.Add)), Removed: int64(len(first.Remove))}
	p := publisher{journal: t.journal, current: &first}
	p.rebase = func(ctx context.Context, earlier plan, snapshot tablelog.Snapshot) (plan, error) {
		if err := earlier.checkDefinition(snapshot); err != nil {
			return earlier, err
		}
		return earlier.on(snapshot), earlier.checkFiles(ctx, t.journal, snapshot, func(tablelog.File) bool { return false })
	}
	return p.publish(ctx)
}
