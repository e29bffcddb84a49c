package parquetfile

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// DuckDB reads a decimal of more than 38 digits as a double. To keep every digit, a copy of the file says that such a
// column is plain bytes, and a function spells those as text.

// maxWidePrecision bounds the work on one value. BigQuery and Arrow write at most 77 digits, Postgres 1,000.
const maxWidePrecision = 1000

const (
	wideFunction = "millrace_wide_decimal"
	wideAsRead   = "DOUBLE"
)

func (l leaf) isWide() bool { return l.precision > contracts.MaxPrecision }

// spellWide is the SQL for a value of the copy with its wide decimals as text. It takes the value's leaves in step.
func spellWide(value string, t contracts.Type, leaves *[]leaf, depth int) string {
	item := fmt.Sprintf("item%d", depth)
	switch t.Kind {
	case contracts.Array:
		return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, spellWide(item, *t.Elem, leaves, depth+1))
	case contracts.Map:
		entry := contracts.StructOf(contracts.Schema{{Name: "key", Type: *t.Key}, {Name: "value", Type: *t.Elem}}...)
		return "map_from_entries(" + spellWide("map_entries("+value+")", contracts.ArrayOf(entry), leaves, depth) + ")"
	case contracts.Struct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			member := "struct_extract(" + value + ", " + duck.Literal(field.Name) + ")"
			fields[i] = duck.Ident(field.Name) + " := " + spellWide(member, field.Type, leaves, depth)
		}
		return "CASE WHEN " + value + " IS NOT NULL THEN struct_pack(" + strings.Join(fields, ", ") + ") END"
	default:
		own := (*leaves)[0]
		*leaves = (*leaves)[1:]
		if !own.isWide() {
			return value
		}
		return fmt.Sprintf("%s(%s, %d)", wideFunction, value, own.scale)
	}
}

// wideSpeller is the DuckDB function that takes a decimal's bytes and scale.
type wideSpeller struct{ config duckdb.ScalarFuncConfig }

func registerWideSpeller(session *duck.Session) error {
	blob, blobErr := duckdb.NewTypeInfo(duckdb.TYPE_BLOB)
	scale, scaleErr := duckdb.NewTypeInfo(duckdb.TYPE_INTEGER)
	text, textErr := duckdb.NewTypeInfo(duckdb.TYPE_VARCHAR)
	if err := errors.Join(blobErr, scaleErr, textErr); err != nil {
		return err
	}
	config := duckdb.ScalarFuncConfig{InputTypeInfos: []duckdb.TypeInfo{blob, scale}, ResultTypeInfo: text}
	return duckdb.RegisterScalarUDF(session.Conn, wideFunction, wideSpeller{config})
}

func (w wideSpeller) Config() duckdb.ScalarFuncConfig { return w.config }

func (wideSpeller) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: func(args []driver.Value) (any, error) {
		stored, _ := args[0].([]byte)
		scale, _ := args[1].(int32)
		if len(stored) > maxWidePrecision {
			return nil, errors.New("the Parquet file is damaged: a decimal is longer than its type allows")
		}
		return spellDecimal(stored, int(scale)), nil
	}}
}

// spellDecimal reads big-endian two's complement.
func spellDecimal(stored []byte, scale int) string {
	unscaled := new(big.Int).SetBytes(stored)
	if len(stored) > 0 && stored[0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(unscaled, unit).FloatString(scale)
}

// copyWithWideAsBytes copies a file that DuckDB has described, and so has a whole footer.
func copyWithWideAsBytes(ctx context.Context, from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	var trailer [8]byte // the footer's length, then the format's mark
	end, err := source.Seek(-int64(len(trailer)), io.SeekEnd)
	if err == nil {
		_, err = source.ReadAt(trailer[:], end)
	}
	if err != nil {
		return err
	}
	start := end - int64(binary.LittleEndian.Uint32(trailer[:]))
	footer, err := io.ReadAll(io.NewSectionReader(source, start, end-start))
	if err != nil {
		return err
	}
	if footer, err = withWideAsBytes(ctx, footer); err != nil {
		return fmt.Errorf("the Parquet file's footer is damaged: %w", err)
	}
	binary.LittleEndian.PutUint32(trailer[:], uint32(len(footer)))
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	rows := io.NewSectionReader(source, 0, start)
	_, err = io.Copy(out, io.MultiReader(rows, bytes.NewReader(footer), bytes.NewReader(trailer[:])))
	return errors.Join(err, out.Close())
}

// These are the ids of fields in parquet.thrift. A schema element's annotations all come after its physical type.
const (
	schemaField     = 2
	firstAnnotation = 6
	precisionField  = 8
)

// footerEditor reads a footer, and keeps all of it but what it is told to cut.
type footerEditor struct {
	*thrift.TCompactProtocol
	footer []byte
	unread *thrift.TMemoryBuffer
	edited []byte
	copied int
}

func (e *footerEditor) at() int { return len(e.footer) - e.unread.Len() }

// withWideAsBytes removes the annotations of wide decimals from a footer.
func withWideAsBytes(ctx context.Context, footer []byte) ([]byte, error) {
	unread := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(footer)}
	e := footerEditor{TCompactProtocol: thrift.NewTCompactProtocolConf(unread, nil), footer: footer, unread: unread}
	err := e.eachField(ctx, func(id int16, kind thrift.TType, _ int) error {
		if id != schemaField {
			return e.Skip(ctx, kind)
		}
		_, elements, err := e.ReadListBegin(ctx)
		for ; err == nil && elements > 0; elements-- {
			err = e.editElement(ctx)
		}
		return err
	})
	return append(e.edited, footer[e.copied:]...), err
}

func (e *footerEditor) editElement(ctx context.Context) error {
	var element leaf
	annotations := 0
	err := e.eachField(ctx, func(id int16, kind thrift.TType, start int) error {
		if id >= firstAnnotation && annotations == 0 {
			annotations = start
		}
		if id != precisionField {
			return e.Skip(ctx, kind)
		}
		precision, err := e.ReadI32(ctx)
		element.precision = int(precision)
		return err
	})
	if err == nil && element.isWide() {
		e.edited = append(e.edited, e.footer[e.copied:annotations]...)
		e.copied = e.at() - 1 // the byte that ends the element stays
	}
	return err
}

// eachField reads a struct. read consumes the value of each field, whose header began at start.
func (e *footerEditor) eachField(ctx context.Context, read func(id int16, kind thrift.TType, start int) error) error {
	_, err := e.ReadStructBegin(ctx)
	for err == nil {
		start := e.at()
		_, kind, id, headerErr := e.ReadFieldBegin(ctx)
		if headerErr != nil || kind == thrift.STOP {
			return errors.Join(headerErr, e.ReadStructEnd(ctx))
		}
		err = read(id, kind, start)
	}
	return err
}
