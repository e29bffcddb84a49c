package parquet_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// addAny adds a value or NULL, and returns it as DuckDB prints it.
func addAny(t *rapid.T, to *parquet.Column, null string) string {
	n := rapid.IntRange(-1, 3).Draw(t, "value")
	text := strconv.Itoa(n)
	var err error
	kind := to.Type().Kind
	switch {
	case n == 0:
		to.Null()
		return null
	case kind == contracts.Boolean:
		to.Bool(n > 1)
		return fmt.Sprint(n > 1)
	case kind == contracts.Int:
		to.Int(int32(n))
	case kind == contracts.Decimal:
		err = to.Decimal([]byte(text))
	default:
		text += strings.Repeat("é", n*n*9)
		err = to.Bytes([]byte(text))
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func addCell(t *rapid.T, to *parquet.Column, of contracts.Type) string {
	if of.Kind != contracts.Array {
		return addAny(t, to, connectortest.Null)
	}
	length := rapid.IntRange(-1, 9).Draw(t, "length")
	if length < 0 {
		to.Null()
		return connectortest.Null
	}
	to.Array(length)
	elements := make([]string, length)
	for i := range elements {
		elements[i] = addAny(t, to, "NULL")
	}
	return "[" + strings.Join(elements, ", ") + "]"
}

func TestDuckDBReadsWhatWasAdded(t *testing.T) {
	scratch := t.TempDir()
	types := []contracts.Type{contracts.Of(contracts.Boolean), contracts.Of(contracts.Int), contracts.Of(contracts.String), contracts.DecimalOf(30, 0)}
	for _, scalar := range types {
		types = append(types, contracts.ArrayOf(scalar))
	}
	rapid.Check(t, func(t *rapid.T) {
		var manifest contracts.Manifest
		for i, drawn := range rapid.SliceOfN(rapid.SampledFrom(types), 1, 20).Draw(t, "types") {
			manifest.Schema = append(manifest.Schema, contracts.Column{Name: fmt.Sprint("c", i), Type: drawn})
		}
		request := connectortest.NewRequest(contracts.Read{}, scratch)
		writer := parquet.NewWriter(parquet.Config{
			Schema: manifest.Schema, Scratch: scratch, Written: func(int64) {},
			GroupBytes: 1 << rapid.IntRange(0, 16).Draw(t, "group"), ChunkBytes: 1 << rapid.IntRange(10, 20).Draw(t, "chunk"),
			Keep: func(path string, rows int64) error {
				object, err := request.Keep(t.Context(), path)
				manifest.Chunks = append(manifest.Chunks, contracts.Chunk{Object: object, Rows: rows})
				return err
			},
		})
		want := make([][]string, rapid.IntRange(0, 80).Draw(t, "rows"))
		for i := range want {
			for at, column := range writer.Columns {
				want[i] = append(want[i], addCell(t, column, manifest.Schema[at].Type))
			}
			if err := writer.EndRow(); err != nil {
				t.Fatal(err)
			}
		}
		if err := writer.Cut(); err != nil {
			t.Fatal(err)
		}
		if got, err := connectortest.Rows(t.Context(), request, manifest, manifest.Schema); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, %v\nwant %q", got, err, want)
		}
	})
}

func TestTextOutgrowsItsDictionary(t *testing.T) {
	scratch := t.TempDir()
	manifest := contracts.Manifest{Schema: contracts.Schema{{Name: "text", Type: contracts.Of(contracts.String)}}}
	request := connectortest.NewRequest(contracts.Read{}, scratch)
	writer := parquet.NewWriter(parquet.Config{
		Schema: manifest.Schema, Scratch: scratch, GroupBytes: 100_000,
		Keep: func(path string, rows int64) error {
			object, err := request.Keep(t.Context(), path)
			manifest.Chunks = append(manifest.Chunks, contracts.Chunk{Object: object, Rows: rows})
			return err
		},
	})
	want := make([][]string, 90_000)
	var buffer []byte // One is used again, as a driver's is.
	for i := range want {
		want[i] = []string{strings.Repeat("x", i/2%27) + strconv.Itoa(i/2)}
		buffer = append(buffer[:0], want[i][0]...)
		if err := errors.Join(writer.Columns[0].Bytes(buffer), writer.EndRow()); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Cut(); err != nil {
		t.Fatal(err)
	}
	if got, err := connectortest.Rows(t.Context(), request, manifest, manifest.Schema); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
		t.Fatalf("the %d rows that were read differ from those added: %v", len(got), err)
	}
}
