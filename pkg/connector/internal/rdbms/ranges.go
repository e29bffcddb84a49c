package rdbms

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Range is the rows whose key is from one bound up to, but not including, another. The zero Range is all rows.
type Range struct {
	Key      string // as SQL
	From, To *contracts.Param
	Null     bool // instead, the rows whose key is NULL
}

// Between cuts the keys at ascending bounds. The first and last range are open, so that no estimate can
// lose a row. With no bounds there is one range, of all rows.
func Between(key string, bounds []contracts.Param, nullable bool) []Range {
	ranges := make([]Range, len(bounds)+1)
	for i := range bounds {
		ranges[i].Key, ranges[i].To = key, &bounds[i]
		ranges[i+1].Key, ranges[i+1].From = key, &bounds[i]
	}
	if nullable && len(bounds) > 0 {
		return slices.Insert(ranges, 0, Range{Key: key, Null: true})
	}
	return ranges
}

// Sample selects, in the key's order, an expression of keys drawn at random in one pass.
func Sample(source Source, expression, key, condition, random string) SQL {
	const size = 4096
	return source.From.Within("SELECT "+expression+" AS bound FROM (SELECT "+key+" AS drawn FROM ",
		" WHERE "+condition+" ORDER BY "+random+" LIMIT "+strconv.Itoa(size)+") AS sample ORDER BY drawn")
}

// Quantiles picks the bounds that cut a sorted sample into count even parts, or fewer where keys repeat.
func Quantiles(sample [][]string, count int, as contracts.Type) (bounds []contracts.Param) {
	for part := 1; part < count && len(sample) > 0; part++ {
		bounds = append(bounds, contracts.Param{Type: as, Text: sample[part*len(sample)/count][0]})
	}
	return slices.CompactFunc(bounds, func(a, b contracts.Param) bool { return a.Text == b.Text })
}

func (s Syntax) selectRange(source Source, columns []Column, r Range, where string) SQL {
	expressions := make([]string, len(columns))
	for i, column := range columns {
		expressions[i] = column.Expression
	}
	statement := source.From.Within("SELECT "+strings.Join(expressions, ", ")+" FROM ", "")
	statement.Values = slices.Clone(statement.Values)
	joiner := " WHERE "
	if where != "" {
		statement.Text += joiner + where
		joiner = " AND "
	}
	compare := func(operator string, bound *contracts.Param) {
		if bound != nil {
			statement.Values = append(statement.Values, *bound)
			statement.Text += joiner + r.Key + operator + s.Mark(len(statement.Values), *bound)
			joiner = " AND "
		}
	}
	compare(" >= ", r.From)
	compare(" < ", r.To)
	if r.Null {
		statement.Text += joiner + r.Key + " " + s.IsNull
	}
	return statement
}
