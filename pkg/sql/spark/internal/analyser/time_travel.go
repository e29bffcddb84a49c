package analyser

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
)

// asOf computes the version that a query asks for. A time has its offset, so it means the same in every zone.
func (a *analyser) asOf(node *syntax.AsOf) contracts.AsOf {
	if node == nil {
		return contracts.AsOf{}
	}
	if node.Timestamp == nil {
		return contracts.AsOf{VersionAsOf: node.Version}
	}
	const class = "INVALID_TIME_TRAVEL_TIMESTAMP_EXPR"
	c := a.At(node.Timestamp.At(), "TIMESTAMP AS OF")
	switch {
	case containsNode(node.Timestamp, isVolatile):
		c.Refuse("[%s.NON_DETERMINISTIC] the time of TIMESTAMP AS OF cannot be random", class)
	case containsNode(node.Timestamp, needsColumn):
		c.Refuse("TIMESTAMP AS OF takes no subquery; compute the time with SET VAR, and name the variable")
	}
	value := a.scopeOver(relation{}, nil, "TIMESTAMP AS OF").expr(node.Timestamp)
	if !expr.IsText(value.Type) && !expr.IsDatetime(value.Type) && !expr.IsNumeric(value.Type) {
		c.Refuse("[%s.INPUT] TIMESTAMP AS OF needs a timestamp, and %s is %s", class, value.Name, value.Type)
	}
	instant := c.Folded(c.Try().Cast(value, contracts.Of(contracts.Timestamp))).Literal
	if instant.Null {
		c.Refuse("[%s.INPUT] %.100s is no timestamp; write one such as '2026-03-01 12:00:00'", class, value.Name)
	}
	return contracts.AsOf{TimestampAsOf: instant.Text}
}
