package httpapi

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/secret"
)

const (
	maxParents = 1_000_000
	maxClients = 64
)

// Parents are the rows of the step that `for_each` names.
type Parents struct {
	Count int64
	Rows  iter.Seq2[Row, error]
	// Parallelism is how many of them may be read at once.
	Parallelism int
	// Scratch is a folder in which their records wait for their turn.
	Scratch string
}

// Child is what the API has for one parent.
type Child struct {
	// Parent is the row's position, from 0.
	Parent int
	// Records counts the lines of Content, unless that is a download.
	Records int
	Content io.Reader
}

// FetchEach reads the API once for each parent. Once all reads have succeeded it gives take those that have any
// content, in the parents' order. It returns remarks for the run's summary.
func FetchEach(ctx context.Context, request Request, parents Parents, take func(Child) error) ([]string, error) {
	if parents.Count > maxParents {
		return nil, fmt.Errorf("%q has %d rows, more than the limit of %d for `for_each`; take fewer in one run",
			request.Read.ForEach, parents.Count, maxParents)
	}
	f := &family{request: request, pieces: make([]piece, parents.Count)}
	f.request.Progress = nil
	defer f.removeSpools()
	err := withClient(ctx, request, func(ctx context.Context, api *client) (err error) {
		if f.template, err = newTemplate(api); err != nil {
			return err
		}
		return f.readAll(ctx, parents, request.Progress)
	})
	if err != nil {
		return nil, err
	}
	return f.notes(), f.deliver(take)
}

// family is the reads for all the parents. Several members make them, each of which takes the next parent that is due
// and adds its records to a file of its own. So a slow read holds up no other, and no records wait in memory.
type family struct {
	request  Request
	template template
	members  []*member
	// pieces say, for each parent, where its records are.
	pieces []piece
}

type piece struct {
	member  *member
	bytes   int64
	records int
}

type member struct {
	api      client
	spool    *os.File
	written  countingWriter
	total    tally
	notFound int
}

type countingWriter struct {
	*bufio.Writer
	bytes int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.bytes += int64(n)
	return n, err
}

type parent struct {
	position int
	row      Row
}

func (f *family) readAll(ctx context.Context, parents Parents, progress func(float64)) error {
	f.template.base.pace.shared = true
	for range min(max(parents.Parallelism, 1), maxClients, len(f.pieces)) {
		spool, err := os.CreateTemp(parents.Scratch, "children-")
		if err != nil {
			return retryable.Mark(err)
		}
		written := countingWriter{Writer: bufio.NewWriterSize(spool, 64<<10)}
		f.members = append(f.members, &member{api: *f.template.base, spool: spool, written: written})
	}
	group := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError()
	due := make(chan parent)
	var done atomic.Int64
	for _, m := range f.members {
		group.Go(func(ctx context.Context) error {
			for next := range due {
				if err := f.readOne(ctx, m, next); err != nil {
					return fmt.Errorf("row %d of %s%s: %w",
						next.position+1, f.request.Read.ForEach, f.template.describe(next.row), err)
				}
				if progress != nil {
					progress(float64(done.Add(1)) / float64(parents.Count))
				}
			}
			return retryable.Mark(m.written.Flush())
		})
	}
	group.Go(func(ctx context.Context) error { return handOut(ctx, parents, due) })
	return group.Wait()
}

func handOut(ctx context.Context, parents Parents, due chan<- parent) error {
	defer close(due)
	position := 0
	for row, err := range parents.Rows {
		if err != nil {
			return err
		}
		select {
		case due <- parent{position: position, row: row}:
			position++
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (f *family) readOne(ctx context.Context, m *member, next parent) error {
	if err := f.template.aim(&m.api, next.row); err != nil {
		return err
	}
	before := m.written.bytes
	read, err := readAll(ctx, &m.api, f.request, &m.written)
	if read.pages == 0 && isNotFound(err) {
		if f.request.Read.NotFound != contracts.SkipNotFound {
			return fmt.Errorf("%w; to take that for no records, set `not_found: skip`", err)
		}
		m.notFound++
		return nil
	}
	m.total.add(read)
	f.pieces[next.position] = piece{member: m, bytes: m.written.bytes - before, records: read.records}
	return err
}

// isNotFound reports whether the API itself has said that it lacks what was asked for.
func isNotFound(err error) bool {
	status := statusOf(err)
	return (status == http.StatusNotFound || status == http.StatusGone) && !errors.Is(err, errNoToken)
}

// deliver relies on each member having taken its parents in their order.
func (f *family) deliver(take func(Child) error) error {
	readers := map[*member]*bufio.Reader{}
	for _, m := range f.members {
		readers[m] = bufio.NewReaderSize(io.NewSectionReader(m.spool, 0, m.written.bytes), 64<<10)
	}
	for position, p := range f.pieces {
		if p.bytes == 0 {
			continue
		}
		content := io.LimitReader(readers[p.member], p.bytes)
		if err := take(Child{Parent: position, Records: p.records, Content: content}); err != nil {
			return err
		}
	}
	return nil
}

func (f *family) notes() []string {
	var total tally
	notFound, repeats := 0, 0
	for _, m := range f.members {
		total.add(m.total)
		notFound += m.notFound
		repeats += m.api.repeats
	}
	note := count(total.records, "record") + " in " + count(total.pages, "page")
	if IsDownload(f.request.Format) {
		note = count(total.pages, "file")
	}
	note += ", for " + count(len(f.pieces), "row") + " of " + f.request.Read.ForEach
	if notFound > 0 {
		note += fmt.Sprintf("; %d of those not found, and skipped", notFound)
	}
	return append([]string{note + repeatsNote(repeats)}, secret.EchoNotes(total.echoes)...)
}

func (f *family) removeSpools() {
	for _, m := range f.members { // What is left goes with the scratch folder.
		_ = m.spool.Close()
		_ = os.Remove(m.spool.Name())
	}
}
