package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/parquetfile"
)

// rewriteMemory bounds DuckDB while it reads or rewrites a Parquet file.
const rewriteMemory = 512 << 20

// scanParquet makes a chunk of each file: the file itself, or a copy where its types are not the table's.
func scanParquet(ctx context.Context, request Request) (table Table, err error) {
	var footers []parquetfile.File
	var schema contracts.Schema
	if request.Options.Schema != "" {
		if schema, err = contracts.ParseSchema(request.Options.Schema); err != nil {
			return table, err
		}
	}
	declared := schema
	durations := cmp.Or(request.Durations, &Durations{})
	if err := durations.recall(request.Evidence); err != nil {
		return table, err
	}
	var rows int64
	describe := func(session *duck.Session, _ int, path, _ string) error {
		footer, err := parquetfile.Describe(ctx, session, path, declared)
		if err == nil && declared == nil {
			schema, err = parquetfile.Merge(schema, footer.Schema)
		}
		footers = append(footers, footer)
		rows += footer.Rows
		return cmp.Or(err, durations.add(footer))
	}
	step := len(request.Files)
	if request.Limit > 0 {
		step = 1
	}
	for files := range slices.Chunk(request.Files, max(step, 1)) {
		table.Partial = request.Limit > 0 && rows >= request.Limit
		if table.Partial {
			request.Files = request.Files[:len(footers)]
			break
		}
		if err := eachParquet(ctx, request, files, describe); err != nil {
			return table, err
		}
	}
	if table.Schema, err = withFileColumn(schema, request.Options); err != nil {
		return table, err
	}
	rewritten, err := rewriteParquet(ctx, request, footers, schema)
	if err != nil {
		return table, err
	}
	for i, file := range request.Files {
		chunks := []contracts.Chunk{{Object: file.Object, Rows: footers[i].Rows}}
		object, isRewritten := rewritten[i]
		switch {
		case footers[i].Rows == 0:
			continue
		case isRewritten:
			chunks[0].Object = object
		case request.Convert:
			chunks, err = LoadableChunks(ctx, request, schema, chunks[0])
		}
		if err != nil {
			return table, err
		}
		table.Chunks = append(table.Chunks, chunks...)
	}
	table.Report.Notes = durations.notes()
	table.Report.Decided = request.Options
	table.Report.Decided.Format = formatParquet
	return table, durations.remember(request.Evidence)
}

// rewriteParquet returns, by position, a copy of each of the request's files that cannot be a chunk as it is.
func rewriteParquet(
	ctx context.Context, request Request, footers []parquetfile.File, schema contracts.Schema,
) (map[int]contracts.Object, error) {
	var files []File
	var positions []int
	for at, footer := range footers {
		if footer.Rows > 0 && (request.Options.FileColumn != "" || !footer.Holds(schema)) {
			files = append(files, request.Files[at])
			positions = append(positions, at)
		}
	}
	copies := map[int]contracts.Object{}
	err := eachParquet(ctx, request, files, func(session *duck.Session, i int, path, scratch string) (err error) {
		target := parquetfile.Target{
			Path: filepath.Join(scratch, fmt.Sprint(i, ".parquet")), Schema: schema,
			Timezone: cmp.Or(request.Timezone, "UTC"), FileColumn: request.Options.FileColumn, FileName: files[i].Name,
		}
		if err := footers[positions[i]].Rewrite(ctx, session, path, target); err != nil {
			return err
		}
		copies[positions[i]], err = keepFrom(ctx, request, target.Path)
		return err
	})
	return copies, err
}

// keepFrom keeps a file from the scratch folder of eachParquet.
func keepFrom(ctx context.Context, request Request, path string) (contracts.Object, error) {
	// Keep may leave the file where it is, so it must outlive that folder and have a name of its own.
	lasting := filepath.Dir(path) + "-" + filepath.Base(path)
	if err := os.Rename(path, lasting); err != nil {
		return contracts.Object{}, err
	}
	return request.Keep(ctx, lasting)
}

// useParquet works on one of several files, in a session that can open it and the scratch folder.
type useParquet func(session *duck.Session, index int, path, scratch string) error

// eachParquet calls use for each file. Small files share a session, because starting one takes longer than they do.
func eachParquet(ctx context.Context, request Request, files []File, use useParquet) error {
	// These bound the copies of remote files that lie in scratch at once.
	const mostFiles, mostBytes = 256, 256 << 20
	for first := 0; first < len(files); {
		end := first + 1
		size := files[first].Object.Size
		for end < min(len(files), first+mostFiles) && size+files[end].Object.Size <= mostBytes {
			size += files[end].Object.Size
			end++
		}
		useOne := func(session *duck.Session, i int, path, scratch string) error {
			return use(session, first+i, path, scratch)
		}
		if err := inOneSession(ctx, request, files[first:end], useOne); err != nil {
			return err
		}
		first = end
	}
	return nil
}

// inOneSession calls use for each file, and removes any copies of them afterwards.
func inOneSession(ctx context.Context, request Request, files []File, use useParquet) error {
	scratch, err := os.MkdirTemp(request.Scratch, "parquet-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	paths := make([]string, len(files))
	for i, file := range files {
		if paths[i], err = request.Objects.Fetch(ctx, file.Object, scratch); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	session, err := duck.Open(ctx, duck.Config{
		Scratch: scratch,
		Inputs:  paths,
		Threads: request.Parallelism,
		Memory:  min(cmp.Or(request.Memory, rewriteMemory), rewriteMemory),
	})
	if err != nil {
		return err
	}
	defer session.Close()
	for i, file := range files {
		if err := use(session, i, paths[i], scratch); err != nil {
			return fmt.Errorf("%s: %w", file.Name, withoutStackTrace(err))
		}
		if err := request.Objects.Check(ctx, file.Object); err != nil {
			return err
		}
	}
	return nil
}

// withoutStackTrace drops what DuckDB adds to an error that it did not foresee, as a damaged file can cause.
func withoutStackTrace(err error) error {
	if message, _, found := strings.Cut(err.Error(), "\n\nStack Trace:"); found {
		return errors.New(message)
	}
	return err
}
