package artifacts

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
)

// ErrNoResult is the error for a task that has not succeeded.
var ErrNoResult = errors.New("missing from NATS")

// Winner returns the record of a task that has succeeded.
func (d *Data) Winner(ctx context.Context, run *contracts.Run, stage, index int) (contracts.TaskRecord, error) {
	task := contracts.Task{Run: run.ID, Stage: stage, Index: index}
	record, _, err := d.state.Task(ctx, task)
	if err == nil && (record.Result == nil || record.Result.Failure != nil || record.Result.Abandoned) {
		err = fmt.Errorf("the result of task %s is %w; run the job again", task.Key(), ErrNoResult)
	}
	return record, err
}

// Manifest returns the output of a complete stage that has one task.
func (d *Data) Manifest(ctx context.Context, run *contracts.Run, stage int) (contracts.Manifest, error) {
	if carried := run.Stages[stage].Carried; carried != nil {
		return cached(ctx, d, d.manifests, *carried)
	}
	record, err := d.Winner(ctx, run, stage, 0)
	if err != nil {
		return contracts.Manifest{}, err
	}
	return cached(ctx, d, d.manifests, *record.Result.Manifest)
}

// ChunkAt returns one chunk of a stage's output, or none if no rows came out there.
func (d *Data) ChunkAt(ctx context.Context, run *contracts.Run, stage, index int) ([]contracts.Chunk, error) {
	if run.Stages[stage].Follows != nil {
		record, err := d.Winner(ctx, run, stage, index)
		if err != nil || record.Result.Chunk == nil {
			return nil, err
		}
		return []contracts.Chunk{*record.Result.Chunk}, nil
	}
	manifest, err := d.Manifest(ctx, run, stage)
	if err != nil {
		return nil, err
	}
	return manifest.Chunks[index : index+1], nil
}

// Chunks returns the output of a complete stage, in order.
func (d *Data) Chunks(ctx context.Context, run *contracts.Run, stage int) ([]contracts.Chunk, error) {
	if run.Stages[stage].Follows == nil {
		manifest, err := d.Manifest(ctx, run, stage)
		return manifest.Chunks, err
	}
	var chunks []contracts.Chunk
	for index := range run.Stages[stage].Chunks {
		chunk, err := d.ChunkAt(ctx, run, stage, index)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk...)
	}
	return chunks, nil
}
