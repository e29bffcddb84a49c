package connector

import (
	"context"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Querier is a connection to a system that answers queries in its own dialect.
type Querier interface {
	// Ping connects and returns the system's name and version. Its error names the likely cause.
	Ping(ctx context.Context) (string, error)
	// Query runs one statement, and passes its result to the answer.
	Query(ctx context.Context, query string, answer Answer) error
	// Close releases any network connections that the calls have left open.
	Close() error
}

// Warner is a Querier that can tell beforehand what its user will not be allowed to do.
type Warner interface {
	// Warnings returns one sentence for each lack, with its remedy.
	Warnings(ctx context.Context) ([]string, error)
}

// Answer receives a query's result: the columns once, then each row as the system's own text, nil for NULL.
type Answer interface {
	Columns(schema contracts.Schema) error
	Row(cells []*string) error
}

// Respell rewrites a row of a system's own text as Millrace's other answers spell it. Instants must be in UTC.
func Respell(schema contracts.Schema, cells []*string) []*string {
	for i, cell := range cells {
		if cell != nil {
			*cell = respell(*cell, schema[i].Type)
		}
	}
	return cells
}

var specialFloats = map[string]string{"nan": "NaN", "-nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}

func respell(text string, t contracts.Type) string {
	whole, fraction, _ := strings.Cut(strings.TrimSuffix(text, "+00"), ".")
	switch {
	case t.Kind == contracts.Decimal && t.Scale > 0 && len(fraction) <= t.Scale:
		if whole == "" || whole == "-" {
			whole += "0"
		}
		return whole + "." + fraction + strings.Repeat("0", t.Scale-len(fraction))
	case t.Kind == contracts.Timestamp:
		return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".")
	case (t.Kind == contracts.Float || t.Kind == contracts.Double) && specialFloats[text] != "":
		return specialFloats[text]
	default:
		return text
	}
}
