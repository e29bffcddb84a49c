package increment

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// rowFilter compares the rows that were read with the ledger. Its SQL calls the source's columns by their positions:
// c0, c1 and so on.
type rowFilter struct {
	*Read
	*session
	// rows has the source's columns, and not their fingerprint.
	rows        table
	cursor      string
	generations []generation
	notes       []string
}

func columnAt(position int) string { return fmt.Sprint("c", position) }

// NewRows picks the rows that have not been loaded, and sets Reached. tableKey is the source's own key, if it has one.
func (r *Read) NewRows(
	ctx context.Context, read contracts.Manifest, tableKey []string,
) (fresh contracts.Manifest, notes []string, err error) {
	fresh = read
	if r.fingerprinted {
		fresh = read.Narrowed(read.Schema[:len(read.Schema)-1])
	}
	if read.Rows() == 0 && !r.mayHaveLostRows() {
		return fresh, []string{"no new rows"}, r.stay(ctx)
	}
	if err := r.CheckColumns(fresh.Schema); err != nil {
		return fresh, nil, err
	}
	f := rowFilter{Read: r, rows: table{schema: fresh.Schema, column: columnAt}}
	f.cursor = columnAt(fresh.Schema.Index(r.wanted.Cursor))
	f.generations = r.generations(r.identityOf(fresh.Schema, tableKey))
	if f.session, err = r.openSession(ctx, read); err != nil {
		return fresh, nil, err
	}
	defer f.workspace.Close()
	for _, rule := range r.rules {
		f.install(ctx, rule.Helpers)
	}
	var next contracts.Position
	memory := contracts.CursorMemory{Complete: !r.bounded(), Keys: r.targetKeys()}
	if r.from == nil {
		next = f.bounds(ctx, f.source(), f.cursor)
		memory.Ledger = f.firstLedger(ctx, &next)
		f.notes = []string{fmt.Sprintf("read from the start; the cursor %s reaches %s", r.wanted.Cursor, shown(next))}
		f.findFormerLeft(ctx)
	} else {
		f.match(ctx)
		f.refuseOlderVersions(ctx)
		f.refuseReusedIDs(ctx)
		f.findLeft(ctx)
		next = f.bounds(ctx, "taken", "value")
		fresh = f.pick(ctx, fresh, next)
		memory.Ledger = f.nextLedger(ctx, &next)
	}
	if f.err != nil {
		return fresh, nil, f.err
	}
	return fresh, f.notes, r.reach(ctx, next, fresh.Schema, memory)
}

// mayHaveLostRows reports whether a read that found no rows may still have to change the ledger or remove keys.
func (r *Read) mayHaveLostRows() bool {
	if r.from == nil {
		return r.hasFormerKeys()
	}
	return (r.fingerprinted || len(r.rules) > 0) && !r.undisturbed
}

func shown(position contracts.Position) string { return cmp.Or(position.High, "no value yet") }

// source is a relation of the rows that were read, with their place, fingerprint and keys.
func (f *rowFilter) source() string {
	columns := make([]string, len(f.rows.schema))
	for at, column := range f.rows.schema {
		columns[at] = duck.Ident(column.Name) + " AS " + columnAt(at)
	}
	fingerprint := "0::BIGINT"
	if f.fingerprinted {
		fingerprint = fmt.Sprint("#", len(columns)+1)
	}
	columns = append(columns, f.keyValues()...)
	wanted := "true"
	if f.bounded() {
		wanted = within(f.cursor, f.from)
	}
	return fmt.Sprintf("(SELECT *, %s AS place FROM (SELECT %s, %s AS fingerprint FROM source) WHERE %s)",
		f.generations[0].place(f.rows, f.wanted.Cursor), strings.Join(columns, ", "), fingerprint, wanted)
}

func (f *rowFilter) bounds(ctx context.Context, rows, column string) contracts.Position {
	bounds := f.nextType(f.rows.schema[f.rows.schema.Index(f.wanted.Cursor)].Type)
	next := contracts.Position{Kind: bounds.Kind, Scale: bounds.Scale}
	f.texts(ctx, f.boundsQuery(rows, column, bounds), &next.High, &next.Low)
	return next
}

// remembered is a condition for the lines that later reads may meet again.
func (f *rowFilter) remembered(next *contracts.Position) string {
	if !f.bounded() || next.Low == "" || families[next.Kind] == texts {
		return "true"
	}
	return fmt.Sprintf("(place >= %s OR place = %s)", f.placeOf(next.Low, next.Type()), nowhere)
}

// placeOf is SQL for the place of a value of the cursor.
func (r *Read) placeOf(text string, of contracts.Type) string {
	schema := contracts.Schema{{Name: r.wanted.Cursor, Type: of}}
	value := table{schema: schema, column: func(int) string { return literal(text, of) }}
	return identity{columns: schema}.place(value, r.wanted.Cursor)
}

func (f *rowFilter) firstLedger(ctx context.Context, next *contracts.Position) []contracts.LedgerSegment {
	current := f.generations[0]
	items := append([]string{"place", current.digest(f.rows, nil), "fingerprint", "1"}, current.keys.Names()...)
	return f.newSegment(ctx, f.session, current, fmt.Sprintf("SELECT %s FROM %s WHERE %s",
		strings.Join(items, ", "), f.source(), f.remembered(next)))
}

// pick returns the rows that the table `fresh` counts.
func (f *rowFilter) pick(ctx context.Context, read contracts.Manifest, next contracts.Position) contracts.Manifest {
	var total, late string
	f.texts(ctx, "SELECT coalesce(sum(times), 0)::VARCHAR, (sum(times) FILTER (NOT recent))::VARCHAR FROM fresh",
		&total, &late)
	rows, _ := strconv.ParseInt(total, 10, 64)
	note := fmt.Sprintf("%d of %d rows were new", rows, read.Rows())
	if late != "" {
		note += ", " + late + " of them below the cursor"
	}
	if f.bounded() && f.hasBounds() {
		note = fmt.Sprintf("read from %s = %s on, where %s", f.wanted.Cursor, f.from.Low, note)
	}
	f.notes = append([]string{note + "; the cursor reaches " + shown(next)}, f.notes...)
	switch {
	case f.wanted.Param == "" || f.bounded():
	case f.hasParents():
		f.notes = append(f.notes, "the API was asked for all the records of each row, since a new row may have old ones")
	default:
		f.notes = append(f.notes, "the API was asked for all its records, so that no late one is missed; "+
			"`look_back` asks only for the recent ones")
	}
	switch rows {
	case read.Rows():
		return read
	case 0:
		return contracts.Manifest{Schema: read.Schema}
	}
	columns := make([]string, len(read.Schema))
	for at := range columns {
		columns[at] = columnAt(at)
	}
	query := fmt.Sprintf(`SELECT %s FROM (SELECT *, %s AS digest FROM %s WHERE place IN (SELECT place FROM fresh))
		JOIN fresh USING (place, digest)`, strings.Join(columns, ", "), f.generations[0].digest(f.rows, nil), f.source())
	// Equal rows count, so that of three where there were two, one is new. Numbering them takes a sort.
	if f.count(ctx, "FROM fresh WHERE times < total") > 0 {
		query += " QUALIFY row_number() OVER (PARTITION BY place, digest) <= fresh.times"
	}
	fresh := f.cut(ctx, query, read.Schema, f.request.Keep)
	if f.err == nil && fresh.Rows() != rows {
		f.err = fmt.Errorf("%d rows are new but %d were picked; this is a fault in Millrace, please report it",
			rows, fresh.Rows())
	}
	return fresh
}

// nextLedger takes back the lines that were compared, and enters the rows that were read. For an append it keeps the
// lines of the rows that the source has lost, as the target still has those.
func (f *rowFilter) nextLedger(ctx context.Context, next *contracts.Position) (ledger []contracts.LedgerSegment) {
	for i, g := range f.generations {
		entered := g.noLines()
		if i == 0 {
			entered += " UNION ALL " + f.takenLines()
		}
		if len(f.Appends) > 0 {
			entered += fmt.Sprintf(` UNION ALL SELECT place, digest, NULL,
				times - CASE WHEN place IN (SELECT place FROM edited) THEN vanished ELSE 0 END FROM absent%d`, i)
		}
		changes := fmt.Sprint("changes", i)
		size := f.keep(ctx, changes, g.schema().Names(), g.net(fmt.Sprintf(
			"(FROM (%s) WHERE %s UNION ALL SELECT * REPLACE (-times AS times) FROM known%d)",
			entered, f.remembered(next), i)))
		ledger = append(ledger, f.amend(ctx, f.session, g, changes, size)...)
	}
	return ledger
}
