// Package answer carries a query's rows from a worker to its caller. They pass through the object store, as no
// message could hold them.
package answer

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

// Store keeps what query gives, one contracts.AnswerLine a line. It stops the query after limit rows, unless that
// is 0. The answer lies among the uploads, which are deleted in time if nobody reads them.
func Store(
	ctx context.Context, store objectstore.Store, limit int64, query func(context.Context, connector.Answer) error,
) (contracts.Object, error) {
	stored, out := io.Pipe()
	var asking conc.WaitGroup
	var queryErr error
	asking.Go(func() {
		defer out.CloseWithError(io.ErrClosedPipe) // after a panic
		queryErr = write(ctx, out, limit, query)
		out.CloseWithError(queryErr)
	})
	entry, err := store.Put(ctx, artifacts.Uploads.NewKey(), stored, -1)
	stored.CloseWithError(err)
	asking.Wait()
	return objectstore.ObjectOf(entry), cmp.Or(queryErr, err)
}

func write(ctx context.Context, out io.Writer, limit int64, query func(context.Context, connector.Answer) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	buffer := bufio.NewWriter(out)
	err := query(ctx, &lines{encoder: json.NewEncoder(buffer), limit: limit, stop: stop})
	if err != nil && !errors.Is(context.Cause(ctx), errEnoughRows) {
		return err
	}
	return buffer.Flush()
}

var errEnoughRows = errors.New("the answer has all the rows that were asked for")

type lines struct {
	encoder     *json.Encoder
	rows, limit int64
	// stop cancels the query, as some drivers would otherwise read all the other rows before they return.
	stop context.CancelCauseFunc
}

func (l *lines) Columns(schema contracts.Schema) error {
	return l.encoder.Encode(contracts.AnswerLine{Columns: schema})
}

func (l *lines) Row(cells []*string) error {
	if l.limit > 0 && l.rows == l.limit {
		l.stop(errEnoughRows)
		return errEnoughRows
	}
	l.rows++
	return l.encoder.Encode(contracts.AnswerLine{Row: cells})
}

// Open reads a stored answer, and deletes it when it is closed.
func Open(ctx context.Context, store objectstore.Store, stored contracts.Object) (io.ReadCloser, error) {
	rows, err := objectstore.Objects{Own: store}.Open(ctx, stored, 0, stored.Size)
	return readOnce{rows, func() error { return store.Delete(context.WithoutCancel(ctx), stored.Key) }}, err
}

type readOnce struct {
	io.ReadCloser
	remove func() error
}

func (r readOnce) Close() error { return errors.Join(r.ReadCloser.Close(), r.remove()) }
