package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

// Copy sends the binary format where it can, which costs the server the least. Types such as inet and interval have no
// binary form that we could make from their text, so a chunk with one of those, or with an array, goes as CSV.
func (w *writer) Copy(ctx context.Context, table string, plan *fit.Plan, file, scratch string) (int64, error) {
	into := "COPY " + table + " (" + list(plan.Targets()) + ") FROM STDIN "
	var copied int64
	if !slices.ContainsFunc(plan.Columns, needsText) {
		var whole bool
		var err error
		if copied, whole, err = w.copyBinary(ctx, into, plan, file, scratch); err != nil || whole {
			return copied, err
		}
	}
	rest, err := w.copyText(ctx, into, plan, file, scratch, copied)
	return copied + rest, err
}

// needsText is also true of a float or a text for a numeric without declared digits, since no decimal may hold it.
func needsText(m fit.Mapping) bool {
	return wireOf(m.Into) == asText || m.Into.Unsized && !asNumeric.takes(m.Type)
}

// copyBinary stops at a row group that is too large for it, and reports whether it has sent all.
func (w *writer) copyBinary(
	ctx context.Context, into string, plan *fit.Plan, path, scratch string,
) (copied int64, whole bool, err error) {
	if plan.Where != "" || slices.ContainsFunc(plan.Columns, func(m fit.Mapping) bool { return !goesAsItIs(m) }) {
		converted := filepath.Join(scratch, "converted.parquet")
		defer os.Remove(converted)
		if plan, err = convert(ctx, plan, path, converted); err != nil {
			return 0, false, err
		}
		path = converted
	}
	chunk, err := openChunk(plan, path)
	if errors.Is(err, parquet.ErrUnreadable) {
		return 0, false, nil
	}
	if err != nil {
		return 0, false, err
	}
	defer chunk.close()
	rows := &binaryRows{chunk: chunk}
	framed := io.MultiReader(strings.NewReader(binaryHeader), rows, strings.NewReader(binaryTrailer))
	copied, err = w.copyFrom(ctx, into+"(FORMAT binary)", framed)
	return copied, !rows.stoppedEarly, err
}

func (w *writer) copyFrom(ctx context.Context, statement string, rows io.Reader) (int64, error) {
	done, err := w.conn.CopyFrom(ctx, stall.Reader(ctx, rows), statement)
	return done.RowsAffected(), w.explain(ctx, err)
}

// convert has DuckDB save the plan's rows in types that go as they are. It returns the plan for that file.
func convert(ctx context.Context, plan *fit.Plan, from, to string) (*fit.Plan, error) {
	casting := *plan
	casting.Columns = slices.Clone(plan.Columns)
	converted := &fit.Plan{}
	for i, m := range plan.Columns {
		if m.Type.Kind == contracts.Void || !wireOf(m.Into).takes(m.Type) {
			m.Type = m.Into.Holder()
		}
		casting.Columns[i].SQL = "CAST(" + m.SQL + " AS " + duck.TypeName(m.Type) + ")"
		casting.Columns[i].Target = fmt.Sprint("c", i)
		converted.Columns = append(converted.Columns, fit.Mapping{Source: fmt.Sprint("c", i), Type: m.Type, Into: m.Into})
	}
	return converted, inDuckDB(ctx, plan.Timezone, duck.CopyToChunk(casting.Select(from), to, duck.Uncompressed))
}

func inDuckDB(ctx context.Context, timezone, statement string) error {
	session, err := fit.Open(ctx, timezone)
	if err != nil {
		return err
	}
	defer session.Close()
	if _, err := session.ExecContext(ctx, statement); err != nil {
		return fmt.Errorf("convert a chunk to the table's types: %w", err)
	}
	return nil
}

// copyText sends the plan's rows after the first so many.
func (w *writer) copyText(
	ctx context.Context, into string, plan *fit.Plan, chunk, scratch string, skipped int64,
) (int64, error) {
	texts := make([]string, len(plan.Columns))
	for i, m := range plan.Columns {
		texts[i] = textOf(m.SQL, m.Type, m.Into)
	}
	path := filepath.Join(scratch, "converted.csv")
	defer os.Remove(path)
	statement := fmt.Sprintf("COPY (SELECT %s FROM %s OFFSET %d) TO %s (FORMAT csv, HEADER false, FORCE_QUOTE *)",
		strings.Join(texts, ", "), plan.From(chunk), skipped, duck.Literal(path))
	if err := inDuckDB(ctx, plan.Timezone, statement); err != nil {
		return 0, err
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return w.copyFrom(ctx, into+"(FORMAT csv)", file)
}

// textOf is the DuckDB expression for the text from which the server reads a value exactly.
func textOf(value string, from contracts.Type, into fit.Type) string {
	switch {
	case into.Class == fit.Array:
		const array = `CASE WHEN %[1]s IS NOT NULL THEN concat('{', array_to_string(list_transform(%[1]s, ` +
			`lambda _millrace_item: coalesce('"' || replace(replace(%[2]s, '\', '\\'), '"', '\"') || '"', 'NULL')), ','), ` +
			`'}') END`
		return fmt.Sprintf(array, value, textOf("_millrace_item", *from.Elem, *into.Elem))
	case into.Class == fit.Bytes:
		return `'\x' || hex(` + value + ")"
	case into.Class == fit.Instant: // A value without a zone gets this far only if the job's is UTC.
		return "CAST(make_timestamp(epoch_us(" + value + ")) AS VARCHAR) || '+00'"
	case into.Class == fit.Double:
		value = "CAST(" + value + " AS DOUBLE)"
	case into.Class == fit.Exact && !into.IsDecimal:
		value = "CAST(" + value + " AS BIGINT)"
	case trimsZeros(from, into):
		return "regexp_replace(CAST(" + value + ` AS VARCHAR), '(\d)\.0+$|(\.\d+?)0+$', '\1\2')`
	}
	return "CAST(" + value + " AS VARCHAR)"
}

// trimsZeros reports whether a value's last zeros are dropped. A numeric without declared digits would keep them, and a
// read of such a column has added them to fill a decimal of the greatest precision.
func trimsZeros(from contracts.Type, into fit.Type) bool {
	return into.Unsized && from.Precision == contracts.MaxPrecision && from.Scale > 0
}
