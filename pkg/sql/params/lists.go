package params

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

var (
	opensIn  = regexp.MustCompile(`(?i)(\bNOT\s+)?\bIN\s*\(\s*$`)
	closesIn = regexp.MustCompile(`^\s*\)`)
)

// noRows is what IN takes for an empty list, of which SQL has no literal.
var noRows = map[Dialect]string{
	MySQL: "SELECT NULL FROM DUAL WHERE false", ClickHouse: "SELECT NULL WHERE false",
	DuckDB: "SELECT NULL WHERE false", Spark: "SELECT NULL WHERE false",
}

// PlaceList returns the SQL up to the end of a list's use, given that before and after it, and an expression for each
// value. Alone in IN (…) the values are that operator's own, and anywhere else they make an array.
func PlaceList(dialect Dialect, before string, values []string, after string) (string, error) {
	joined := strings.Join(values, ", ")
	opening := opensIn.FindStringSubmatchIndex(before)
	isIn := opening != nil && closesIn.MatchString(after)
	switch {
	case isIn && len(values) > 0:
		return before + joined, nil
	case isIn && dialect != PostgreSQL:
		return before + noRows[dialect], nil
	case isIn && opening[2] >= 0: // PostgreSQL takes a query's NULL for text, and a literal for whatever fits.
		return before[:opening[0]] + "<> ALL ('{}'", nil
	case isIn:
		return before[:opening[0]] + "= ANY ('{}'", nil
	case dialect == MySQL:
		return "", errors.New("MySQL has no arrays, so a list must stand alone in IN (…)")
	case dialect == PostgreSQL && len(values) == 0:
		return before + " '{}'", nil
	case dialect == PostgreSQL:
		return before + " (ARRAY[" + joined + "])", nil
	case dialect == Spark:
		return before + " array(" + joined + ")", nil
	default:
		return before + " ([" + joined + "])", nil
	}
}

// WithoutLists returns the statement with a parameter for each value of the lists that it uses, and params with those.
func (s Statement) WithoutLists(params map[string]contracts.Param) (Statement, map[string]contracts.Param, error) {
	var text string
	copied := 0
	all := maps.Clone(params)
	for i, name := range s.Names() {
		if !params[name].IsList() {
			continue
		}
		var marks []string
		for position, item := range params[name].Items() {
			itemName := fmt.Sprintf("millrace_%s_%d", name, position)
			all[itemName] = item
			marks = append(marks, "(:"+itemName+")") // Without brackets, [:name would be a slice.
		}
		use := s.uses[i]
		var err error
		if text, err = PlaceList(s.syntax, text+s.Text[copied:use.start], marks, s.Text[use.end:]); err != nil {
			return s, nil, fmt.Errorf("line %d: the parameter :%s: %w", s.lineOf(use), name, err)
		}
		copied = use.end
	}
	if copied == 0 {
		return s, params, nil
	}
	spread, err := One(s.syntax, text+s.Text[copied:])
	spread.Line = s.Line
	return spread, all, err
}
