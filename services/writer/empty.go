package writer

import (
	"context"
	"fmt"
)

// checkMayEmpty comes before an overwrite with no rows, which needs `allow_empty`. A copied table needs that only if
// its target has rows to lose.
func (t *task) checkMayEmpty(ctx context.Context) error {
	if t.load.Write.AllowEmpty {
		return nil
	}
	if t.Record.Steps[t.Step()].CopiedTable() == "" {
		return fmt.Errorf("step %q has no rows, so there is nothing to overwrite %s with; "+
			"set `allow_empty: true` if that is meant", t.load.Write.From, t.destination.Table)
	}
	contents, err := t.target.Sidecar(t.load).Contents(ctx)
	if err != nil || contents.Rows == 0 {
		return err
	}
	return fmt.Errorf("it has no rows, which would empty the target %s; set `allow_empty: true` if that is meant",
		t.destination.Table)
}
