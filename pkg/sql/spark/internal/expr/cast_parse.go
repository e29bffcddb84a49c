package expr

import (
	"database/sql/driver"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatime"
)

// Each cast from text reads the usual form in SQL, and leaves rarer forms to a slower path.
const (
	blanks       = `[\x00-\x20\x7f]*`
	usualInteger = `-?[0-9]+`
	usualDecimal = `-?[0-9]{1,38}(\.[0-9]{1,38})?`
	usualDate    = `[0-9]{4}-[0-9]{2}-[0-9]{2}`
	unzoned      = blanks + `[+-]?[0-9]{4,}(-[0-9]*){0,2}([ T][0-9:.]*)?` + blanks
	usualClock   = `([ T]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]{1,6})?)?`
)

func (c *Call) fromText(e Expr, to Type) Expr {
	if to.Kind == contracts.Binary {
		return c.Exact(to, "encode($1)", e)
	}
	if e.Literal != nil && IsDatetime(to) {
		if constant, valid := c.TimeLiteral(c.SpecialTime(e.Literal.Text, to), to); valid {
			return constant
		}
	}
	if e.Literal != nil && IsIntegral(to) {
		if n, err := strconv.ParseInt(e.Literal.Text, 10, Bits(to)); err == nil {
			return Constant(to, strconv.FormatInt(n, 10))
		}
	}
	if to.Kind == contracts.Decimal {
		return c.textToDecimal(e, to)
	}
	return c.orFail(e, "CAST_INVALID_INPUT", "'%s' is not a valid %t", func(text Expr) Expr {
		switch {
		case to.Kind == contracts.Boolean:
			return c.Exact(to, "CASE WHEN $1 IN ('true', 't', 'yes', 'y', '1') THEN true "+
				"WHEN $1 IN ('false', 'f', 'no', 'n', '0') THEN false END",
				c.Exact(String, "lower(regexp_extract($1, $2, 1))", text,
					StringOf(`^`+blanks+`([0-9A-Za-z]+)`+blanks+`$`)))
		case IsIntegral(to):
			return c.fastOrSlow(text, usualInteger, c.duckTryCast(to, "$1", text), c.paddedInteger(text, to))
		case IsFloating(to):
			rare := c.SQL(to, "$1", c.GoInfallible(textFloat, text, BoolOf(to.Kind == contracts.Float)))
			return c.fastOrSlow(text, usualDecimal, c.duckTryCast(to, "$1", text), rare)

		}
		return c.textToTime(text, to)
	})
}

// textToDecimal fails with one error class for a number that does not fit, and with another for malformed text.
func (c *Call) textToDecimal(e Expr, to Type) Expr {
	return c.Let(e, func(text Expr) Expr {
		value := c.fastOrSlow(text, usualDecimal, c.duckTryCast(to, "$1", text), c.roundedText(text, to))
		if !c.Raises() {
			return value
		}
		message := "'%s' is not a valid " + to.String() + "; use try_cast for NULL instead"
		const template = "coalesce($1, CASE WHEN regexp_full_match($2, $3) THEN $4 WHEN $2 IS NOT NULL THEN $5 END)"
		return c.Exact(to, template, value, text, StringOf(blanks+`[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`+blanks),
			c.Raise(to, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", message, text),
			c.Raise(to, "CAST_INVALID_INPUT", message, text))
	})
}

// fastOrSlow takes the fast value for text that matches the pattern of the usual form, and the slow one for other text.
func (c *Call) fastOrSlow(text Expr, pattern string, usual, rare Expr) Expr {
	return c.Exact(usual.Type, "CASE WHEN regexp_full_match($1, $2) THEN $3 WHEN $1 <> '' THEN $4 END",
		text, StringOf(pattern), usual, rare)
}

// paddedInteger allows a plus sign and blanks and, without ANSI mode, a fraction that it drops.
func (c *Call) paddedInteger(text Expr, to Type) Expr {
	pattern := `([+-]?)([0-9]+)`
	if !c.Checked() {
		pattern = `([+-]?)(?:([0-9]+)(?:\.[0-9]*)?|\.[0-9]*)`
	}
	return c.duckTryCast(to, `CASE WHEN regexp_matches($1, $2) THEN regexp_replace($1, $2, '\10\2') END`,
		text, StringOf(`^`+blanks+pattern+blanks+`$`))
}

func (c *Call) textToTime(text Expr, to Type) Expr {
	count := c.GoInfallible(textTime, text, StringOf(string(to.Kind)), StringOf(c.Timezone))
	usual := c.duckTryCast(TimestampNTZ, "$1", text)
	switch to.Kind {
	case contracts.Date:
		rare := c.Exact(to, "DATE '1970-01-01' + CAST($1 AS INTEGER)", count)
		return c.fastOrSlow(text, usualDate+usualClock, c.duckTryCast(to, "$1", text), rare)
	case contracts.Timestamp:
		// Go places only text that names a zone, so that one zone database governs the job's own.
		zoned := c.Exact(to,
			"CASE WHEN regexp_full_match($1, $2) THEN TRY_CAST($1 AS TIMESTAMPTZ) ELSE make_timestamptz($3) END",
			text, StringOf(usualDate+strings.TrimSuffix(usualClock, "?")+`(Z|[+-](0[0-9]|1[0-5]):[0-5][0-9])`), count)
		return c.Exact(to, "CASE WHEN regexp_full_match($1, $2) THEN $3 WHEN $1 <> '' THEN $4 END",
			text, StringOf(unzoned), c.ToInstant(c.textToTime(text, TimestampNTZ)), zoned)
	}
	return c.fastOrSlow(text, usualDate+usualClock, usual, c.Exact(to, "make_timestamp($1)", count))
}

// TimeLiteral is the date or timestamp that text casts to, if it does.
func (c *Call) TimeLiteral(text string, t Type) (Expr, bool) {
	count, valid := readTime(text, t.Kind, c.Zone())
	if valid && t.Kind == contracts.Timestamp && unzonedText.MatchString(text) {
		local, _ := c.TimeLiteral(text, TimestampNTZ)
		instant := c.ToInstant(local)
		instant.Foldable = true
		return instant, true
	}
	template := map[contracts.Kind]string{
		contracts.Date: "DATE '1970-01-01' + CAST($1 AS INTEGER)", contracts.Timestamp: "make_timestamptz($1)",
		contracts.TimestampNTZ: "make_timestamp($1)",
	}
	return c.Exact(t, template[t.Kind], BigIntOf(count)), valid
}

var unzonedText = regexp.MustCompile(`^` + unzoned + `$`)

var javaFloat = regexp.MustCompile(`^([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|` +
	`0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+))[dDfF]?$`)

// javaTrim is String.trim.
func javaTrim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

var textFloat = Define(GoFunction{
	Name: "spark_text_float", Params: []Type{String, Boolean}, Returns: Double,
	Run: func(args []driver.Value) (any, error) {
		text := javaTrim(args[0].(string))
		bits := 64
		if args[1].(bool) {
			bits = 32
		}
		switch lower := strings.ToLower(text); {
		case lower == "nan" || text == "+NaN" || text == "-NaN":
			return math.NaN(), nil
		case lower == "inf" || lower == "+inf" || lower == "infinity" || lower == "+infinity":
			return math.Inf(1), nil
		case lower == "-inf" || lower == "-infinity":
			return math.Inf(-1), nil
		}
		match := javaFloat.FindStringSubmatch(text)
		if match == nil {
			return nil, nil
		}
		value, _ := strconv.ParseFloat(match[1], bits) // out of range is an infinity, as in Java
		return value, nil
	},
})

var textTime = Define(GoFunction{
	Name: "spark_text_time", Params: []Type{String, String, String}, Returns: BigInt,
	Run: func(args []driver.Value) (any, error) {
		zone, err := javatime.ParseZone(args[2].(string))
		if count, valid := readTime(args[0].(string), contracts.Kind(args[1].(string)), zone); valid {
			return count, err
		}
		return nil, err
	},
})
