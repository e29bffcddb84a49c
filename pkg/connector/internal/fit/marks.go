package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// In a row that removes its key, only the columns of Options.Marked count. See contracts.MarkColumn.

// These conditions on the mark are written alike in the SQL of all targets.
var (
	IsUnmarked = fmt.Sprintf("%s = %d", contracts.MarkColumn, contracts.Unmarked)
	IsMarked   = fmt.Sprintf("%s <> %d", contracts.MarkColumn, contracts.Unmarked)
	// MayGiveWay is true of the rows that lose to a newer stored row.
	MayGiveWay = fmt.Sprintf("%s <> %d", contracts.MarkColumn, contracts.Left)
)

var markMapping = Mapping{
	Source: contracts.MarkColumn, Target: contracts.MarkColumn, SQL: contracts.MarkColumn,
	Type: contracts.Of(contracts.TinyInt), Into: TypeOf(contracts.Of(contracts.TinyInt)),
}

func (o Options) countsWhenMarked(column string) bool {
	return slices.ContainsFunc(o.Marked, func(name string) bool { return strings.EqualFold(name, column) })
}

// whereUnmarked keeps a column's rules to the values that count.
func (p *Plan) whereUnmarked(column string, rules []rule) []rule {
	if p.Marked == nil {
		return rules
	}
	for i, r := range rules {
		refusesNull := r.misfit.Null && len(r.misfit.Path) == 1
		if refusesNull || !p.countsWhenMarked(column) {
			rules[i].offender = "CASE WHEN " + IsUnmarked + " THEN " + r.offender + " END"
		}
	}
	return rules
}

// UnmarkedRows returns the plan for the rows that may be stored. For a load without marks, that is the plan itself.
func (p *Plan) UnmarkedRows() *Plan {
	if p.Marked == nil {
		return p
	}
	unmarked := *p
	unmarked.Where = IsUnmarked
	return &unmarked
}

// MarkedRows returns the plan for the rows that remove their key, with the columns that count and then the mark. It
// has nothing to check.
func (p *Plan) MarkedRows() *Plan {
	meaningless := func(m Mapping) bool { return !p.countsWhenMarked(m.Source) }
	columns := slices.DeleteFunc(slices.Clone(p.Columns), meaningless)
	return &Plan{Options: p.Options, Columns: append(columns, markMapping), Where: IsMarked}
}

// WithMarks returns the plan for all rows, with the mark as the last column, and NULL for each value that means
// nothing. For a load without marks, that is the plan itself.
func (p *Plan) WithMarks() *Plan {
	if p.Marked == nil {
		return p
	}
	all := *p
	all.Columns = nil
	for _, m := range p.Columns {
		if !p.countsWhenMarked(m.Source) {
			m.SQL = "CASE WHEN " + IsUnmarked + " THEN " + m.SQL + " END"
		}
		all.Columns = append(all.Columns, m)
	}
	all.Columns = append(all.Columns, markMapping)
	return &all
}
