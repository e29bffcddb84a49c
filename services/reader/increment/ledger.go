package increment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// ledgerSchema has a line for equal rows that were loaded. Its fingerprint is the source's own, or 0 if the source
// makes none, or NULL once the source has lost the rows. A line with negative times takes back an earlier one, so a
// night only adds a segment with its changes.
var ledgerSchema = contracts.Schema{
	{Name: "place", Type: contracts.Of(contracts.Double)},
	{Name: "digest", Type: contracts.Of(contracts.BigInt)},
	{Name: "fingerprint", Type: contracts.Of(contracts.BigInt)},
	{Name: "times", Type: contracts.Of(contracts.Int)},
}

// generation is the part of the ledger that was written under one identity. Rows pass into the newest as they are
// read again.
type generation struct {
	identity
	// segments are positions in the memory's Ledger, oldest first.
	segments []int
	// seen selects the lines for a memory's Seen, if that is of this generation.
	seen string
	// keys are the columns that follow those of ledgerSchema in a read with `deletes`. It has only one generation.
	keys contracts.Schema
}

func (g generation) schema() contracts.Schema { return slices.Concat(ledgerSchema, g.keys) }

func (g generation) list() string { return strings.Join(g.schema().Names(), ", ") }

func (g generation) noLines() string {
	var items []string
	for _, column := range g.schema() {
		items = append(items, "NULL::"+duck.TypeName(column.Type)+" AS "+column.Name)
	}
	return "SELECT " + strings.Join(items, ", ") + " WHERE false"
}

func segmentView(position int) string { return fmt.Sprint("segment", position) }

// lines selects those of the generation's segments from the first one on.
func (g generation) lines(first int) string {
	parts := []string{g.noLines()}
	if g.seen != "" {
		parts = append(parts, g.seen)
	}
	for _, segment := range g.segments[first:] {
		parts = append(parts, "SELECT "+g.list()+" FROM "+segmentView(segment))
	}
	return "(" + strings.Join(parts, " UNION ALL ") + ")"
}

func allLines(generations []generation) string {
	parts := make([]string, len(generations))
	for i, g := range generations {
		parts[i] = "FROM " + g.lines(0)
	}
	return "(" + strings.Join(parts, " UNION ALL ") + ")"
}

// generations returns the current one first, even if it has no lines yet.
func (r *Read) generations(current identity) []generation {
	generations := []generation{{identity: current, keys: keySchema(r.targetKeys())}}
	of := func(wanted identity) *generation {
		at := slices.IndexFunc(generations, func(g generation) bool { return g.equal(wanted) })
		if at < 0 {
			at = len(generations)
			generations = append(generations, generation{identity: wanted})
		}
		return &generations[at]
	}
	for position, segment := range r.earlier.Ledger {
		g := of(identity{columns: segment.Identity, keyed: segment.Keyed, placedBy: segment.PlacedBy})
		g.segments = append(g.segments, position)
	}
	if seen := r.earlier.Seen; seen.Rows() > 0 {
		rows := table{schema: seen.Schema, column: func(at int) string { return duck.Ident(seen.Schema[at].Name) }}
		g := of(newIdentity(seen.Schema, current.keyed && len(seen.Schema) <= len(current.columns)))
		g.seen = fmt.Sprintf("SELECT %s, %s, 0, 1 FROM seen", g.place(rows, r.wanted.Cursor), g.digest(rows, nil))
	}
	return generations
}

// session runs SQL over the ledger, the source's rows and its tally. After an error it does nothing, and keeps that
// error.
type session struct {
	workspace *execute.Workspace
	err       error
}

func (r *Read) openSession(ctx context.Context, rows contracts.Manifest) (*session, error) {
	inputs := map[string]contracts.Manifest{contracts.KeyRuleRows: rows, "tally": r.tallied.rows()}
	maps.Copy(inputs, r.inputs)
	if r.earlier.Seen.Rows() > 0 {
		inputs["seen"] = r.earlier.Seen
	}
	for position, segment := range r.earlier.Ledger {
		inputs[segmentView(position)] = segment.Rows
	}
	config := duck.Config{
		Scratch:  r.request.Scratch,
		Threads:  r.request.Parallelism,
		Memory:   r.request.Memory,
		Timezone: r.request.Timezone,
	}
	workspace, err := execute.Open(ctx, r.request.Objects, inputs, config)
	return &session{workspace: workspace}, err
}

// install gives the session the Go functions that translated Spark SQL calls.
func (s *session) install(ctx context.Context, helpers []string) {
	if s.err == nil && len(helpers) > 0 {
		q := compile.Compiled{Dialect: contracts.Spark}
		q.SQL = "SELECT 1"
		q.Helpers = helpers
		_, s.err = s.workspace.Count(ctx, q)
	}
}

// keep holds a query's rows as a table with these columns, and counts them.
func (s *session) keep(ctx context.Context, name string, columns []string, sql string) (rows int64) {
	schema := make(contracts.Schema, len(columns))
	for i, column := range columns {
		schema[i].Name = column
	}
	if s.err == nil {
		rows, s.err = s.workspace.Keep(ctx, name, compile.Plain(sql, schema))
	}
	return rows
}

func (s *session) count(ctx context.Context, sql string) (rows int64) {
	if s.err == nil {
		rows, s.err = s.workspace.Count(ctx, compile.Plain(sql, nil))
	}
	return rows
}

// texts reads the one row of a query.
func (s *session) texts(ctx context.Context, sql string, into ...*string) {
	if s.err == nil {
		s.err = s.workspace.Texts(ctx, compile.Plain(sql, nil), into...)
	}
}

type keeper = func(ctx context.Context, path string) (contracts.Object, error)

func (s *session) cut(ctx context.Context, sql string, schema contracts.Schema, keep keeper) (rows contracts.Manifest) {
	if s.err == nil {
		rows, s.err = s.workspace.Cut(ctx, compile.Plain(sql, schema), keep)
	}
	return rows
}

// net adds up the lines of a relation, and leaves out those that cancel each other.
func (g generation) net(lines string) string {
	items := g.schema().Names()
	items[ledgerSchema.Index("times")] = "sum(lines.times)::INTEGER AS times"
	return "SELECT " + strings.Join(items, ", ") + " FROM " + lines + " lines GROUP BY ALL HAVING sum(lines.times) <> 0"
}

// newSegment stores lines. It returns none if there are no lines.
func (r *Read) newSegment(ctx context.Context, s *session, of generation, lines string) []contracts.LedgerSegment {
	rows := s.cut(ctx, lines, of.schema(), r.keepWithPosition)
	if rows.Rows() == 0 {
		return nil
	}
	return []contracts.LedgerSegment{{Identity: of.columns, Keyed: of.keyed, PlacedBy: of.placedBy, Rows: rows}}
}

// amend returns a generation's segments after the changes in a table of that many lines. The changes are merged with
// the last segments while those are of about their size, so there are few segments and a line is seldom rewritten.
func (r *Read) amend(
	ctx context.Context, s *session, g generation, changes string, size int64,
) (segments []contracts.LedgerSegment) {
	first := len(g.segments)
	for ; first > 0; first-- {
		rows := r.earlier.Ledger[g.segments[first-1]].Rows.Rows()
		// Without a target to keep them, all of a position's objects must lie in its own folder.
		if rows > 2*size && len(r.Writes) > 0 {
			break
		}
		size += rows
	}
	for _, position := range g.segments[:first] {
		segments = append(segments, r.earlier.Ledger[position])
	}
	if size == 0 && g.seen == "" {
		return segments
	}
	merged := g.net("(FROM " + changes + " UNION ALL FROM " + g.lines(first) + ")")
	return append(segments, r.newSegment(ctx, s, g, merged)...)
}
