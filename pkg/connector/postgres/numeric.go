package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

var _ rdbms.Sizer = (*session)(nil)

// usualScale is that of a numeric which declares none, unless its values need another.
var usualScale = parquet.DecimalType(0, 0).Scale

// measures are aggregates of the value %[1]s: the most digits before the point, the most after it, and 1 if one is NaN
// or infinite, and so has no scale. Trailing zeros are counted only up to the usual scale, where they do not matter.
var measures = [3]string{
	`length(ltrim(trunc(max(abs(%[1]s)) FILTER (WHERE scale(%[1]s) IS NOT NULL))::text, '0'))`,
	`max(CASE WHEN scale(%[1]s) <= ` + fmt.Sprint(usualScale) + ` THEN scale(%[1]s)
		ELSE length(rtrim(split_part(%[1]s::text, '.', 2), '0')) END)`,
	`max((%[1]s IS NOT NULL AND scale(%[1]s) IS NULL)::int)`,
}

// Size implements rdbms.Sizer, with one pass on the server for all columns.
func (s *session) Size(ctx context.Context, source rdbms.Source, columns []rdbms.Column, limit int64) error {
	var unsized []*rdbms.Column
	var names, selected []string
	for i, column := range columns {
		if !column.Unsized {
			continue
		}
		name := syntax.Name(column.Name)
		unsized = append(unsized, &columns[i])
		names = append(names, name)
		for _, measure := range measures {
			term := fmt.Sprintf(measure, "sized."+name)
			if column.Type.Kind == contracts.Array {
				term = fmt.Sprintf("max((SELECT %s FROM unnest(sized.%s) AS item))", fmt.Sprintf(measure, "item"), name)
			}
			selected = append(selected, term)
		}
	}
	if len(unsized) == 0 {
		return nil
	}
	rows := source.From.Within("SELECT "+strings.Join(names, ", ")+" FROM ", "")
	if limit > 0 {
		rows = rows.Within("", fmt.Sprint(" LIMIT ", limit))
	}
	answer, err := rdbms.Texts(ctx, s, rows.Within("SELECT "+strings.Join(selected, ", ")+" FROM (", ") AS sized"))
	if refused, found := errors.AsType[serverError](err); found && strings.HasPrefix(refused.code, dataException) {
		return nil // The column that fails may be one that no step uses. If a step does, reading it reports this.
	}
	if err != nil {
		return err
	}
	for i, column := range unsized {
		found := answer[0][len(measures)*i:]
		whole := int(integer(found[0]))
		decimals := int(integer(found[1]))
		sized := decimalFor(whole, decimals)
		// A copy has no query in which to cast the values that no decimal holds.
		if s.held && (whole > sized.Precision-sized.Scale || decimals > sized.Scale || found[2] == "1") {
			sized = contracts.Of(contracts.String)
		}
		if column.Type.Kind == contracts.Array {
			sized = contracts.ArrayOf(sized)
		}
		column.Type = sized
	}
	return nil
}

// decimalFor moves the point from its usual place only as far as values with those digits need. It moves in steps of
// four digits, as PostgreSQL's division does, so that the type seldom changes between reads. If no decimal holds the
// values, reading them fails.
func decimalFor(whole, decimals int) contracts.Type {
	const step, all = 4, contracts.MaxPrecision
	roundUp := func(digits int) int { return (digits + step - 1) / step * step }
	scale := usualScale
	switch {
	case whole > all:
	case decimals > usualScale:
		scale = min(roundUp(decimals), all-whole)
	case whole > all-usualScale:
		scale = min(max(all-roundUp(whole), decimals), all-whole)
	}
	return contracts.DecimalOf(all, scale)
}
