package sparktest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"

	"slices"
	"strings"
)

// tolerance is the relative error allowed in a floating-point number.
const tolerance = 1e-12

// Verdict is how our answer compares with Spark's.
type Verdict string

const (
	// Right is Spark's answer, or a failure with Spark's error class.
	Right Verdict = "right"
	// Refused is a failure where Spark answers, or a refusal that names no error class where Spark fails.
	Refused Verdict = "refused"
	// OtherError is a failure where Spark fails too, but with another error class.
	OtherError Verdict = "other-error"
	// Wrong is another answer than Spark's, or an answer where Spark fails.
	Wrong Verdict = "wrong"
)

// Unsupported stands in Answer.Error for a refusal of ours, which has no Spark error class.
const Unsupported = "unsupported"

// Compare judges the names, types and values of an answer, or its error class, and says how they differ from Spark's.
func Compare(want Case, got Answer) (Verdict, string) {
	switch {
	case got.Error != "" && want.Error != "":
		return compareErrors(want.Error, got)
	case got.Error != "":
		return Refused, got.Message
	case want.Error != "":
		return Wrong, fmt.Sprintf("Spark fails with %s, and we answer %.120s", want.Error, fmt.Sprintf("%s", got.Rows))
	case !slices.Equal(want.Columns, got.Columns):
		return Wrong, fmt.Sprintf("columns %v, Spark has %v", without(got.Columns, want.Columns),
			without(want.Columns, got.Columns))
	case want.Opaque:
		return Right, ""
	case len(want.Rows) != len(got.Rows):
		return Wrong, fmt.Sprintf("%d rows, Spark has %d", len(got.Rows), len(want.Rows))
	}
	if difference := rowDifference(want, got); difference != "" {
		return Wrong, difference
	}
	return Right, ""
}

func compareErrors(class string, got Answer) (Verdict, string) {
	if got.Error == class {
		return Right, ""
	}
	detail := fmt.Sprintf("Spark fails with %s, and we with %s", class, got.Message)
	if got.Error == Unsupported {
		return Refused, detail
	}
	return OtherError, detail
}

// without drops the columns that the other answer has in the same place.
func without(columns, other []Column) []Column {
	var rest []Column
	for i, column := range columns {
		if i >= len(other) || column != other[i] {
			rest = append(rest, column)
		}
	}
	return rest
}

func rowDifference(want Case, got Answer) string {
	left := decodeRows(got.Rows)
	var missing [][]any
	for _, row := range decodeRows(want.Rows) {
		from := 0
		to := len(left)
		if want.Ordered {
			from = len(missing)
			to = len(missing) + 1
		}
		at := slices.IndexFunc(left[from:to], func(other []any) bool { return same(row, other) })
		if at < 0 {
			missing = append(missing, row)
			continue
		}
		left = slices.Delete(left, from+at, from+at+1)
	}
	if len(missing) == 0 {
		return ""
	}
	var report strings.Builder
	for i, row := range missing[:min(len(missing), 3)] {
		for j, value := range row {
			if !same(value, left[i][j]) {
				fmt.Fprintf(&report, "\n  row %s, column %d %.40s: got %s, Spark has %s",
					show(row[0]), j+1, want.Columns[j].Name, show(left[i][j]), show(value))
			}
		}
	}
	return fmt.Sprintf("%d rows differ:%s", len(missing), report.String())
}

func show(value any) string {
	text, _ := json.Marshal(value) // it came from JSON
	return fmt.Sprintf("%.200s", text)
}

func decodeRows(rows []json.RawMessage) [][]any {
	decoded := make([][]any, len(rows))
	for i, row := range rows {
		decoder := json.NewDecoder(bytes.NewReader(row))
		decoder.UseNumber()
		_ = decoder.Decode(&decoded[i]) // a RawMessage was checked when it was read
	}
	return decoded
}

// same compares two decoded JSON values. Text and whole numbers must be equal, and other numbers within tolerance.
func same(want, got any) bool {
	switch want := want.(type) {
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(want, items, same)
	case map[string]any:
		entries, ok := got.(map[string]any)
		return ok && maps.EqualFunc(want, entries, same)
	case json.Number:
		number, ok := got.(json.Number)
		return ok && sameNumber(want, number)
	default:
		return want == got
	}
}

func sameNumber(want, got json.Number) bool {
	if strings.ContainsAny(want.String(), ".eE") {
		a, _ := want.Float64()
		b, _ := got.Float64()
		return math.Abs(a-b) <= tolerance*max(math.Abs(a), math.Abs(b))
	}
	a, _ := new(big.Rat).SetString(want.String())
	b, ok := new(big.Rat).SetString(got.String())
	return ok && a.Cmp(b) == 0
}
