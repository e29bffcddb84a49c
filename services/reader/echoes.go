package reader

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// maskReport hides the secrets that an API or a program gave back, where a report quotes its rows. Reports
// outlive the run, and viewers read them.
func (t task) maskReport(ctx context.Context, report *contracts.ReadReport) (err error) {
	secrets := secret.NewKeeper(ctx, t.options.Secrets).HideFor(t.Job)
	for i, note := range report.Notes {
		report.Notes[i] = secrets.Message(note)
	}
	if report.Rejects != nil {
		*report.Rejects, err = t.maskRejects(ctx, *report.Rejects, secrets)
	}
	return err
}

func (t task) maskRejects(ctx context.Context, rejects contracts.Object, secrets *secret.Keeper) (contracts.Object, error) {
	exact, err := t.data.Open(ctx, rejects)
	if err != nil {
		return rejects, err
	}
	defer exact.Close()
	masked, err := os.CreateTemp(t.Scratch, "rejects-")
	if err != nil {
		return rejects, retryable.Mark(err)
	}
	buffer := bufio.NewWriter(masked)
	for in, out := json.NewDecoder(exact), json.NewEncoder(buffer); err == nil; {
		var r contracts.Reject
		if err = in.Decode(&r); err == nil {
			r.Value, r.Reason, r.Row = secrets.Message(r.Value), secrets.Message(r.Reason), secrets.Message(r.Row)
			err = out.Encode(r)
		}
	}
	if errors.Is(err, io.EOF) {
		err = buffer.Flush()
	}
	if err := cmp.Or(err, masked.Close()); err != nil {
		return rejects, retryable.Mark(err)
	}
	return t.keep(ctx, masked.Name())
}
