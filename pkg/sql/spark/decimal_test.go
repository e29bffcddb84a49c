package spark_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/sparktest"
)

// TestDecimalArithmeticIsExact covers the shortcuts that depend on precision, scale and size, against fractions.
// The types of the results are among Spark's recorded answers.
func TestDecimalArithmeticIsExact(t *testing.T) {
	runner := newRunner(t)
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		a := randomDecimalType(random)
		b := randomDecimalType(random)
		rows := make([]string, 24)
		for i := range rows {
			rows[i] = fmt.Sprintf("('%s', '%s')", randomDecimal(random, a), randomDecimal(random, b))
		}
		query := fmt.Sprintf("SELECT a, b, a + b, a - b, a * b, a / b, a %% b, CAST(a AS %s) FROM "+
			"(SELECT CAST(col1 AS %s) a, CAST(col2 AS %[1]s) b FROM VALUES %[3]s)", b, a, strings.Join(rows, ", "))
		answer, err := runner.Answer(t.Context(), sparktest.Question{SQL: query, ANSI: new(false)})
		if err != nil || len(answer.Rows) != len(rows) {
			t.Fatalf("%s and %s: %v %s", a, b, err, answer.Message)
		}
		for _, row := range answer.Rows {
			checkDecimalRow(t, answer.Columns, row)
		}
	}
}

func checkDecimalRow(t *testing.T, columns []sparktest.Column, row json.RawMessage) {
	t.Helper()
	var cells []string // NULL is empty
	must(t, json.Unmarshal(row, &cells))
	a, _ := new(big.Rat).SetString(cells[0])
	b, _ := new(big.Rat).SetString(cells[1])
	exact := []*big.Rat{a, b, new(big.Rat).Add(a, b), new(big.Rat).Sub(a, b), new(big.Rat).Mul(a, b), nil, nil, a}
	if b.Sign() != 0 {
		exact[5] = new(big.Rat).Quo(a, b)
		whole := new(big.Rat).SetInt(new(big.Int).Quo(exact[5].Num(), exact[5].Denom()))
		exact[6] = whole.Sub(a, whole.Mul(whole, b))
	}
	for i, value := range exact {
		result, err := contracts.ParseType(columns[i].Type)
		must(t, err)
		if want := decimalText(value, result); cells[i] != want {
			t.Errorf("%s of %s %s and %s %s: got %q, want %q", columns[i].Name, columns[0].Type, cells[0], columns[1].Type, cells[1], cells[i], want)
		}
	}
}

// decimalText rounds half up, and is empty for nil or a value that does not fit.
func decimalText(value *big.Rat, t contracts.Type) string {
	if value == nil {
		return ""
	}
	text := value.FloatString(t.Scale)
	switch digits := strings.TrimLeft(strings.Replace(text, ".", "", 1), "-0"); {
	case len(digits) > t.Precision:
		return ""
	case digits == "":
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func randomDecimalType(random *rand.Rand) contracts.Type {
	precision := []int{1 + random.IntN(12), 1 + random.IntN(38), 18, 38}[random.IntN(4)]
	return contracts.DecimalOf(precision, random.IntN(1+min(precision, []int{4, 38}[random.IntN(2)])))
}

// randomDecimal favours the digits that make ties and carries.
func randomDecimal(random *rand.Rand, t contracts.Type) string {
	alphabet := []string{"0123456789", "9", "05", "0000012"}[random.IntN(4)]
	digits := []byte(strings.Repeat("0", t.Precision+1))
	for i := 1 + random.IntN(2)*random.IntN(t.Precision); i < len(digits); i++ {
		digits[i] = alphabet[random.IntN(len(alphabet))]
	}
	point := len(digits) - t.Scale
	return []string{"", "-"}[random.IntN(2)] + string(digits[:point]) + "." + string(digits[point:])
}
