package chunk

import (
	"errors"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/millrace-etl/millrace/contracts"
)

// A chunk is read once and whole, so dictionaries and statistics would cost more than they save.
var properties = file.WithWriterProps(parquet.NewWriterProperties(
	parquet.WithDictionaryDefault(false), parquet.WithStats(false), parquet.WithCompression(compress.Codecs.Uncompressed),
))

type storage struct {
	physical parquet.Type
	logical  schema.LogicalType
}

var storages = map[contracts.Kind]storage{
	contracts.Void:         {parquet.Types.Int32, schema.NoLogicalType{}},
	contracts.Boolean:      {parquet.Types.Boolean, schema.NoLogicalType{}},
	contracts.TinyInt:      {parquet.Types.Int32, schema.NewIntLogicalType(8, true)},
	contracts.SmallInt:     {parquet.Types.Int32, schema.NewIntLogicalType(16, true)},
	contracts.Int:          {parquet.Types.Int32, schema.NoLogicalType{}},
	contracts.BigInt:       {parquet.Types.Int64, schema.NoLogicalType{}},
	contracts.Float:        {parquet.Types.Float, schema.NoLogicalType{}},
	contracts.Double:       {parquet.Types.Double, schema.NoLogicalType{}},
	contracts.String:       {parquet.Types.ByteArray, schema.StringLogicalType{}},
	contracts.Binary:       {parquet.Types.ByteArray, schema.NoLogicalType{}},
	contracts.Date:         {parquet.Types.Int32, schema.DateLogicalType{}},
	contracts.Timestamp:    {parquet.Types.Int64, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros)},
	contracts.TimestampNTZ: {parquet.Types.Int64, schema.NewTimestampLogicalType(false, schema.TimeUnitMicros)},
}

const noID = -1

func node(name string, t contracts.Type) (schema.Node, error) {
	stored, length := storages[t.Kind], -1
	switch t.Kind {
	case contracts.Array:
		elements, err := node("element", *t.Elem)
		if err != nil {
			return nil, err
		}
		return schema.ListOfWithName(name, elements, parquet.Repetitions.Optional, noID)
	case contracts.Decimal:
		stored = storage{parquet.Types.Int64, schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))}
		if t.Precision > longDigits {
			stored.physical, length = parquet.Types.FixedLenByteArray, wideBytes
		}
	}
	return schema.NewPrimitiveNodeLogical(name, parquet.Repetitions.Optional, stored.logical, stored.physical, length, noID)
}

func root(columns contracts.Schema) (_ *schema.GroupNode, err error) {
	fields := make(schema.FieldList, len(columns))
	for i, column := range columns {
		if fields[i], err = node(column.Name, column.Type); err != nil {
			return nil, err
		}
	}
	return schema.NewGroupNode("chunk", parquet.Repetitions.Required, fields, noID)
}

// writeTo writes the gathered values as the row group's next column.
func (c *Column) writeTo(group file.SerialRowGroupWriter) error {
	next, err := group.NextColumn()
	if err != nil {
		return err
	}
	switch typed := next.(type) {
	case *file.BooleanColumnChunkWriter:
		_, err = typed.WriteBatch(c.bools, c.definitions, c.repetitions)
	case *file.Int32ColumnChunkWriter:
		_, err = typed.WriteBatch(c.ints, c.definitions, c.repetitions)
	case *file.Int64ColumnChunkWriter:
		_, err = typed.WriteBatch(c.longs, c.definitions, c.repetitions)
	case *file.Float32ColumnChunkWriter:
		_, err = typed.WriteBatch(c.floats, c.definitions, c.repetitions)
	case *file.Float64ColumnChunkWriter:
		_, err = typed.WriteBatch(c.doubles, c.definitions, c.repetitions)
	case *file.ByteArrayColumnChunkWriter:
		_, err = typed.WriteBatch(c.strings, c.definitions, c.repetitions)
	case *file.FixedLenByteArrayColumnChunkWriter:
		_, err = typed.WriteBatch(c.wide, c.definitions, c.repetitions)
	}
	c.reset()
	return errors.Join(err, next.Close())
}
