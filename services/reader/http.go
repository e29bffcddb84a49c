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

// recordsName is what messages call the file of an API's records.
const recordsName = "the API's records"

func (t task) fetchHTTP(
	ctx context.Context, enough func(records int64) bool,
) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	if t.children == nil {
		return readAPI(ctx, t.request(), t.options.Secrets, enough)
	}
	options = replyOptions(t.read)
	options.FileColumn = t.children.fileColumn()
	request := apiRequest(ctx, t.request(), t.options.Secrets, enough)
	files, notes, err = t.children.fetch(ctx, request, t.Job.Resources.Parallelism)
	return files, options, notes, err
}

func readAPI(
	ctx context.Context, step connector.Request, stored secret.Store, enough func(records int64) bool,
) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	request := apiRequest(ctx, step, stored, enough)
	fetch := func(out io.Writer) ([]string, error) { return httpapi.Fetch(ctx, request, out) }
	files, notes, err = spool(ctx, step, recordsName, fetch)
	return files, replyOptions(step.Read), notes, err
}

func apiRequest(
	ctx context.Context, step connector.Request, stored secret.Store, enough func(records int64) bool,
) httpapi.Request {
	return httpapi.Request{
		Read:     *step.Read.HTTP,
		Format:   step.Read.Format,
		Secrets:  secret.NewKeeper(ctx, stored),
		Progress: step.Progress,
		Enough:   enough,
	}
}

// replyOptions are those with which the stored replies are scanned.
func replyOptions(read contracts.Read) contracts.FileOptions {
	options := read.FileOptions
	if !httpapi.IsDownload(options.Format) {
		options.Format = "jsonl"
	}
	return options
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
