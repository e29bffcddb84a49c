package reader

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/secret"
)

func (t task) fetchHTTP(
	ctx context.Context, enough func(records int64) bool,
) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	return readAPI(ctx, t.request(), t.options.Secrets, enough)
}

func readAPI(
	ctx context.Context, step connector.Request, stored secret.Store, enough func(records int64) bool,
) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	request := httpapi.Request{
		Read:     *step.Read.HTTP,
		Format:   step.Read.Format,
		Secrets:  secret.NewKeeper(ctx, stored),
		Progress: step.Progress,
		Enough:   enough,
	}
	options = step.Read.FileOptions
	if !httpapi.IsDownload(options.Format) {
		options.Format = "jsonl"
	}
	fetch := func(out io.Writer) ([]string, error) { return httpapi.Fetch(ctx, request, out) }
	files, notes, err = spool(ctx, step, "the API's records", fetch)
	return files, options, notes, err
}

// spool stores what a source writes as one file. A source that fails leaves no file.
func spool(
	ctx context.Context, step connector.Request, name string, write func(io.Writer) ([]string, error),
) ([]contracts.NamedObject, []string, error) {
	file, err := os.CreateTemp(step.Scratch, "source-")
	if err != nil {
		return nil, nil, retryable.Mark(err)
	}
	notes, err := write(file)
	closeErr := file.Close()
	if err := cmp.Or(err, closeErr); err != nil {
		return nil, nil, err
	}
	object, err := step.Keep(ctx, file.Name())
	return []contracts.NamedObject{{Name: name, Object: object}}, notes, err
}
