package commit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Files cut by chunk would be small, and one writer would take long to encode all chunks. So a large load's chunks go
// in batches. The writer that stages a batch's last chunk encodes the whole batch, and Seal encodes what is left.

const (
	minBatchChunks = 16
	// maxBatches bounds the files that a partition gets for the sake of speed.
	maxBatches = 64
	// A batch is left to Seal if its files would be smaller than a full file by more than this factor.
	smallFileFactor = 32
)

// batch is the record of the files that a call of Stage has made.
type batch struct {
	Version int `json:"format"`
	// First and Last are the indexes of its parts.
	First int `json:"first"`
	Last  int `json:"last"`
	// Definition is the fingerprint of the table that the files were made for.
	Definition string      `json:"definition"`
	Files      []batchFile `json:"files"`
}

type batchFile struct {
	// Name is its key below the load's staging folder.
	Name      string `json:"name"`
	Partition string `json:"partition,omitempty"`
	Rows      int64  `json:"rows"`
}

func (b batch) holds(part connector.Part) bool { return b.First <= part.Index && part.Index <= b.Last }

func (t Table) batchKey(load connector.Load, attempt string) string {
	return staging{load: t.stagingFolder(load.ID), attempt: attempt}.key("batch")
}

// Target is a table as one call of a sink has found it.
type Target interface {
	Place() Table
	// Encode writes the parts' rows as data files in scratch. maxPartitions is that of datafile.Layout.
	Encode(ctx context.Context, load connector.Load, parts []connector.Part, maxPartitions int64) ([]datafile.File, error)
	// Fingerprint is the same for two targets only if the files of one suit the other. Encode may change it.
	Fingerprint() string
}

// Batches stages a load's files, which get about FileBytes each.
type Batches struct {
	FileBytes int64
	// Survey looks at the table. It is called only if there is a batch to encode.
	Survey func(ctx context.Context) (Target, error)
}

// batchEndingAt returns the first index of the batch that the part ends, if it ends one. The last batch is Seal's,
// which has all the job's cores. So is a sorted write, since the order holds across a partition's files.
func batchEndingAt(load connector.Load, part connector.Part) (first int, ends bool) {
	size := max(minBatchChunks, (part.Of+maxBatches-1)/maxBatches)
	next := part.Index + 1
	return next - size, next%size == 0 && next < part.Of && len(load.Write.OrderBy) == 0
}

// EndsBatch reports whether staging the part may encode a batch.
func EndsBatch(load connector.Load, part connector.Part) bool {
	_, ends := batchEndingAt(load, part)
	return ends
}

// BatchEndingAt returns the parts that staging this one encodes, which may be none, and their MaxPartitions for a
// datafile.Layout.
func BatchEndingAt(
	ctx context.Context, load connector.Load, part connector.Part, fileBytes int64,
) (parts []connector.Part, maxPartitions int64, err error) {
	first, ends := batchEndingAt(load, part)
	if !ends {
		return nil, 0, ctx.Err()
	}
	for index := first; index < part.Index; index++ {
		other, isMade, err := part.Other(ctx, index)
		if err != nil || !isMade { // Seal encodes what no batch holds.
			return nil, 0, err
		}
		if other.Rows > 0 {
			parts = append(parts, other)
		}
	}
	parts = append(parts, part)
	maxPartitions = connector.Bytes(parts) * smallFileFactor / fileBytes
	if maxPartitions == 0 {
		return nil, 0, nil
	}
	return parts, maxPartitions, nil
}

// Stage encodes the batch that the part ends. It leaves any other chunk where it is.
func (b Batches) Stage(ctx context.Context, load connector.Load, part connector.Part) error {
	parts, maxPartitions, err := BatchEndingAt(ctx, load, part, b.FileBytes)
	if err != nil || len(parts) == 0 {
		return err
	}
	return RetryIfOvertaken(b.stageBatch(ctx, load, parts, maxPartitions))
}

func (b Batches) stageBatch(
	ctx context.Context, load connector.Load, parts []connector.Part, maxPartitions int64,
) error {
	target, err := b.Survey(ctx)
	if err != nil {
		return err
	}
	load.Resources.CPU = 1 // The job's other cores are at other chunks.
	written, err := target.Encode(ctx, load, parts, maxPartitions)
	if errors.Is(err, datafile.ErrSpreadThin) {
		return nil
	}
	if err != nil {
		return err
	}
	t := target.Place()
	made := batch{
		Version: contracts.Format, First: parts[0].Index, Last: parts[len(parts)-1].Index,
		Definition: target.Fingerprint(), Files: make([]batchFile, len(written)),
	}
	err = parallel.Each(ctx, len(written), parallel.StoreCalls, func(ctx context.Context, i int) error {
		name := fmt.Sprintf("%s/batch-%d.staged", load.Attempt, i)
		made.Files[i] = batchFile{Name: name, Partition: written[i].Partition, Rows: written[i].Rows}
		_, err := t.Store.Move(ctx, t.stagingFolder(load.ID)+"/"+name, written[i].Path)
		return err
	})
	if err != nil {
		return err
	}
	return putRecord(ctx, t.Store, t.batchKey(load, load.Attempt), made, load.Scratch)
}

// stagedBatches returns the batches that the parts' own attempts have made.
func (t Table) stagedBatches(ctx context.Context, load connector.Load, parts []connector.Part) ([]batch, error) {
	var batches []batch
	for _, part := range parts {
		if !EndsBatch(load, part) {
			continue
		}
		made, err := objectstore.FindRecord[batch](ctx, t.Store, t.batchKey(load, part.Attempt))
		if errors.Is(err, objectstore.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		batches = append(batches, made)
	}
	return batches, nil
}

// allFiles returns the files that the batches have staged, and new ones for the other parts. If the table is not the
// one that a batch was made for, as when later values have widened a column, it encodes all parts anew.
func allFiles(
	ctx context.Context, load connector.Load, target Target, parts []connector.Part,
) (staged []batchFile, written []datafile.File, err error) {
	batches, err := target.Place().stagedBatches(ctx, load, parts)
	if err != nil {
		return nil, nil, err
	}
	left := slices.Clone(parts)
	for _, made := range batches {
		left = slices.DeleteFunc(left, made.holds)
		staged = append(staged, made.Files...)
	}
	if len(left) > 0 || len(batches) == 0 {
		if written, err = target.Encode(ctx, load, left, 0); err != nil {
			return nil, nil, err
		}
	}
	isOutdated := func(made batch) bool { return made.Definition != target.Fingerprint() }
	if slices.ContainsFunc(batches, isOutdated) {
		written, err = target.Encode(ctx, load, parts, 0)
		return nil, written, err
	}
	rows := connector.Rows(left)
	for _, file := range staged {
		rows += file.Rows
	}
	if promised := connector.Rows(parts); rows != promised {
		return nil, nil, fmt.Errorf("the staged files hold %d rows where the chunks have %d; nothing was published",
			rows, promised)
	}
	return staged, written, nil
}
