package connectortest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Reader is a reader under test, pointed at one source. It has Source or Scan.
type Reader struct {
	Source connector.Source
	// Scan stands in for Source in a reader that learns its columns only by reading all rows.
	Scan func(ctx context.Context, request connector.Request) (contracts.Manifest, error)
	// Read is the step that names the source.
	Read contracts.Read
	// Adjust, if set, changes each request, as to give it Objects.Connect.
	Adjust func(request *connector.Request)
}

// Setup makes sources for the suite.
type Setup struct {
	// Holding returns a reader of a new source that holds the table, which may have no rows.
	Holding func(t *testing.T, table Table) Reader
	// Missing returns a reader of a table, file, address or program that does not exist.
	Missing func(t *testing.T) Reader
	// NoEmptyString is for a format that spells NULL as an empty cell.
	NoEmptyString bool
	// Filters says that the reader leaves out rows that fail Need.Rows.
	Filters bool
}

// RunSource tests a reader. Values are compared in the table's types, so it may choose others that hold them.
func RunSource(t *testing.T, setup Setup) {
	exact := edges()
	if setup.NoEmptyString {
		exact.Rows = slices.DeleteFunc(exact.Rows, func(row []string) bool { return slices.Contains(row, "") })
	}
	for name, table := range map[string]Table{
		"values arrive exactly":  exact,
		"no rows is no error":    numbered(0, "label"),
		"one row":                numbered(1, "label"),
		"names stay as they are": numbered(2, "Mixed Case", "select", "a.b", "été", "it's", "50%"),
	} {
		t.Run(name, func(t *testing.T) {
			reader := setup.Holding(t, table)
			reader.expect(t, reader.request(t), table)
		})
	}
	if setup.Filters {
		t.Run("a filter loses no row that it keeps", func(t *testing.T) { filters(t, setup) })
	}
	large := numbered(20000, "first", "second")
	reader := setup.Holding(t, large)
	t.Run("each row comes once however it is cut", func(t *testing.T) { reader.cuts(t, large) })
	t.Run("the needed columns are enough", func(t *testing.T) { reader.expect(t, reader.request(t), large, "second") })
	t.Run("a chunk that cannot be kept fails the read", func(t *testing.T) { reader.lostChunk(t, large) })
	t.Run("a cancelled read fails", reader.cancelled)
	t.Run("a missing source is a final error", func(t *testing.T) {
		missing := setup.Missing(t)
		if _, err := missing.read(t.Context(), missing.request(t)); err == nil || retryable.Is(err) {
			t.Errorf("got %v", err)
		}
	})
}

func (r Reader) request(t *testing.T) connector.Request {
	request := NewRequest(r.Read, Scratch(t))
	request.Progress = func(share float64) {
		if valid := share >= 0 && share <= 1; !valid {
			t.Errorf("a progress of %v", share)
		}
	}
	if r.Adjust != nil {
		r.Adjust(&request)
	}
	return request
}

func (r Reader) read(ctx context.Context, request connector.Request, columns ...string) (contracts.Manifest, error) {
	if r.Scan != nil {
		return r.Scan(ctx, request)
	}
	result, err := Read(ctx, r.Source, request, columns...)
	return result.Manifest, err
}

func (r Reader) expect(t *testing.T, request connector.Request, table Table, columns ...string) {
	t.Helper()
	manifest, err := r.read(t.Context(), request, columns...)
	if err != nil {
		t.Fatal(err)
	}
	compare(t, request, manifest, table, columns)
}

func compare(t *testing.T, request connector.Request, manifest contracts.Manifest, table Table, columns []string) {
	t.Helper()
	if len(table.Rows) == 0 && manifest.Rows() == 0 { // a source without a schema then has no columns either
		return
	}
	if columns != nil {
		table = project(table, columns)
	} else if !slices.Equal(manifest.Schema.Names(), table.Schema.Names()) {
		t.Fatalf("got the columns %q, want %q", manifest.Schema.Names(), table.Schema.Names())
	}
	got, err := Rows(t.Context(), request, manifest, table.Schema)
	if err != nil {
		t.Fatal(err)
	}
	want := slices.SortedFunc(slices.Values(table.Rows), slices.Compare)
	slices.SortFunc(got, slices.Compare)
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %d rows, want %d (-want +got):\n%.3000s",
			len(got), len(want), cmp.Diff(want, got, cmpopts.EquateEmpty()))
	}
}

func project(table Table, columns []string) Table {
	projected := Table{Rows: make([][]string, len(table.Rows))}
	for _, name := range columns {
		at := table.Schema.Index(name)
		projected.Schema = append(projected.Schema, table.Schema[at])
		for i, row := range table.Rows {
			projected.Rows[i] = append(projected.Rows[i], row[at])
		}
	}
	return projected
}

const smallChunk = 64 << 10

func (r Reader) cuts(t *testing.T, table Table) {
	for _, parallelism := range []int{1, 4} {
		for _, chunkBytes := range []int64{smallChunk, scan.DefaultChunkBytes} {
			t.Run(fmt.Sprintf("%d at once, chunks of %d", parallelism, chunkBytes), func(t *testing.T) {
				request := r.request(t)
				request.Parallelism, request.ChunkBytes = parallelism, chunkBytes
				r.expect(t, request, table)
			})
		}
	}
}

// lostChunk refuses the first chunk. A reader whose chunks are the source's own files keeps none.
func (r Reader) lostChunk(t *testing.T, table Table) {
	request, full := r.request(t), errors.New("the store is full")
	var refused atomic.Bool
	keep := request.Keep
	request.ChunkBytes = smallChunk
	request.Keep = func(ctx context.Context, path string) (contracts.Object, error) {
		if !refused.Swap(true) {
			return contracts.Object{}, retryable.Mark(full)
		}
		return keep(ctx, path)
	}
	manifest, err := r.read(t.Context(), request)
	if !refused.Load() && err == nil {
		compare(t, request, manifest, table, nil)
	} else if !errors.Is(err, full) || !retryable.Is(err) {
		t.Errorf("got %v, want the store's error with its mark", err)
	}
}

func (r Reader) cancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.read(ctx, r.request(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
