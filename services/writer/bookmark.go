package writer

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/run/bookmark"
)

func (t *task) bookmarks() bookmark.Run {
	return bookmark.Run{Record: t.Record, Job: t.Job, Data: t.data}
}

// publishWithBookmarks makes the rows show, together with the positions of the incremental reads that they come from.
func (t *task) publishWithBookmarks(
	ctx context.Context, sealed connector.State, parts []connector.Part,
) (contracts.WriteOutcome, error) {
	return t.bookmarks().Publish(ctx, bookmark.Write{
		Step: t.Step(), Load: t.load, Sidecar: t.target.Sidecar(t.load), Rows: connector.Rows(parts),
		Publish: func(ctx context.Context) (contracts.WriteOutcome, error) {
			return t.target.Publish(ctx, t.load, sealed, parts)
		},
	})
}
