package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// sequenceQuery names the rising sequence that numbers a column, if the user may read both. The column owns it, or has
// its next value as the default. The last answer says whether the user may move it.
const sequenceQuery = `SELECT seqrelid::regclass::text, seqmax, has_sequence_privilege(seqrelid, 'UPDATE')
FROM pg_catalog.pg_sequence
WHERE seqrelid = coalesce((SELECT refobjid FROM pg_catalog.pg_attrdef d
		JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum
		JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_attrdef'::regclass AND objid = d.oid
		WHERE adrelid = $1::text::regclass AND attname = $2::text
			AND pg_get_expr(adbin, adrelid) = format('nextval(%L::regclass)', refobjid::regclass)),
		pg_catalog.pg_get_serial_sequence($1, $2)::regclass)
	AND seqincrement > 0 AND has_sequence_privilege(seqrelid, 'SELECT') AND has_column_privilege($1, $2, 'SELECT')`

// Finish moves a column's sequence past the values that were stored in it, or the application's next insert would be
// given one of them. A sequence never moves back.
func (w *writer) Finish(ctx context.Context, target sqlsink.Table, filled []string) (notes []string, _ error) {
	for _, name := range filled {
		column := target.Column(name)
		if !column.HasDefault || !strings.Contains(column.Base, "int") {
			continue
		}
		note, err := w.advanceSequence(ctx, target, name)
		if err != nil {
			return nil, err
		}
		if note != "" {
			notes = append(notes, note)
		}
	}
	return notes, nil
}

// advanceSequence returns a note if the column has a sequence that was behind it.
func (w *writer) advanceSequence(ctx context.Context, target sqlsink.Table, column string) (string, error) {
	found, err := w.texts(ctx, sequenceQuery, nameOf(target), column)
	if err != nil || len(found) == 0 {
		return "", err
	}
	sequence, limit, mayMove := found[0][0], found[0][1], found[0][2] == "true"
	answer := "highest"
	note := "the sequence %s is behind %s, the highest %s, so it will give numbers that are taken; " +
		"grant the user UPDATE on it, and the next write moves it on"
	if mayMove {
		answer = "pg_catalog.setval(" + literal(sequence) + ", highest)"
		note = "moved the sequence %s on to %s, the highest %s"
	}
	const ifBehind = "SELECT %s FROM %s, (SELECT max(%s) FROM %s) AS stored(highest) " +
		"WHERE (highest > last_value OR highest = last_value AND NOT is_called) AND highest <= %s"
	highest, err := w.texts(ctx, fmt.Sprintf(ifBehind, answer, sequence, syntax.Name(column), nameOf(target), limit))
	if err != nil || len(highest) == 0 {
		return "", err
	}
	return fmt.Sprintf(note, sequence, highest[0][0], column), nil
}

// deniedSequencesQuery has the columns whose defaults draw on a sequence that the user may not use, with its name.
// An identity column needs no such privilege.
const deniedSequencesQuery = `SELECT attname::text, s.oid::regclass::text FROM pg_catalog.pg_attrdef d
	JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum
	JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_attrdef'::regclass AND objid = d.oid
	JOIN pg_catalog.pg_class s ON refclassid = 'pg_catalog.pg_class'::regclass AND s.oid = refobjid
WHERE adrelid = $1::regclass AND CASE WHEN relkind = 'S' THEN NOT has_sequence_privilege(s.oid, 'USAGE, UPDATE') END
ORDER BY attnum`

// deniedSequences names the sequences that must number the load's rows, and that the user may not use.
func (w *writer) deniedSequences(
	ctx context.Context, load connector.Load, target sqlsink.Table,
) (sequences []string, _ error) {
	getsDefault := func(c sqlsink.Column) bool { return c.HasDefault && load.Schema.Index(c.Name) < 0 }
	// The other modes may add no row.
	adds := load.Write.Mode != contracts.Upsert && load.Write.Mode != contracts.ChangeRows
	if !adds || !slices.ContainsFunc(target.Columns, getsDefault) {
		return nil, nil
	}
	rows, err := w.texts(ctx, deniedSequencesQuery, nameOf(target))
	for _, row := range rows {
		if getsDefault(target.Column(row[0])) {
			sequences = append(sequences, row[1])
		}
	}
	return sequences, err
}
