package clickhouse

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
)

// checkStoredDigits refuses to give a decimal more places if a stored value would then be too large for it. The server
// raises no error when it converts such a value.
func (s *destination) checkStoredDigits(ctx context.Context, changes []change) error {
	for _, c := range changes {
		before, found := s.model.Find(c.Column)
		if !found || s.load.Write.Mode == contracts.Overwrite || !drift.LosesWholeDigits(before.Type, c.To) {
			continue
		}
		// The limit is a power of ten that the column's present type still holds.
		query := fmt.Sprintf("SELECT ifNull(toString(maxOrNull(abs(%[1]s))), '') FROM %[2]s "+
			"WHERE abs(%[1]s) >= toDecimal128('1e%[3]d', %[4]d)",
			ident(c.Column), s.qualified(s.target.name), c.To.Precision-c.To.Scale, before.Type.Scale)
		var tooLarge string
		if err := s.queryRow(ctx, query, &tooLarge); err != nil {
			return err
		}
		if tooLarge != "" {
			return fmt.Errorf("the rows need the column %q as %s, which cannot hold a stored value of the size %s; "+
				"round them in the query", c.Column, c.To, tooLarge)
		}
	}
	return nil
}
