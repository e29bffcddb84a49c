package fit_test

import (
	"flag"
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

func TestRangesAndScales(t *testing.T) {
	unsigned, money := target(fit.Integer(64, false)), target(fit.Decimal(5, 2))
	newChecker(t, fit.Options{}).expect(t, []edge{
		{from: "bigint", literal: "127", to: int8Type, becomes: "127"},
		{from: "bigint", literal: "-128", to: int8Type, becomes: "-128"},
		{from: "bigint", literal: "128", to: int8Type, refused: `the value "128" does not fit Target, which holds -128 to 127`},
		{from: "bigint", literal: "-129", to: int8Type, refused: "holds -128 to 127"},
		{from: "tinyint", literal: "-1", to: unsigned, refused: "holds 0 to 18446744073709551615"},
		{from: "decimal(38,0)", literal: "'18446744073709551615'", to: unsigned, becomes: "18446744073709551615"},
		{from: "decimal(38,0)", literal: "'18446744073709551616'", to: unsigned, refused: "holds 0 to"},
		{from: "decimal(9,3)", literal: "'-999.990'", to: money, becomes: "-999.990"},
		{from: "decimal(9,3)", literal: "'0.001'", to: money, refused: "keeps 2 decimals"},
		{from: "decimal(9,3)", literal: "'1000'", to: money, refused: "holds -999.99 to 999.99"},
		{from: "int", literal: "999", to: money, becomes: "999"},
		{from: "int", literal: "-1000", to: money, refused: "holds -999.99 to 999.99"},
		{from: "boolean", literal: "true", to: int8Type, becomes: "1"},
	})
}

func TestFloatingPoint(t *testing.T) {
	float, double := target(fit.Type{Class: fit.Float}), target(fit.Type{Class: fit.Double})
	money, bigint := target(fit.Decimal(5, 2)), target(fit.Integer(64, true))
	newChecker(t, fit.Options{}).expect(t, []edge{
		{from: "double", literal: "'0.1'", to: money, becomes: "0.10"},
		{from: "double", literal: "'0.30000000000000004'", to: money, refused: "with 2 decimals"},
		{from: "double", literal: "'nan'", to: bigint, refused: `"nan"`},
		{from: "double", literal: "'-inf'", to: money, refused: `"-inf"`},
		{from: "double", literal: "'4611686018427387904'", to: bigint, becomes: "4611686018427387904"},
		{from: "double", literal: "'9223372036854775808'", to: bigint, refused: "to 9223372036854775807"},
		{from: "bigint", literal: "16777216", to: float, becomes: "16777216.0"},
		{from: "bigint", literal: "16777217", to: float, refused: "keeps about 7 digits"},
		{from: "bigint", literal: "9007199254740992", to: double, becomes: "9007199254740992.0"},
		{from: "bigint", literal: "9007199254740993", to: double, refused: "keeps about 16 digits"},
		{from: "double", literal: "'0.1'", to: float, becomes: "0.1"},
		{from: "double", literal: "'nan'", to: float, becomes: "nan"},
		{from: "double", literal: "'0.123456789'", to: float, refused: "keeps about 7 digits"},
		{from: "double", literal: "'1e300'", to: float, refused: "keeps about 7 digits"},
		{from: "double", literal: "'1e-300'", to: float, refused: "keeps about 7 digits"},
	})
}

func TestLimitsAndJSON(t *testing.T) {
	finite := target(fit.Type{Class: fit.Double, Limits: []fit.Limit{{Breaks: "NOT isfinite(%[1]s)", Reason: "is finite"}}})
	document := target(fit.Type{Class: fit.Text, JSON: true})
	newChecker(t, fit.Options{}).expect(t, []edge{
		{from: "string", literal: "'1.5'", to: finite, becomes: "1.5"},
		{from: "double", literal: "'NaN'", to: finite, refused: "which is finite"},
		{from: "array<int>", literal: "NULL", to: document, becomes: "NULL"},
		{from: "array<decimal(38,2)>", literal: "['123456789012345678901234567890.12', NULL]", to: document, becomes: "[123456789012345678901234567890.12,null]"},
		{from: "map<int,struct<a:date>>", literal: "MAP {1: {a: '2024-01-31'}}", to: document, becomes: `{"1":{"a":"2024-01-31"}}`},
	})
}

func TestText(t *testing.T) {
	boolean, twoBytes := target(fit.Type{Class: fit.Boolean}), target(fit.Type{Class: fit.Bytes, Length: 2})
	labels, uuid := target(fit.Type{Class: fit.Text, Labels: []string{"it's"}}), target(fit.Type{Class: fit.Text, Pattern: fit.UUIDPattern})
	timeOfDay := target(fit.Type{Class: fit.Text, Parsed: "TIME"})
	newChecker(t, fit.Options{}).expect(t, []edge{
		{from: "string", literal: "'-7.00'", to: int8Type, becomes: "-7"},
		{from: "string", literal: "'007'", to: int8Type, refused: "no leading zero"},
		{from: "string", literal: "' 7'", to: int8Type, refused: "plain number"},
		{from: "string", literal: "'7.5'", to: int8Type, refused: "at most 0 decimals"},
		{from: "string", literal: "''", to: int8Type, refused: "plain number"},
		{from: "string", literal: "'128'", to: int8Type, refused: "holds -128 to 127"},
		{from: "string", literal: "'TRUE'", to: boolean, becomes: "true"},
		{from: "string", literal: "'yes'", to: boolean, refused: "as true or false"},
		{from: "int", literal: "0", to: boolean, becomes: "false"},
		{from: "int", literal: "2", to: boolean, refused: "only the numbers 0 and 1"},
		{from: "bigint", literal: "-7", to: text, becomes: "-7"},
		{from: "string", literal: "'é'", to: twoBytes, becomes: "é"},
		{from: "string", literal: "'éa'", to: twoBytes, refused: "exactly 2 bytes"},
		{from: "string", literal: `'\x41'`, to: target(fit.Type{Class: fit.Bytes, Raw: true}), becomes: `\x5Cx41`},
		{from: "string", literal: "'it''s'", to: labels, becomes: "it's"},
		{from: "string", literal: "'IT''S'", to: labels, refused: "no such label"},
		{from: "string", literal: "repeat('0', 32)", to: uuid, refused: "standard spelling"},
		{from: "string", literal: "'10:00:00'", to: timeOfDay, becomes: "10:00:00"},
		{from: "string", literal: "'10:00'", to: timeOfDay, refused: "give it back unchanged"},
	})
}

func TestDatesAndTimes(t *testing.T) {
	millis := target(fit.Type{Class: fit.WallTime, Scale: 3})
	bounded := target(fit.Type{Class: fit.Date, First: time.Unix(0, 0).UTC(), Last: time.Date(2149, 6, 6, 0, 0, 0, 0, time.UTC)})
	newChecker(t, fit.Options{}).expect(t, []edge{
		{from: "date", literal: "'1970-01-01'", to: bounded, becomes: "1970-01-01"},
		{from: "date", literal: "'2149-06-06'", to: bounded, becomes: "2149-06-06"},
		{from: "date", literal: "'1969-12-31'", to: bounded, refused: "holds 1970-01-01 to 2149-06-06"},
		{from: "date", literal: "'2149-06-07'", to: bounded, refused: "holds 1970-01-01 to 2149-06-06"},
		{from: "date", literal: "'300000-01-01'", to: millis, refused: "does not reach that year"},
		{from: "timestamp_ntz", literal: "'1969-12-31 23:59:59.999'", to: millis, becomes: "1969-12-31 23:59:59.999"},
		{from: "timestamp_ntz", literal: "'1969-12-31 23:59:59.9999'", to: millis, refused: "keeps 3 decimals of a second"},
		{from: "timestamp_ntz", literal: "'2024-01-01 00:00:00.000001'", to: date, refused: "keeps no time of day"},
		{from: "string", literal: "'2024-02-29'", to: date, becomes: "2024-02-29"},
		{from: "string", literal: "'2023-02-29'", to: date, refused: "takes text only as 2024-01-31"},
		{from: "string", literal: "'2024-01-01 24:00:00'", to: millis, refused: "takes text only"},
		{from: "string", literal: "'2024-01-01 10:00:00+02'", to: millis, refused: "takes text only"},
	})
}

func TestTimeZones(t *testing.T) {
	instant, wall := target(fit.Type{Class: fit.Instant, Scale: 6}), target(fit.Type{Class: fit.WallTime, Scale: 6})
	inNewYork := target(fit.Type{Class: fit.Instant, Scale: 6, Zone: "America/New_York"})
	until2024 := target(fit.Type{Class: fit.Instant, Scale: 6, Last: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)})
	newChecker(t, fit.Options{Timezone: "Europe/Berlin"}).expect(t, []edge{
		{from: "timestamp", literal: "'2024-07-01 10:00:00+00'", to: wall, becomes: "2024-07-01 12:00:00"},
		{from: "timestamp", literal: "'2023-12-31 23:00:00+00'", to: date, becomes: "2024-01-01"},
		{from: "timestamp", literal: "'2024-01-01 00:00:00+00'", to: date, refused: "keeps no time of day"},
		{from: "date", literal: "'2024-01-01'", to: instant, becomes: "2024-01-01 00:00:00+01"},
		{from: "timestamp_ntz", literal: "'2024-03-31 03:00:00'", to: instant, becomes: "2024-03-31 03:00:00+02"},
		{from: "timestamp_ntz", literal: "'2024-03-31 02:30:00'", to: instant, refused: "Europe/Berlin, where the clocks skip"},
		// A column with a zone of its own gets the wall time as text, and is checked in that zone.
		{from: "timestamp_ntz", literal: "'2024-03-31 02:30:00'", to: inNewYork, becomes: "2024-03-31 02:30:00"},
		{from: "timestamp_ntz", literal: "'2024-03-10 02:30:00'", to: inNewYork, refused: "America/New_York, where the clocks skip"},
		// The bounds of an instant are in UTC, whatever the job's zone.
		{from: "timestamp_ntz", literal: "'2024-01-01 01:00:00'", to: until2024, becomes: "2024-01-01 01:00:00+01"},
		{from: "timestamp_ntz", literal: "'2024-01-01 01:00:00.000001'", to: until2024, refused: "to 2024-01-01 00:00:00"},
	})
}

func powerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func drawDecimalType(t *rapid.T) fit.Type {
	precision := rapid.IntRange(1, contracts.MaxPrecision).Draw(t, "precision")
	return fit.Decimal(precision, rapid.IntRange(0, precision).Draw(t, "scale"))
}

// drawUnits picks a value of the source type, in units of its last digit. Most lie at or beside an edge of the target.
func drawUnits(t *rapid.T, from, to fit.Type) *big.Int {
	near := rapid.SampledFrom([]*big.Int{to.Min, to.Max, big.NewInt(1), big.NewInt(rapid.Int64().Draw(t, "any"))}).Draw(t, "near")
	units := new(big.Int).Mul(near, powerOfTen(from.Scale))
	units.Quo(units, powerOfTen(to.Scale))
	units.Add(units, big.NewInt(rapid.Int64Range(-1, 1).Draw(t, "offset")))
	if units.Cmp(from.Min) < 0 {
		return from.Min
	}
	if units.Cmp(from.Max) > 0 {
		return from.Max
	}
	return units
}

// The model is arithmetic on fractions, which shares nothing with the SQL under test.
func TestADecimalIsRefusedExactlyWhenItDoesNotFit(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "1"))
	}
	c := newChecker(t, fit.Options{})
	rapid.Check(t, func(t *rapid.T) {
		from, to := drawDecimalType(t), drawDecimalType(t)
		if rapid.Bool().Draw(t, "into an integer") {
			to = fit.Integer(rapid.SampledFrom([]uint{8, 32, 64, 128, 256}).Draw(t, "bits"), rapid.Bool().Draw(t, "signed"))
		}
		value := new(big.Rat).SetFrac(drawUnits(t, from, to), powerOfTen(from.Scale))
		inTarget := new(big.Rat).Mul(value, new(big.Rat).SetInt(powerOfTen(to.Scale)))
		fits := inTarget.IsInt() && inTarget.Num().Cmp(to.Min) >= 0 && inTarget.Num().Cmp(to.Max) <= 0

		ddl, digits := contracts.DecimalOf(len(from.Max.String()), from.Scale).String(), value.FloatString(from.Scale)
		findings, converted := c.check(t, ddl, "'"+digits+"'", target(to))
		if (findings.Err() == nil) != fits {
			t.Fatalf("the %s %s: got %v, but fits = %t", ddl, digits, findings.Err(), fits)
		}
		if got, valid := new(big.Rat).SetString(converted); fits && (!valid || got.Cmp(value) != 0) {
			t.Fatalf("the %s %s became %s", ddl, digits, converted)
		}
	})
}
