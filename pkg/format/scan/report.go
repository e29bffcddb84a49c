package scan

import (
	"fmt"
	"reflect"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
)

// notes are remarks for the summary. Only the first few of each kind are kept.
type notes struct {
	lines  []string
	counts map[string]int
	more   int64
}

// note is a remark that waits to be added.
type note struct{ kind, text string }

func (src *source) note(kind, format string, args ...any) {
	src.notes = append(src.notes, note{kind, fmt.Sprintf(format, args...)})
}

func (n *notes) add(kind, format string, args ...any) {
	const perKind = 8
	if n.counts == nil {
		n.counts = map[string]int{}
	}
	n.counts[kind]++
	if n.counts[kind] > perKind {
		n.more++
		return
	}
	n.lines = append(n.lines, fmt.Sprintf(format, args...))
}

func (n *notes) list() []string {
	if n.more == 0 {
		return n.lines
	}
	return append(n.lines, "and "+counted(n.more, "more such note"))
}

// decided returns the options that were detected, as far as all files and columns agree on them.
func (s *scan) decided(target column.Target) contracts.FileOptions {
	var decided *contracts.FileOptions
	for _, src := range s.sources {
		switch {
		case src.reader == nil: // The file is empty.
		case decided == nil:
			decided = &src.decided
		default:
			keepCommon(decided, &src.decided)
		}
	}
	if decided == nil {
		return s.Options
	}
	decided.Schema = target.Schema.DDL()
	decided.InferSchema = nil
	marks := map[cell.Mark]bool{}
	orders := map[cell.Order]bool{}
	for i, plan := range target.Plans {
		if !plan.IsText() && s.columns.shapes[i].Scalars.UsesMark() {
			marks[plan.Mark] = true
		}
		if !plan.IsText() && plan.Order != 0 {
			orders[plan.Order] = true
		}
	}
	common, _ := formatNamed(decided.Format)
	for mark := range marks {
		if len(marks) == 1 && mark != 0 && common.localNumbers {
			decided.DecimalMark = string(mark)
		}
	}
	for order := range orders {
		if len(orders) == 1 && len(s.rules.Patterns) == 0 {
			decided.DateFormat = map[cell.Order]string{cell.DayFirst: "d/M/yyyy", cell.MonthFirst: "M/d/yyyy"}[order]
		}
	}
	return *decided
}

// keepCommon unsets the options in which two files differ.
func keepCommon(options, other *contracts.FileOptions) {
	kept := reflect.ValueOf(options).Elem()
	compared := reflect.ValueOf(other).Elem()
	for i := range kept.NumField() {
		if !reflect.DeepEqual(kept.Field(i).Interface(), compared.Field(i).Interface()) {
			kept.Field(i).SetZero()
		}
	}
}
