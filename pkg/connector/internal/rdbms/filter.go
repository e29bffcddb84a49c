package rdbms

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
)

// textTypes are the native types that are strings, as against those that are only read as strings.
var textTypes = []string{"char", "bpchar", "varchar", "tinytext", "text", "mediumtext", "longtext"}

// where is the SQL of a condition that keeps at least the wanted rows, or "".
func (s Syntax) where(wanted *contracts.Condition, columns []Column) string {
	return s.Conditions(columns).Where(wanted)
}

// Conditions says how conditions on the columns are written.
func (s Syntax) Conditions(columns []Column) pushdown.Source {
	source := pushdown.Source{Dialect: s.Dialect, Quote: func(name string) string { return s.Name(name) }}
	for _, column := range columns {
		if s.comparesAsRead(column) {
			source.Columns = append(source.Columns, column.Column)
		}
	}
	return source
}

func (s Syntax) comparesAsRead(column Column) bool {
	switch column.Type.Kind {
	case contracts.String:
		return slices.Contains(textTypes, strings.ToLower(column.Native))
	case contracts.Date: // It may be selected as a number.
		return column.Ordered
	default:
		return column.Ordered && column.Expression == s.Name(column.Name)
	}
}
