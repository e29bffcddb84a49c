package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// natives lists the driver's type names under the narrowest kind that holds all their values.
var natives = map[contracts.Kind][]string{
	contracts.Void:         {"NULL"},
	contracts.TinyInt:      {"TINYINT"},
	contracts.SmallInt:     {"SMALLINT", "UNSIGNED TINYINT", "YEAR"},
	contracts.Int:          {"INT", "MEDIUMINT", "UNSIGNED MEDIUMINT", "UNSIGNED SMALLINT"},
	contracts.BigInt:       {"BIGINT", "UNSIGNED INT"},
	contracts.Decimal:      {"DECIMAL", "UNSIGNED BIGINT", "BIT"},
	contracts.Float:        {"FLOAT"},
	contracts.Double:       {"DOUBLE"},
	contracts.Date:         {"DATE"},
	contracts.Timestamp:    {"TIMESTAMP"},
	contracts.TimestampNTZ: {"DATETIME"},
	contracts.String: {
		"CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "ENUM", "SET", "JSON", "TIME",
	},
	contracts.Binary: {"BINARY", "VARBINARY", "TINYBLOB", "BLOB", "MEDIUMBLOB", "LONGBLOB", "GEOMETRY", "VECTOR"},
}

// unsigned64 holds every BIGINT UNSIGNED.
var unsigned64 = contracts.DecimalOf(20, 0)

func columnsOf(rows result) []rdbms.Column {
	columns := make([]rdbms.Column, len(rows.Columns()))
	for i, name := range rows.Columns() {
		precision, scale, _ := rows.ColumnTypePrecisionScale(i)
		columns[i] = columnOf(name, rows.ColumnTypeDatabaseTypeName(i), int(precision), int(scale))
		if columns[i].Native == "BIT" || columns[i].Native == "TINYINT" {
			columns[i].Size = fmt.Sprintf("(%d)", widthOf(rows, i))
		}
	}
	return columns
}

// widthOf is the width that the server gives for a column. The driver keeps it, and has no method that returns it.
func widthOf(rows result, column int) uint64 {
	return reflect.ValueOf(rows).Elem().FieldByName("rs").FieldByName("columns").Index(column).FieldByName("length").Uint()
}

func columnOf(name, native string, precision, scale int) rdbms.Column {
	column := rdbms.Column{Column: contracts.Column{Name: name, Type: contracts.Of(contracts.Binary)}, Native: native}
	for kind, names := range natives {
		if slices.Contains(names, native) {
			column.Type, column.Expression = contracts.Of(kind), syntax.Name(name)
		}
	}
	switch native {
	case "DECIMAL":
		column.Type = parquet.DecimalType(max(precision, 1), scale)
	case "UNSIGNED BIGINT":
		column.Type = unsigned64
	case "BIT":
		column.Type, column.Expression = unsigned64, "CAST("+column.Expression+" AS UNSIGNED)"
	}
	column.Ordered = ordered(column)
	return column
}

// ordered leaves out the types that sort in one way and compare with a bound value in another.
func ordered(column rdbms.Column) bool {
	switch column.Type.Kind {
	case contracts.String, contracts.Binary:
		return slices.Contains([]string{"CHAR", "VARCHAR", "BINARY", "VARBINARY"}, column.Native)
	case contracts.Void, contracts.Float, contracts.Double:
		return false
	default:
		return column.Native != "BIT" && column.Native != "YEAR"
	}
}

func (s *session) Columns(ctx context.Context, source rdbms.Source) (columns []rdbms.Column, err error) {
	err = s.stream(ctx, source.From.Within("SELECT * FROM ", " LIMIT 0"), func(rows result) error {
		columns = columnsOf(rows)
		return nil
	}, func([]driver.Value) error { return nil })
	for i, column := range columns {
		// Reading a date as a number saves the driver from formatting it. Only for a table's own column is that number
		// sure to be the date's digits.
		if column.Type.Kind == contracts.Date && s.surveyedTable {
			columns[i].Expression += " + 0"
		}
	}
	if numberOf(err) == unknownTable && source.Table != nil {
		visible, _ := s.texts(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = "+schemaOrCurrent,
			schemaOf(source))
		return nil, source.Missing(visible)
	}
	if err == nil && source.Table != nil {
		err = s.followNotes(ctx, source, columns)
	}
	return columns, err
}

// followNotes gives the columns that a load has created for booleans and instants those types again.
func (s *session) followNotes(ctx context.Context, source rdbms.Source, columns []rdbms.Column) error {
	mayHaveNote := func(c rdbms.Column) bool { return c.Native == "DATETIME" || c.Native+c.Size == "TINYINT(1)" }
	if !slices.ContainsFunc(columns, mayHaveNote) {
		return nil
	}
	stored, err := s.sourceColumns(ctx, source)
	for i, c := range columns {
		switch (sqlsink.Table{Columns: stored}).Column(c.Name).Type {
		case booleanType.name:
			columns[i] = rdbms.Column{Column: c.Column, Native: "BOOLEAN", Expression: c.Expression}
			columns[i].Type = contracts.Of(contracts.Boolean)
		case instantType.name:
			columns[i].Type = contracts.Of(contracts.Timestamp)
		}
	}
	return err
}
