package reportfile

import (
	"context"

	"github.com/millrace-etl/millrace/pkg/connector"
)

// sidecar keeps nothing, since a report's folder is for its readers. No incremental read feeds a file and no load adds
// to one, so all that is lost is that a late run could tell a later load of another data directory.
type sidecar struct{}

func (sink) Sidecar(connector.Load) connector.Sidecar { return sidecar{} }

func (sidecar) Read(context.Context, []string, func(connector.Entry) error) error { return nil }

func (sidecar) Write(context.Context, ...connector.Entry) error { return nil }

func (sidecar) Delete(context.Context, ...string) error { return nil }

func (sidecar) Contents(context.Context) (connector.Contents, error) {
	return connector.Contents{}, nil
}

func (sidecar) Published(context.Context, string) (connector.Publication, error) {
	return connector.InDoubt, nil
}

func (sidecar) Mark(context.Context, string) (connector.Marks, error) { return nil, nil }

func (sidecar) Holds(context.Context, connector.Marks) (bool, error) { return true, nil }
