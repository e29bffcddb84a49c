package databases_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/answer"
)

func TestAnAnswerStopsAtItsLimit(t *testing.T) {
	// The console lists tables from this view. Joined with itself it has millions of rows.
	const long = `SELECT a.table_schema, a.table_name, a.column_name, a.data_type, a.ordinal_position
		FROM information_schema.columns a, information_schema.columns b`
	on(t, everySystem, func(t *testing.T, f fixture) {
		store := objectstore.NewFolder(t.TempDir())
		stored := must(answer.Store(t.Context(), store, 3, func(ctx context.Context, rows connector.Answer) error {
			return f.Query(ctx, long, rows)
		}))
		lines := must(answer.Open(t.Context(), store, stored))
		defer lines.Close()
		if text := string(must(io.ReadAll(lines))); strings.Count(text, `{"row":`) != 3 {
			t.Errorf("a limit of 3 gave %s", text)
		}
	})
}
