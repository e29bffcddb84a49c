package locate

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Scan reads the found files to their end. A database or a lake table it only describes: the table is then Deferred.
func Scan(
	ctx context.Context, connections *registry.Registry, request connector.Request, found []contracts.NamedObject,
) (scan.Table, error) {
	deferred, err := sourceOf(ctx, connections, request, found)
	if err != nil {
		return scan.Table{}, err
	}
	if deferred == nil {
		return scanFiles(ctx, request, found)
	}
	if err := checkListedWhole(ctx, request, found); err != nil {
		return scan.Table{}, err
	}
	described, err := deferred.Describe(ctx, request)
	if err == nil && described.Deferred.Format == "" {
		err = lake.RefuseVersionKeys(request.Read)
	}
	return scan.Table{Manifest: described}, err
}

// sourceOf returns nil for plain files.
func sourceOf(
	ctx context.Context, connections *registry.Registry, request connector.Request, found []contracts.NamedObject,
) (connector.Source, error) {
	if request.Read.FromDatabase() || request.Read.Files != nil {
		return namedSource(connections, request)
	}
	if len(found) == 1 && found[0].IsTable() {
		return lake.VersionedSource(worldOf(connections), request, found[0])
	}
	if err := lake.RefuseVersionKeys(request.Read); err != nil {
		return nil, err
	}
	return lake.NewSource(ctx, request, found)
}

// namedSource is that of a table, a query or a file set.
func namedSource(connections *registry.Registry, request connector.Request) (connector.Source, error) {
	if request.Snapshot != nil {
		return request.Snapshot, nil
	}
	return connections.SourceOf(request.Read)
}

// checkListedWhole lists a connection's lake table again, once the lake has seen that no write is being published. A
// write that ended in between may be in the first listing in part. An incremental read by file needs no check, since
// the next one loads the rest.
func checkListedWhole(ctx context.Context, request connector.Request, found []contracts.NamedObject) error {
	read := request.Read
	if read.Path == "" || len(lake.OwnFiles(found)) == 0 || read.Incremental != nil && read.Incremental.Cursor == "" {
		return nil
	}
	again, err := Stored(ctx, request.Objects, read)
	if err != nil {
		return err
	}
	return checkSameWrites(read.Path, found, again)
}

func checkSameWrites(path string, first, second []contracts.NamedObject) error {
	if slices.Equal(lake.OwnFiles(first), lake.OwnFiles(second)) {
		return nil
	}
	return retryable.Mark(fmt.Errorf("%s was written to while it was being listed; run again", path))
}

// Extract reads what is needed of a source that Scan has described.
func Extract(
	ctx context.Context, connections *registry.Registry, request connector.Request, described contracts.Manifest,
	need connector.Need,
) (scan.Table, error) {
	var deferred connector.Source
	var err error
	if request.Read.FromDatabase() || request.Read.Files != nil {
		deferred, err = namedSource(connections, request)
	} else {
		deferred, err = lake.DescribedSource(worldOf(connections), request, described)
	}
	if err != nil {
		return scan.Table{}, err
	}
	result, err := deferred.Extract(ctx, request, described, need)
	partial := request.Limit > 0 && result.Rows() >= request.Limit
	return scan.Table{Manifest: result.Manifest, Report: result.Report, Partial: partial}, err
}

// maxConvertedBytes is the most plain text that a scan converts for a write. More is left to the transforms, which
// share the work and run only a little ahead of the writers, so that the store never holds all the rows at once.
const maxConvertedBytes = 2 << 30

func scanFiles(ctx context.Context, request connector.Request, found []contracts.NamedObject) (scan.Table, error) {
	var inputs []scan.File
	size := contracts.TotalSize(found)
	var textBytes int64
	for _, file := range found {
		inputs = append(inputs, scan.File(file))
		textBytes += scan.File(file).LikelyTextBytes()
	}
	files := scan.Request{
		Files: inputs, Options: request.Read.FileOptions, Timezone: request.Timezone, Evidence: request.Evidence,
		ChunkBytes: cmp.Or(request.ChunkBytes, chunkBytesFor(textBytes, request)),
		Convert:    request.Written && textBytes <= maxConvertedBytes,
		Limit:      request.Limit, Parallelism: request.Parallelism, Memory: request.Memory,
		Objects: request.Objects, Scratch: request.Scratch, Keep: request.Keep, Exact: lake.IsOwnCSV,
		Progress: func(scanned int64) { request.Progress(float64(scanned) / float64(max(size, 1))) },
	}
	if request.Read.Sandbox != "" && size >= leastKeptBytes && request.Limit == 0 && request.Evidence == nil {
		return scanOnce(ctx, files)
	}
	return scan.Scan(ctx, files)
}

// chunkBytesFor makes enough chunks to spread over workers, each large enough to be worth a task and small enough to
// hold in memory. A chunk costs ClickHouse about 40 ms whatever its size, so few cores get few chunks.
func chunkBytesFor(totalBytes int64, request connector.Request) int64 {
	const smallest = 4 << 20
	count := int64(min(max(2*request.Parallelism, 4), 8))
	largest := min(totalBytes/count, cmp.Or(request.Memory/64, totalBytes), scan.DefaultChunkBytes)
	return max(largest, smallest)
}

// WithoutRun completes a request for a command that starts no run: what is written stays in scratch, an
// absolute path. It may name this machine's files.
func WithoutRun(request connector.Request, scratch string) (connector.Request, error) {
	request.Parallelism = runtime.GOMAXPROCS(0)
	request.Progress = func(float64) {}
	request.Memory = cmp.Or(request.Memory, int64(contracts.ResourcePresets["medium"].Memory))
	return InScratch(request, scratch)
}

// InScratch makes a request keep its files in scratch, an absolute path, and lets it read them there.
func InScratch(request connector.Request, scratch string) (_ connector.Request, err error) {
	kept := objectstore.NewFolder(scratch)
	request.Objects.AllowLocal = true
	request.Keep = func(ctx context.Context, path string) (contracts.Object, error) {
		entry, err := kept.Move(ctx, rand.Text(), path)
		if err != nil {
			return contracts.Object{}, err
		}
		return objectstore.LocalObject(ctx, kept.Path(entry))
	}
	request.Scratch, err = os.MkdirTemp(scratch, "scan-")
	return request, err
}

// WithScratch gives a command that starts no run a temporary folder, and removes that afterwards.
func WithScratch(use func(scratch string) error) error {
	scratch, err := os.MkdirTemp("", "millrace-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return use(scratch)
}
