package clickhouse

import (
	"cmp"
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/sink/internal/fit"
)

// minutesOfDay adds up times of day from their text, in a form that both systems take.
const minutesOfDay = "coalesce(sum(CAST(substring(%[1]s, 12, 2) AS %[2]s) * 60 + CAST(substring(%[1]s, 15, 2) AS %[2]s)), 0)"

// checkWallTimes fails if the server moved a time that was sent to it as text. It does so without a word
// where its own rules for the column's zone, unlike DuckDB's, have the clocks skip that time.
func (c chunk) checkWallTimes(ctx context.Context, plan *fit.Plan, file string) error {
	for _, m := range plan.Columns {
		if m.Into.Class != fit.Instant || m.Type.Kind != contracts.String {
			continue
		}
		var sent, stored int64
		ofFile := fmt.Sprintf("SELECT "+minutesOfDay+"::BIGINT FROM read_parquet(%[3]s, hive_partitioning = false)", engine.Ident(m.Target), "BIGINT", engine.Files(file))
		ofTable := fmt.Sprintf("SELECT "+minutesOfDay+" FROM %[3]s", "toString("+ident(m.Target)+")", "Nullable(Int64)", c.sql(c.table))
		if err := cmp.Or(c.session.QueryRowContext(ctx, ofFile).Scan(&sent), c.row(ctx, ofTable, &stored)); err != nil {
			return err
		}
		if sent != stored {
			return fmt.Errorf("column %q holds a time that the clocks skip in %s, by the server's rules for that zone; correct the value, or give the column the time zone UTC", m.Target, m.Into.Zone)
		}
	}
	return nil
}
