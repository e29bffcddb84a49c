package duck

import (
	"context"
	"fmt"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
)

// Describe binds one query without running it. For each column it returns a type that DuckDB can cast
// the column to without loss, or else with an error at run time.
func (s *Session) Describe(ctx context.Context, query string) (schema contracts.Schema, err error) {
	err = s.Raw(func(raw any) error {
		prepared, err := raw.(*duckdb.Conn).PrepareContext(ctx, query)
		if err != nil {
			return err
		}
		defer prepared.Close()
		schema, err = columnsOf(prepared.(*duckdb.Stmt))
		return err
	})
	return schema, err
}

func columnsOf(statement *duckdb.Stmt) (contracts.Schema, error) {
	count, err := statement.ColumnCount()
	if err != nil {
		return nil, err
	}
	schema := make(contracts.Schema, count)
	for i := range schema {
		if schema[i].Name, err = statement.ColumnName(i); err != nil {
			return nil, err
		}
		info, err := statement.ColumnTypeInfo(i)
		known := err == nil
		if known {
			schema[i].Type, known = typeOf(info)
		}
		if !known {
			return nil, fmt.Errorf("column %q has a type that Millrace cannot carry, such as TIME, "+
				"INTERVAL or a struct with unnamed fields; cast it to VARCHAR or another type", schema[i].Name)
		}
	}
	return schema, nil
}

var scalarTypes = map[duckdb.Type]contracts.Type{
	duckdb.TYPE_SQLNULL:      contracts.Of(contracts.Void),
	duckdb.TYPE_BOOLEAN:      contracts.Of(contracts.Boolean),
	duckdb.TYPE_TINYINT:      contracts.Of(contracts.TinyInt),
	duckdb.TYPE_SMALLINT:     contracts.Of(contracts.SmallInt),
	duckdb.TYPE_INTEGER:      contracts.Of(contracts.Int),
	duckdb.TYPE_BIGINT:       contracts.Of(contracts.BigInt),
	duckdb.TYPE_UTINYINT:     contracts.Of(contracts.SmallInt),
	duckdb.TYPE_USMALLINT:    contracts.Of(contracts.Int),
	duckdb.TYPE_UINTEGER:     contracts.Of(contracts.BigInt),
	duckdb.TYPE_UBIGINT:      contracts.DecimalOf(20, 0),
	duckdb.TYPE_HUGEINT:      contracts.DecimalOf(contracts.MaxPrecision, 0),
	duckdb.TYPE_UHUGEINT:     contracts.DecimalOf(contracts.MaxPrecision, 0),
	duckdb.TYPE_FLOAT:        contracts.Of(contracts.Float),
	duckdb.TYPE_DOUBLE:       contracts.Of(contracts.Double),
	duckdb.TYPE_VARCHAR:      contracts.Of(contracts.String),
	duckdb.TYPE_UUID:         contracts.Of(contracts.String),
	duckdb.TYPE_ENUM:         contracts.Of(contracts.String),
	duckdb.TYPE_BLOB:         contracts.Of(contracts.Binary),
	duckdb.TYPE_DATE:         contracts.Of(contracts.Date),
	duckdb.TYPE_TIMESTAMP:    contracts.Of(contracts.TimestampNTZ),
	duckdb.TYPE_TIMESTAMP_S:  contracts.Of(contracts.TimestampNTZ),
	duckdb.TYPE_TIMESTAMP_MS: contracts.Of(contracts.TimestampNTZ),
	duckdb.TYPE_TIMESTAMP_TZ: contracts.Of(contracts.Timestamp),
}

func typeOf(info duckdb.TypeInfo) (contracts.Type, bool) {
	if scalar, known := scalarTypes[info.InternalType()]; known {
		return scalar, true
	}
	switch details := info.Details().(type) {
	case *duckdb.DecimalDetails:
		return contracts.DecimalOf(int(details.Width), int(details.Scale)), true
	case *duckdb.ListDetails:
		elem, known := typeOf(details.Child)
		return contracts.ArrayOf(elem), known
	case *duckdb.ArrayDetails:
		elem, known := typeOf(details.Child)
		return contracts.ArrayOf(elem), known
	case *duckdb.MapDetails:
		key, keyKnown := typeOf(details.Key)
		value, valueKnown := typeOf(details.Value)
		return contracts.MapOf(key, value), keyKnown && valueKnown
	case *duckdb.StructDetails:
		fields := make(contracts.Schema, len(details.Entries))
		for i, entry := range details.Entries {
			field, known := typeOf(entry.Info())
			if !known || entry.Name() == "" {
				return contracts.Type{}, false
			}
			fields[i] = contracts.Column{Name: entry.Name(), Type: field}
		}
		return contracts.StructOf(fields...), true
	default:
		return contracts.Type{}, false
	}
}
