// Package reader scans a run's sources and describes their rows as chunks.
package reader

import (
	"cmp"
	"context"
	"runtime"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/files"
	"github.com/millrace-etl/millrace/pkg/rundata"
	"github.com/millrace-etl/millrace/pkg/source"
	"github.com/millrace-etl/millrace/pkg/work"
)

type reader struct {
	data      *rundata.Data
	chunkSize int64
}

// Serve does scan tasks until ctx ends. chunkSize, unless 0, holds for jobs that set none.
func Serve(ctx context.Context, env work.Env, chunkSize int64) {
	work.Serve(ctx, env, contracts.ReaderRole, reader{data: env.Data, chunkSize: chunkSize}.scan)
}

func (r reader) scan(ctx context.Context, attempt work.Attempt) (result contracts.TaskResult, err error) {
	step, resources := attempt.Job.Steps[attempt.Step()], attempt.Job.Resources
	found := attempt.Files[step.Name]
	if step.Read.File == "" {
		if found, err = source.Stored(ctx, r.data.Objects, *step.Read); err != nil {
			return result, err
		}
	}
	inputs, size := source.Files(found)
	table, err := files.Scan(ctx, files.Request{
		Files: inputs, Options: step.Read.FileOptions, Timezone: attempt.Job.Timezone,
		ChunkBytes:  cmp.Or(int64(resources.ChunkSize), r.chunkSize, source.ChunkSize(size)),
		Parallelism: min(resources.CPU, runtime.GOMAXPROCS(0)),
		Objects:     r.data.Objects, Scratch: attempt.Scratch,
		Keep: func(ctx context.Context, path string) (contracts.Object, error) {
			return r.data.Keep(ctx, rundata.Work(attempt.Run), path)
		},
		Progress: func(scanned int64) { attempt.Progress(float64(scanned) / float64(max(size, 1))) },
	})
	if err != nil {
		return result, err
	}
	result = contracts.TaskResult{Rows: []int64{table.Rows()}, Chunks: len(table.Chunks), Rejected: table.Report.Rejected}
	if result.Report, err = r.keepReport(ctx, attempt, table.Report); err != nil {
		return result, err
	}
	result.Manifest, err = rundata.Save(ctx, r.data, rundata.Work(attempt.Run), table.Manifest)
	return result, err
}

// keepReport stores the report and its rejected rows where they outlive the run.
func (r reader) keepReport(ctx context.Context, attempt work.Attempt, report contracts.ReadReport) (*contracts.Object, error) {
	if report.Rejects != nil {
		path, err := r.data.Objects.Fetch(ctx, *report.Rejects, attempt.Scratch)
		if err != nil {
			return nil, err
		}
		kept, err := r.data.Keep(ctx, rundata.Kept(attempt.Run), path)
		if err != nil {
			return nil, err
		}
		report.Rejects = &kept
	}
	return rundata.Save(ctx, r.data, rundata.Kept(attempt.Run), contracts.StoredReport{Format: contracts.Format, ReadReport: report})
}
