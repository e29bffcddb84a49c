// Package httpapi pages through an HTTP API and writes its records as JSON Lines, byte for byte but
// for white space, so that the file reader types them like any other JSON.
//
// A read either gets every page or fails. No error from it holds a credential, or more of a URL than its host.
package httpapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// The limits of a read.
const (
	maxReplyBytes   = 256 << 20 // decompressed
	defaultMaxPages = 100_000
	maxEmptyPages   = 1000 // in a row
	maxRedirects    = 10
	maxRetryAfter   = 15 * time.Minute
	maxReadTime     = 24 * time.Hour
)

var errTooLong = errors.New("the read has taken the limit of 24 hours; ask for fewer records in one run")

// Request is one read of an API.
type Request struct {
	Read contracts.HTTPRead
	// Format is the step's `format`. Unless it is JSON, the one reply is written as it comes.
	Format  string
	Secrets *secret.Keeper
	// Progress, if set, is told the share of a stated total that has been read.
	Progress func(share float64)
	// Enough, if set, is asked before each further page whether the records so far will do.
	Enough func(records int64) bool

	sleep sleeper
}

type sleeper func(ctx context.Context, pause time.Duration) error

// Fetch writes all records to out, and returns remarks for the run's summary. After an error, out holds
// only some of them.
func Fetch(ctx context.Context, request Request, out io.Writer) (notes []string, err error) {
	buffered := bufio.NewWriterSize(out, 256<<10)
	err = withClient(ctx, request, func(ctx context.Context, api *client) error {
		read, err := readAll(ctx, api, request, buffered)
		if err != nil {
			return err
		}
		if read.note != "" {
			notes = []string{read.note + repeatsNote(api.repeats)}
		}
		notes = append(notes, secret.EchoNotes(read.echoes)...)
		return buffered.Flush()
	})
	return notes, err
}

// withClient runs all of a step's requests within the limits of time, and keeps credentials out of their error.
func withClient(ctx context.Context, request Request, read func(context.Context, *client) error) (err error) {
	defer func() { err = request.Secrets.Error(err) }()
	api, err := newClient(request)
	if err != nil {
		return err
	}
	defer api.http.CloseIdleConnections()
	ctx, cancel := context.WithTimeoutCause(ctx, maxReadTime, errTooLong)
	defer cancel()
	peer := stall.Peer{
		Name:        "the API",
		LikelyCause: "it may be overloaded or out of reach, or have asked for a pause",
	}
	return stall.Watch(ctx, peer, func(ctx context.Context) error { return read(ctx, api) })
}

// tally is what a read has got, also if it has failed.
type tally struct {
	records, pages int
	// echoes counts the rows that repeat a secret.
	echoes int
	// note is set once all pages have come.
	note string
}

func (t *tally) add(other tally) {
	t.records += other.records
	t.pages += other.pages
	t.echoes += other.echoes
}

func repeatsNote(repeats int) string {
	if repeats == 0 {
		return ""
	}
	return "; " + count(repeats, "request") + " repeated"
}

func readAll(ctx context.Context, api *client, request Request, out io.Writer) (tally, error) {
	if IsDownload(request.Format) {
		return download(ctx, api, request, out)
	}
	return readPages(ctx, api, request, out)
}

// IsDownload reports whether a reply of this format is a file, rather than JSON records.
func IsDownload(format string) bool { return format != "" && format != "json" && format != "jsonl" }

func download(ctx context.Context, api *client, request Request, out io.Writer) (tally, error) {
	got, err := api.get(ctx, api.first, func(*reply) error { return nil })
	if err == nil && request.Read.Paginate == nil {
		err = checkDownload(got)
	}
	if err != nil {
		return tally{}, fmt.Errorf("%s: %w", api.name(), err)
	}
	echoes, err := request.Secrets.CopyRows(out, bytes.NewReader(got.body))
	return tally{pages: 1, echoes: echoes}, err
}

func (r Request) parse(got *reply) error { return got.parse(r.Format, r.Read.Records == "") }

var lineBreak = []byte{'\n'}

// readPages needs an out that is buffered.
func readPages(ctx context.Context, api *client, request Request, out io.Writer) (read tally, err error) {
	pages := newPager(request.Read, api.first, request.Secrets)
	next, err := pages.first()
	if err != nil {
		return read, err
	}
	// The pager keeps the first and the last page with records. The room of any other is used again.
	var lastRoom, spareRoom []byte
	parse := func(got *reply) error {
		got.room = spareRoom
		return request.parse(got)
	}
	for next != nil {
		number := pages.pages + 1
		got, err := api.get(ctx, *next, parse)
		var records []*node
		if err == nil {
			records, next, err = pages.readPage(got)
		}
		if err != nil {
			return read, fmt.Errorf("page %d of %s: %w%s", number, api.name(), err, pages.hint(err))
		}
		read.add(tally{records: len(records), pages: 1})
		if len(records) > 0 && pages.records > len(records) {
			spareRoom = lastRoom
			lastRoom = got.room
		}
		for _, record := range records {
			if request.Secrets.EchoedInRow(record.bytes()) {
				read.echoes++
			}
			_, _ = out.Write(record.bytes()) // An error comes again with the next write.
			if _, err := out.Write(lineBreak); err != nil {
				return read, err
			}
		}
		if next != nil && request.Enough != nil && request.Enough(int64(pages.records)) {
			return read, nil
		}
		if request.Progress != nil && pages.firstTotal > 0 {
			request.Progress(min(1, float64(pages.records)/float64(pages.firstTotal)))
		}
	}
	if err := pages.checkBoundaryPages(ctx, api, request); err != nil {
		return read, fmt.Errorf("%s: %w", api.name(), err)
	}
	read.note = pages.note()
	return read, nil
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func valueOr(given *int, fallback int) int { return *cmp.Or(given, &fallback) }
