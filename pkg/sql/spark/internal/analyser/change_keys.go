package analyser

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// A MERGE need not read the target's rows whose keys lie outside those of the source. To tell those, the source is
// computed first and kept, so that the keys and the join see the same rows.

// Key is a column of the target that ON equates with a value of the source.
type Key struct {
	Column string
	// NullSafe says that NULL matches too.
	NullSafe bool
}

const (
	// mostKeys bounds the keys whose ranges are found.
	mostKeys = 4
	// keyBuckets is the number of equal parts into which the span of a key is cut. Those with no value are not read.
	keyBuckets = 64
)

func keptColumn(position int) string { return "column" + strconv.Itoa(position) }

func keptKey(position int) string { return "key" + strconv.Itoa(position) }

// narrow adds the queries by which the target's read can be narrowed, where that is safe. It is not if anything else
// reads the target, which must then be read at one version, or if the rows that do not match are needed.
func (c *change) narrow(changes *Changes, rows relation, withCTEs func(relation) relation) {
	if c.Kind != statement.Merge || c.has(syntax.NotMatchedBySource) || c.sharedViews != nil || c.hasSubquery() ||
		slices.Contains(c.source.reads, c.target.Step) {
		return
	}
	keys, values := c.equatedKeys()
	if keys == nil {
		return
	}
	changes.Keys = keys
	if c.target.KeptSource != nil {
		changes.Ranges = c.keyRanges(values)
		return
	}
	// Each scan would count as a use of its columns, and so would the source's own query.
	live := c.liveColumns(strings.Replace(rows.from, c.source.from, "", 1))
	for i, column := range c.source.columns {
		if live[column.id] {
			value := column.value()
			value.Name = keptColumn(i)
			values = append(values, value)
		}
	}
	if !slices.ContainsFunc(values, func(value expr.Expr) bool { return !canBeKept(value.Type) }) {
		changes.Source = new(c.result(&Frame{}, withCTEs(c.source), values))
	}
}

func canBeKept(t expr.Type) bool { return t.Storable() && t.Equal(t.ReplaceVoid(contracts.String)) }

func (c *change) hasSubquery() bool {
	nodes := []syntax.Expr{c.Condition}
	for _, clause := range c.Clauses {
		nodes = append(nodes, clause.Condition)
		for _, assignment := range clause.Assignments {
			nodes = append(nodes, assignment.Value)
		}
	}
	return slices.ContainsFunc(nodes, func(node syntax.Expr) bool { return containsNode(node, isSubquery) })
}

func isSubquery(node syntax.Expr) bool {
	_, found := node.(*syntax.Subquery)
	return found
}

// equatedKeys lists the keys that are compared as they are stored, and the source's value for each.
func (c *change) equatedKeys() (keys []Key, values []expr.Expr) {
	s := c.scopeOver(relation{columns: slices.Concat(c.stored.columns, withoutOrigins(c.source.columns))}, nil, "ON")
	target := index(c.stored.columns)
	for _, part := range conjuncts(c.Condition) {
		call, isCall := part.(*syntax.Call)
		if !isCall || call.Name != "=" && call.Name != "<=>" || containsNode(part, needsColumn) {
			continue
		}
		for side, node := range call.Args {
			key := s.wholeColumn(node)
			other := call.Args[1-side]
			if key == nil || key.origin.scan == nil || target.idsIn(other) != nil || len(keys) == mostKeys {
				continue
			}
			value := s.expr(other)
			if value.Fallible || value.Foldable || !hasRanges(key.t, value.Type) {
				continue
			}
			value.Name = keptKey(len(keys))
			keys = append(keys, Key{Column: key.origin.name, NullSafe: call.Name == "<=>"})
			values = append(values, value)
		}
	}
	return keys, values
}

func hasRanges(key, value expr.Type) bool {
	if isExact(key) {
		return comparesAsIs(key, value)
	}
	return key.Equal(value) && expr.Is(key, contracts.String, contracts.Date, contracts.TimestampNTZ)
}

// useKeptSource reads the source's columns from the rows that were kept of it.
func (c *change) useKeptSource() {
	kept := c.input(c.Span, *c.target.KeptSource)
	byName := index(kept.columns).byName
	var list []string
	listed := map[string]bool{}
	for i, column := range c.source.columns {
		value := expr.Null(column.t).SQL
		if found := byName[keptColumn(i)]; found != nil {
			value = found[0].id
			if !found[0].t.Equal(column.t) {
				c.Span.Refuse("the source's column %s has just been changed by another program; run again", column.name)
			}
		}
		if !listed[column.id] {
			list = append(list, value+" AS "+column.id)
		}
		listed[column.id] = true
	}
	from := c.nest("SELECT " + strings.Join(list, ", ") + " FROM " + kept.from)
	c.source = relation{from: from, columns: withoutOrigins(c.source.columns), flow: kept.flow}
}

// keyRanges is a query with a row for each range in which a key has values: the key's position, the least value and
// the greatest, all as text. The ranges of a number or a date leave out the buckets that have no value.
func (c *change) keyRanges(values []expr.Expr) *Result {
	table := c.target.KeptSource.Step
	var selects, used []string
	for i, value := range values {
		place := "0"
		switch {
		case isExact(value.Type):
			place = "CAST(k AS DOUBLE)"
		case expr.IsDatetime(value.Type):
			place = "epoch(k)"
		}
		keys := fmt.Sprintf("(SELECT k, %s AS x FROM (SELECT %s AS k FROM %s) WHERE k IS NOT NULL)",
			place, keptKey(i), duck.Ident(table))
		buckets := fmt.Sprintf("(SELECT floor((x - x0) / span * %d) AS bucket, min(k) AS low, max(k) AS high FROM %s, "+
			"(SELECT min(x) AS x0, max(x) - min(x) + 1 AS span FROM %[2]s) GROUP BY bucket)", keyBuckets, keys)
		// Buckets that follow one another make one range.
		runs := "(SELECT low, high, bucket - row_number() OVER (ORDER BY bucket) AS run FROM " + buckets + ")"
		selects = append(selects, fmt.Sprintf(
			"SELECT '%d', CAST(min(low) AS VARCHAR), CAST(max(high) AS VARCHAR) FROM %s GROUP BY run", i, runs))
		used = append(used, keptKey(i))
	}
	return &Result{
		SQL: strings.Join(selects, " UNION ALL "), Inputs: []string{table}, Uses: map[string][]string{table: used},
		Schema: contracts.Schema{
			{Name: "key", Type: expr.String}, {Name: "low", Type: expr.String}, {Name: "high", Type: expr.String},
		},
	}
}
