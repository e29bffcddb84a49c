package scd2

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// A plain lake table cannot be upserted. It is read whole, and overwritten if a version changes.

// allVersions is a query for the rows of that overwrite.
func (w *sealer) allVersions() string {
	const query = "SELECT %s FROM (FROM %s UNION ALL FROM %s WHERE until < %d UNION ALL FROM wanted UNION ALL FROM firsts)"
	return fmt.Sprintf(query, w.unpacked(), exceptKeysIn("history", "fresh"), ofKeysIn("history", "fresh"), w.earliest)
}

// checkNoColumnIsLost refuses a table that has more columns than the overwrite.
func (l layout) checkNoColumnIsLost() error {
	for _, column := range l.stored {
		if withValidity(l.columns, l.validity).Index(column.Name) < 0 {
			return fmt.Errorf("the rows lack the table's column %q; add it to the query (NULL AS %s will do)",
				column.Name, contracts.QuoteName(column.Name))
		}
	}
	return nil
}

// checkOverwrite fails if the sealed overwrite would lose a column, or a file that came after the table was read.
func (w *sealer) checkOverwrite(ctx context.Context) error {
	if err := w.checkNoColumnIsLost(); err != nil {
		return err
	}
	now, err := w.describe(ctx, w.load)
	if err != nil || bytes.Equal(listing(now), listing(w.described)) {
		return err
	}
	return retryable.Mark(errors.New("another client has written to the table while its history was read; run again"))
}

func listing(described contracts.Manifest) []byte {
	if described.Deferred == nil {
		return nil
	}
	return described.Deferred.State
}
