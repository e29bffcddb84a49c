package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// A row's id is the table or partition that holds it, and its place there. Each change of a row makes a new version,
// with another place and the number of its transaction. So a digest of those tells whether any row has changed.
const (
	rowID      = "tableoid::text || ':' || ctid::text"
	baseDigest = "count(*) || ':' || coalesce(sum(hashtextextended(" + rowID + " || xmin::text, 0)), 0)"
	freshID    = sqlsink.Fresh + "." + contracts.RowIDColumn
)

var _ rdbms.RowNamer = (*session)(nil)

// RowID implements rdbms.RowNamer.
func (*session) RowID(context.Context, rdbms.Source) (string, error) { return rowID, nil }

// Base implements rdbms.RowNamer.
func (s *session) Base(ctx context.Context, source rdbms.Source) (string, error) {
	kind, err := s.texts(ctx, "SELECT relkind::text FROM pg_catalog.pg_class WHERE oid = $1::regclass", source.From.Text)
	if err != nil {
		return "", err
	}
	if other := otherKinds[kind[0][0]]; other != "" {
		return "", fmt.Errorf("%s is %s", source, other)
	}
	digest, err := s.texts(ctx, "SELECT "+baseDigest+" FROM "+source.From.Text)
	if err != nil {
		return "", err
	}
	return digest[0][0], nil
}

func (w *writer) NameRows(
	ctx context.Context, load connector.Load, target sqlsink.Table, work string, alter func() error,
) (string, error) {
	base, err := w.Base(ctx, rdbms.Source{From: rdbms.Plain(nameOf(target))})
	if err != nil {
		return "", err
	}
	if base != load.Write.Changes.Base {
		return "", connector.RowsChanged(load.Write)
	}
	const named = "%[1]s.ctid = split_part(%[2]s, ':', 2)::tid AND %[1]s.tableoid = split_part(%[2]s, ':', 1)::oid"
	return fmt.Sprintf(named, sqlsink.Stored, freshID), w.alterKeepingIDs(ctx, target, work, alter)
}

// alterKeepingIDs follows the rows through a change of type, which writes the table anew. They get other places, but
// keep their order.
func (w *writer) alterKeepingIDs(ctx context.Context, target sqlsink.Table, work string, alter func() error) error {
	before, err := w.Describe(ctx, target.Schema, target.Name)
	if err != nil {
		return err
	}
	isRetyped := func(c sqlsink.Column) bool { return target.Column(c.Name).Type != c.Type }
	if !slices.ContainsFunc(before.Columns, isRetyped) {
		return alter()
	}
	translate := func(from, to string) error {
		const update = "UPDATE %s AS %s SET %s = ids.%s FROM (SELECT %s, " +
			"row_number() OVER (ORDER BY tableoid, ctid)::text FROM %s) AS ids(place, position) WHERE %s = ids.%s"
		return w.exec(ctx,
			fmt.Sprintf(update, work, sqlsink.Fresh, contracts.RowIDColumn, to, rowID, nameOf(target), freshID, from))
	}
	if err := translate("place", "position"); err != nil {
		return err
	}
	if err := alter(); err != nil {
		return err
	}
	return translate("position", "place")
}
