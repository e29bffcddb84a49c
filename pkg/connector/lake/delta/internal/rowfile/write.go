package rowfile

import (
	"errors"
	"math"
	"math/big"
	"os"
	"reflect"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// Write returns a file of at least one row. A nil pointer or slice is NULL, and so are an empty Object, a string that
// JSON omits and a field that the Go type lacks. The scalars of an Object are strings, booleans, integers as
// parquet.Field.Number takes them, and for a decimal its digits as a *big.Int.
func Write[T any](schema contracts.Schema, rows []T) (content []byte, err error) {
	const groupBytes, batchRows = 32 << 20, 1024
	file := parquet.NewWriter(parquet.Config{
		Schema: schema, Scratch: os.TempDir(), GroupBytes: groupBytes, Compress: true,
		Keep: func(path string, _ int64) (err error) {
			content, err = os.ReadFile(path)
			return errors.Join(err, os.Remove(path))
		},
	})
	defer file.Close()
	batch := parquet.NewBatch(schema)
	w := writer{fields: map[reflect.Type]map[string]reflect.StructField{}}
	for some := range slices.Chunk(rows, batchRows) {
		for i := range some {
			w.writeFields(batch.Fields, schema, 0, reflect.ValueOf(&some[i]).Elem())
		}
		batch.EndRows(len(some))
		if err := file.AddBatch(batch); err != nil {
			return nil, err
		}
		batch.Reset()
	}
	err = file.Cut()
	return content, err
}

type writer struct {
	fields map[reflect.Type]map[string]reflect.StructField
}

func (w writer) writeFields(to []*parquet.Field, schema contracts.Schema, repetition byte, from reflect.Value) {
	if from.Kind() == reflect.Map {
		for i, column := range schema {
			w.write(to[i], column.Type, repetition, from.MapIndex(reflect.ValueOf(column.Name)))
		}
		return
	}
	fields := w.fields[from.Type()]
	if fields == nil {
		fields = fieldsByName(from.Type())
		w.fields[from.Type()] = fields
	}
	for i, column := range schema {
		var value reflect.Value
		if field, found := fields[column.Name]; found {
			value = from.FieldByIndex(field.Index)
		}
		if value.Kind() == reflect.String && value.Len() == 0 && fields[column.Name].Tag.Get("json") != column.Name {
			value = reflect.Value{} // JSON would omit it.
		}
		w.write(to[i], column.Type, repetition, value)
	}
}

func (w writer) write(to *parquet.Field, t contracts.Type, repetition byte, value reflect.Value) {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	switch {
	case !value.IsValid(), value.Kind() == reflect.Slice && value.IsNil():
		to.Null(repetition)
	case t.Kind == contracts.Struct && value.Kind() == reflect.Map && value.Len() == 0:
		to.Null(repetition)
	case t.Kind == contracts.Struct:
		w.writeFields(to.Children, t.Fields, repetition, value)
	case t.Elem != nil && value.Len() == 0:
		to.Empty(repetition)
	case t.Kind == contracts.Array:
		for i := range value.Len() {
			w.write(to.Children[0], *t.Elem, to.Item(repetition, i == 0), value.Index(i))
		}
	case t.Kind == contracts.Map:
		for i, key := range value.MapKeys() {
			inner := to.Item(repetition, i == 0)
			w.write(to.Children[0], *t.Key, inner, key)
			w.write(to.Children[1], *t.Elem, inner, value.MapIndex(key))
		}
	default:
		writeScalar(to, repetition, value)
	}
}

func writeScalar(to *parquet.Field, repetition byte, value reflect.Value) {
	switch {
	case value.Kind() == reflect.String:
		to.Text(repetition, []byte(value.String()))
	case value.CanInt():
		to.Number(repetition, value.Int())
	case value.Kind() == reflect.Bool && value.Bool():
		to.Number(repetition, 1)
	case value.Kind() == reflect.Bool:
		to.Number(repetition, 0)
	default:
		digits, _ := reflect.TypeAssert[*big.Int](value.Addr())
		high := new(big.Int).Rsh(digits, 64).Int64()
		low := new(big.Int).And(digits, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
		to.Digits(repetition, uint64(high), low)
	}
}
