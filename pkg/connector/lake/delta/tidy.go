package delta

import (
	"context"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Tidy has little to do, as a commit is one file.
func (l *deltaLog) Tidy(ctx context.Context, _ string) error {
	return l.explain(objectstore.DeleteDrafts(ctx, l.folder.Store, l.key("")))
}
