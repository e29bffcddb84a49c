package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

const moneyOID = 790

// binaryKinds are the types whose binary form is decoded.
var binaryKinds = map[uint32]contracts.Kind{
	pgtype.BoolOID:        contracts.Boolean,
	pgtype.Int2OID:        contracts.SmallInt,
	pgtype.Int4OID:        contracts.Int,
	pgtype.Int8OID:        contracts.BigInt,
	pgtype.Float4OID:      contracts.Float,
	pgtype.Float8OID:      contracts.Double,
	pgtype.ByteaOID:       contracts.Binary,
	pgtype.DateOID:        contracts.Date,
	pgtype.TimestampOID:   contracts.TimestampNTZ,
	pgtype.TimestamptzOID: contracts.Timestamp,
	pgtype.TextOID:        contracts.String,
	pgtype.VarcharOID:     contracts.String,
	pgtype.BPCharOID:      contracts.String,
}

// orderedCategories are pg_type's for numbers, strings, dates and times, enums, addresses and booleans.
const orderedCategories = "NSDEIB"

// scalarOf maps a type, and says whether its binary form is decoded. Every type has an exact text form.
func scalarOf(oid uint32, modifier int32) (scalar contracts.Type, binary bool) {
	const header = 4
	switch kind, found := binaryKinds[oid]; {
	case found:
		return contracts.Of(kind), true
	case oid != pgtype.NumericOID:
		return contracts.Of(contracts.String), false
	case modifier < header:
		return parquet.DecimalType(0, 0), false
	default: // the scale is 11 bits with a sign
		return parquet.DecimalType(int((modifier-header)>>16), int((modifier-header)<<21>>21)), false
	}
}

// catalogQuery gives each type's name and category and, for an array, what its elements are beneath any domains.
const catalogQuery = `WITH RECURSIVE element(of, type, modifier) AS (
	SELECT typarray, oid, -1 FROM pg_catalog.pg_type WHERE typarray = ANY($1::oid[])
	UNION ALL
	SELECT of, typbasetype, typtypmod FROM element JOIN pg_catalog.pg_type ON oid = type WHERE typtype = 'd')
SELECT t.oid, t.typname, t.typcategory, base.oid, modifier FROM pg_catalog.pg_type t
LEFT JOIN (element JOIN pg_catalog.pg_type base ON base.oid = type AND base.typtype <> 'd') ON of = t.oid
WHERE t.oid = ANY($1::oid[])`

// catalogEntry is a row of catalogQuery.
type catalogEntry struct {
	name, category  string
	element         uint32 // 0 unless an array
	elementModifier int32
}

func (s *session) Columns(ctx context.Context, source rdbms.Source) ([]rdbms.Column, error) {
	var fields []pgconn.FieldDescription
	err := s.stream(ctx, source.From.Within("SELECT * FROM ", " LIMIT 0"), nil,
		func(described []pgconn.FieldDescription) error {
			fields = slices.Clone(described)
			return nil
		}, func([][]byte) error { return nil })
	if err != nil {
		return nil, err
	}
	catalog, err := s.catalog(ctx, fields)
	columns := make([]rdbms.Column, len(fields))
	for i, field := range fields {
		columns[i] = columnOf(field, catalog[field.DataTypeOID])
	}
	return columns, err
}

func (s *session) Declarations(ctx context.Context, source rdbms.Source) ([][]string, error) {
	const query = "SELECT attname::text, attnotnull::int::text, (atttypid = 'pg_catalog.uuid'::regtype)::int::text, " +
		"(atthasdef OR attidentity <> '')::int::text " +
		"FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
	return s.texts(ctx, query, source.From.Text)
}

func (s *session) catalog(ctx context.Context, fields []pgconn.FieldDescription) (map[uint32]catalogEntry, error) {
	oids := make([]string, len(fields))
	for i, field := range fields {
		oids[i] = fmt.Sprint(field.DataTypeOID)
	}
	rows, err := s.texts(ctx, catalogQuery, "{"+strings.Join(oids, ",")+"}")
	catalog := map[uint32]catalogEntry{}
	for _, row := range rows {
		catalog[uint32(integer(row[0]))] = catalogEntry{row[1], row[2], uint32(integer(row[3])), int32(integer(row[4]))}
	}
	return catalog, err
}

// integer reads a number of the server's, with 0 for NULL.
func integer(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}

func columnOf(field pgconn.FieldDescription, entry catalogEntry) rdbms.Column {
	column := rdbms.Column{
		Column: contracts.Column{Name: field.Name}, Native: entry.name, Expression: syntax.Name(field.Name),
	}
	oid, modifier, brackets := field.DataTypeOID, field.TypeModifier, ""
	if entry.element != 0 {
		oid, modifier, brackets = entry.element, max(modifier, entry.elementModifier), "[]"
	}
	column.Unsized = oid == pgtype.NumericOID && modifier < 0
	switch declared, _ := scalarOf(oid, modifier); {
	case oid == pgtype.BitOID:
		column.Size = fmt.Sprintf("(%d)", modifier)
	case oid == pgtype.NumericOID && !column.Unsized:
		column.Size = fmt.Sprintf("(%d,%d)", declared.Precision, declared.Scale)
	}
	switch oid {
	case moneyOID: // its text follows the server's locale, and so does its scale
		oid, modifier = pgtype.NumericOID, -1
		column.Expression += "::numeric" + brackets
	case pgtype.OIDOID:
		oid = pgtype.Int8OID
		column.Expression += "::bigint" + brackets
	}
	scalar, binary := scalarOf(oid, modifier)
	if entry.element == 0 {
		column.Type = scalar
		column.Ordered = strings.Contains(orderedCategories, entry.category) || oid == pgtype.UUIDOID ||
			oid == pgtype.ByteaOID
		return column
	}
	column.Type = contracts.ArrayOf(scalar)
	if !binary {
		column.Expression += "::text[]"
	}
	return column
}
