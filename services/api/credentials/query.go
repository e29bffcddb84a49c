package credentials

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/secret/encrypted"
)

// Query implements api.Vault. The answer passes through the object store, as no message could hold it.
func (v Vault) Query(ctx context.Context, name string, query contracts.ConnectionQuery) (io.ReadCloser, error) {
	if err := encrypted.CheckName(encrypted.Connection, name); err != nil {
		return nil, err
	}
	if strings.TrimSpace(query.Query) == "" {
		return nil, refusal.Invalidf("the query is empty")
	}
	unanswered := errNoWorkers
	for _, ask := range v.workers(ctx) { // one after another, so that a statement runs once
		r, err := ask(ctx, question{Name: name, Query: query.Query})
		if err != nil {
			return nil, dependencyError(err)
		}
		if r.Unknown != "" {
			unanswered = refusal.Invalidf("%s", r.Unknown)
			continue
		}
		rows, err := objectstore.Objects{Own: v.Store}.Open(ctx, r.Rows, 0, r.Rows.Size)
		return spooled{rows, func() error { return v.Store.Delete(context.WithoutCancel(ctx), r.Rows.Key) }}, err
	}
	return nil, unanswered
}

type spooled struct {
	io.ReadCloser
	remove func() error
}

func (s spooled) Close() error { return errors.Join(s.ReadCloser.Close(), s.remove()) }

// spool stores a query's answer among the uploads, which are deleted in time if nobody reads them.
func (v Vault) spool(ctx context.Context, name, query string) (contracts.Object, error) {
	database, err := v.Connections.Database(name)
	if err != nil {
		return contracts.Object{}, err
	}
	answer, out := io.Pipe()
	var asking conc.WaitGroup
	var queryErr error
	asking.Go(func() {
		defer out.CloseWithError(io.ErrClosedPipe) // after a panic
		buffer := bufio.NewWriter(out)
		queryErr = database.Query(ctx, query, lines{json.NewEncoder(buffer)})
		out.CloseWithError(cmp.Or(queryErr, buffer.Flush()))
	})
	entry, err := v.Store.Put(ctx, artifacts.Uploads.NewKey(), answer, -1)
	answer.CloseWithError(err)
	asking.Wait()
	return objectstore.ObjectOf(entry), cmp.Or(queryErr, err)
}

type lines struct{ *json.Encoder }

func (l lines) Columns(schema contracts.Schema) error {
	return l.Encode(contracts.AnswerLine{Columns: schema})
}

func (l lines) Row(cells []*string) error { return l.Encode(contracts.AnswerLine{Row: cells}) }
