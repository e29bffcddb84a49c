package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// The server raises no error when it converts a number to a decimal that is too small for it. It also lets a decimal
// hold more digits than its type declares.

// checkDigits fails if a copy of some of a table's rows into another table would overflow or round a decimal there.
func (s *destination) checkDigits(ctx context.Context, rows string, from, into []column) error {
	for _, source := range from {
		at := slices.IndexFunc(into, func(c column) bool { return c.Name == source.Name })
		if at < 0 || !source.stored() || source.Type.Class != fit.Exact {
			continue
		}
		to := into[at].Type
		if !to.IsDecimal || to.Name == source.Type.Name {
			continue
		}
		if err := s.checkScale(ctx, rows, source, to); err != nil {
			return err
		}
		var ends []string
		query := fmt.Sprintf("SELECT [ifNull(toString(min(%[1]s)), ''), ifNull(toString(max(%[1]s)), '')] FROM %[2]s",
			ident(source.Name), rows)
		if err := s.queryRow(ctx, query, &ends); err != nil {
			return err
		}
		for _, value := range ends {
			whole, _, _ := strings.Cut(strings.TrimLeft(value, "-0"), ".")
			if len(whole) > wholeDigits(to) {
				return fmt.Errorf("the rows need the column %q as %s, which cannot hold the stored value %s; "+
					"round them in the query", source.Name, to.Holder(), value)
			}
		}
	}
	return nil
}

func (s *destination) checkScale(ctx context.Context, rows string, source column, to fit.Type) error {
	if !drift.LosesScale(source.Type.Holder(), to.Holder()) {
		return nil
	}
	var rounded string
	query := fmt.Sprintf("SELECT ifNull(any(toString(%[1]s)), '') FROM %[2]s WHERE trunc(%[1]s, %[3]d) != %[1]s",
		ident(source.Name), rows, to.Scale)
	if err := s.queryRow(ctx, query, &rounded); err != nil || rounded == "" {
		return err
	}
	return drift.ErrRounds(source.Name, to.Holder(), rounded)
}

func wholeDigits(decimal fit.Type) int { return len(decimal.Max.String()) - decimal.Scale }

// exceedsDigits is the condition that a value has more digits than its decimal type of at most 38 declares.
func exceedsDigits(sql string, decimal fit.Type) string {
	largest := "0" + strings.Repeat("9", wholeDigits(decimal)) + "." + strings.Repeat("9", decimal.Scale)
	return fmt.Sprintf("abs(toDecimal128(%s, %d)) > toDecimal128('%s', %[2]d)", sql, decimal.Scale, largest)
}
