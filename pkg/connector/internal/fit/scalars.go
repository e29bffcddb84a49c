package fit

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

const (
	widenRemedy   = "give the column a wider type, or filter or cap the value in the query"
	roundRemedy   = "round it in the query, or give the column a type with more digits"
	correctRemedy = "correct or CAST the value in the query, or change the column's type"
	microseconds  = 6
)

// toScalar converts the value, and reports whether the two types allow that. So does each function that it calls.
func (c *conversion) toScalar() bool {
	switch c.to.Class {
	case Boolean:
		return c.toBoolean()
	case Exact:
		return c.toExact()
	case Float:
		return c.toFloating(contracts.Float, 6)
	case Double:
		return c.toFloating(contracts.Double, 15)
	case Text, Bytes:
		return c.toText()
	case Date, Instant, WallTime:
		return c.toTime()
	default:
		return false
	}
}

func tryCast(sql string, t contracts.Type) string {
	return "TRY_CAST(" + sql + " AS " + duck.TypeName(t) + ")"
}

// viaText casts by the shortest digits that name a number, which is how a person reads it.
func viaText(sql string, t contracts.Type) string { return tryCast("CAST("+sql+" AS VARCHAR)", t) }

func mismatches(sql, pattern string) string {
	return "NOT regexp_full_match(" + sql + ", " + duck.Literal(pattern) + ")"
}

// parse reads text as t. The pattern admits only spellings that lose nothing, as "007" would.
func (c *conversion) parse(t contracts.Type, pattern, example string) {
	parsed := tryCast(c.sql, t)
	c.refuse(mismatches(c.sql, pattern)+" OR "+parsed+" IS NULL", "takes text only "+example, correctRemedy)
	c.become(t, parsed)
}

func (c *conversion) parseNumber(scale int) {
	pattern := fmt.Sprintf(`-?(0|[1-9][0-9]*)(\.[0-9]{0,%d}0*)?`, scale)
	example := fmt.Sprintf("as a plain number with no leading zero and at most %d decimals", scale)
	c.parse(contracts.DecimalOf(contracts.MaxPrecision, scale), pattern, example)
}

func (c *conversion) toBoolean() bool {
	boolean := contracts.Of(contracts.Boolean)
	if _, exact := exactRange(c.from); exact {
		c.refuse(c.sql+" NOT IN (0, 1)", "takes only the numbers 0 and 1", "write a comparison in the query")
		c.become(boolean, "("+c.sql+" = 1)")
	} else if c.from.Kind == contracts.String {
		c.parse(boolean, `(?i)true|false|0|1`, "as true or false")
	}
	return c.from.Kind == contracts.Boolean
}

func (c *conversion) toExact() bool {
	if c.to.Unsized && c.from.Kind != contracts.Boolean {
		_, exact := exactRange(c.from)
		return exact || c.toUnsized()
	}
	scale := min(c.to.Scale, contracts.MaxPrecision)
	lowest, highest := digits(c.to.Min, c.to.Scale), digits(c.to.Max, c.to.Scale)
	switch c.from.Kind {
	case contracts.Boolean:
		c.become(contracts.Of(contracts.TinyInt), "CAST("+c.sql+" AS TINYINT)")
	case contracts.String:
		c.parseNumber(scale)
	case contracts.Float, contracts.Double:
		decimal := contracts.DecimalOf(contracts.MaxPrecision, scale)
		converted := viaText(c.sql, decimal)
		if scale == 0 { // a large whole number has more digits than its shortest text shows
			converted = tryCast("TRY_CAST("+c.sql+" AS HUGEINT)", decimal)
		}
		c.refuse(viaText(converted, c.from)+" IS DISTINCT FROM "+c.sql,
			fmt.Sprintf("holds %s to %s with %d decimals", lowest, highest, scale), roundRemedy)
		c.become(decimal, converted)
	}
	source, exact := exactRange(c.from)
	if !exact {
		return false
	}
	if source.Scale > c.to.Scale {
		rounds := fmt.Sprintf("%[1]s <> trunc(%[1]s, %[2]d)", c.sql, c.to.Scale)
		c.refuse(rounds, fmt.Sprintf("keeps %d decimals", c.to.Scale), roundRemedy)
	}
	// The bounds are compared in the source's own type, where nothing rounds or overflows.
	var outside []string
	beyond := func(operator string, bound *big.Int) {
		literal := "CAST('" + digits(bound, source.Scale) + "' AS " + duck.TypeName(c.from) + ")"
		outside = append(outside, c.sql+operator+literal)
	}
	if bound := rescale(c.to.Min, c.to.Scale, source.Scale); bound.Cmp(source.Min) > 0 {
		beyond(" < ", bound)
	}
	if bound := rescale(c.to.Max, c.to.Scale, source.Scale); bound.Cmp(source.Max) < 0 {
		beyond(" > ", bound)
	}
	if len(outside) > 0 {
		c.refuse(strings.Join(outside, " OR "), "holds "+lowest+" to "+highest, widenRemedy)
	}
	return true
}

// toUnsized leaves text and floats as they are, for the target to read their digits.
func (c *conversion) toUnsized() bool {
	if c.from.Kind == contracts.String {
		c.refuse(mismatches(c.sql, `-?(0|[1-9][0-9]*)(\.[0-9]+)?|NaN|-?Infinity`),
			"takes text only as a plain number with no leading zero", correctRemedy)
	}
	return c.from.Kind == contracts.String || c.from.Kind == contracts.Float || c.from.Kind == contracts.Double
}

// rescale moves a number from one scale to another, rounding towards zero.
func rescale(units *big.Int, from, to int) *big.Int {
	scaled := new(big.Int).Mul(units, powerOfTen(to))
	return scaled.Quo(scaled, powerOfTen(from))
}

func digits(units *big.Int, scale int) string {
	return new(big.Rat).SetFrac(units, powerOfTen(scale)).FloatString(scale)
}

// toFloating admits a number if it reads the same afterwards, as all of up to safeDigits digits do.
func (c *conversion) toFloating(kind contracts.Kind, safeDigits int) bool {
	if c.from.Kind == kind || c.from.Kind == contracts.Float {
		return true
	}
	if c.from.Kind == contracts.String {
		c.parseNumber(18)
	}
	target, reason := contracts.Of(kind), fmt.Sprintf("keeps about %d digits", safeDigits+1)
	source, exact := exactRange(c.from)
	converted := viaText(c.sql, target)
	switch {
	case c.from.Kind == contracts.Double:
		converted = tryCast(c.sql, target)
		c.refuse(fmt.Sprintf("%[1]s IS DISTINCT FROM %[2]s AND %[3]s IS DISTINCT FROM %[2]s",
			viaText(converted, c.from), c.sql, tryCast(converted, c.from)), reason, roundRemedy)
	case !exact:
		return false
	case len(source.Max.String()) > safeDigits:
		c.refuse(viaText(converted, c.from)+" IS DISTINCT FROM "+c.sql, reason, roundRemedy)
	}
	c.become(target, converted)
	return true
}

func (c *conversion) toText() bool {
	if c.to.JSON && (c.from.Elem != nil || c.from.Kind == contracts.Struct) {
		c.become(contracts.Of(contracts.String), "CAST(to_json("+c.sql+") AS VARCHAR)")
	}
	// Other types have several spellings, and the file's own is no longer known.
	if source, exact := exactRange(c.from); exact && source.Scale == 0 || c.from.Kind == contracts.Date {
		c.become(contracts.Of(contracts.String), "CAST("+c.sql+" AS VARCHAR)")
	}
	if c.Mirrors && c.from.Kind == contracts.Decimal { // It has a point, and the zeros at its end are only padding.
		c.become(contracts.Of(contracts.String), "rtrim(rtrim(CAST("+c.sql+" AS VARCHAR), '0'), '.')")
	}
	size := "strlen(" + c.sql + ")"
	if c.from.Kind == contracts.Binary && c.to.Class == Bytes {
		size = "octet_length(" + c.sql + ")"
	} else if c.from.Kind != contracts.String {
		return false
	}
	switch {
	case c.to.Raw && c.from.Kind == contracts.String:
		c.become(contracts.Of(contracts.Binary), "encode("+c.sql+")")
	case c.to.Length > 0:
		c.refuse(fmt.Sprintf("%s <> %d", size, c.to.Length), fmt.Sprintf("takes exactly %d bytes", c.to.Length),
			"pad or cut it in the query, or change the column's type")
	case c.to.Longest > 0:
		c.refuse(fmt.Sprintf("length(%s) > %d", c.sql, c.to.Longest),
			fmt.Sprintf("takes at most %d characters", c.to.Longest), "shorten it in the query")
	case c.to.Labels != nil:
		labels := make([]string, len(c.to.Labels))
		for i, label := range c.to.Labels {
			labels[i] = duck.Literal(label)
		}
		c.refuse(c.sql+" NOT IN ("+strings.Join(labels, ", ")+")",
			"has no such label", "add the label to the type, or map it in the query")
	case c.to.Pattern != "":
		c.refuse(mismatches(c.sql, c.to.Pattern), "takes only its standard spelling", correctRemedy)
	case c.to.Parsed != "":
		c.refuse(fmt.Sprintf("CAST(TRY_CAST(%[1]s AS %[2]s) AS VARCHAR) IS DISTINCT FROM %[1]s", c.sql, c.to.Parsed),
			"would not give it back unchanged", correctRemedy)
	}
	return true
}

func (c *conversion) toTime() bool {
	wall := contracts.Of(contracts.TimestampNTZ)
	switch {
	case c.from.Kind == contracts.String:
		c.parse(wall, `\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?)?`, "as 2024-01-31 or 2024-01-31 10:00:00")
	case c.from.Kind == contracts.Date && c.to.Class != Date:
		c.refuse(tryCast(c.sql, wall)+" IS NULL", "does not reach that year", widenRemedy)
		c.become(wall, tryCast(c.sql, wall))
	case c.from.Kind == contracts.Timestamp && c.to.Class != Instant:
		c.become(wall, inZone(cmp.Or(c.Timezone, "UTC"), c.sql))
	case c.from.Kind != contracts.Date && c.from.Kind != contracts.Timestamp && c.from.Kind != contracts.TimestampNTZ:
		return false
	}
	zone := cmp.Or(c.to.Zone, c.Timezone, "UTC")
	wallTime := ""
	switch {
	case c.from.Kind != contracts.TimestampNTZ:
	case c.to.Class == Date:
		date := "CAST(" + c.sql + " AS DATE)"
		c.refuse(c.sql+" <> "+date, "keeps no time of day",
			"apply to_date() in the query, or give the column a timestamp type")
		c.become(contracts.Of(contracts.Date), date)
	case c.to.Class == Instant && zone != "UTC" && zone != "Etc/UTC":
		instant := inZone(zone, c.sql)
		c.refuse(inZone(zone, instant)+" <> "+c.sql, "is in "+zone+", where the clocks skip that time",
			"correct the value, or give the column the time zone UTC")
		wallTime = c.sql
		c.become(contracts.Of(contracts.Timestamp), instant)
	}
	if c.to.Class != Date && c.to.Scale < microseconds {
		c.refuse(fmt.Sprintf("epoch_us(%s) %% %s <> 0", c.sql, powerOfTen(microseconds-c.to.Scale)),
			fmt.Sprintf("keeps %d decimals of a second", c.to.Scale),
			"apply date_trunc() in the query, or give the column a finer precision")
	}
	c.boundTime()
	if wallTime != "" && c.to.Zone != "" { // the target's rules for the zone may be older or newer than DuckDB's
		c.become(contracts.Of(contracts.String), "CAST("+wallTime+" AS VARCHAR)")
	}
	return true
}

func inZone(zone, sql string) string { return "timezone(" + duck.Literal(zone) + ", " + sql + ")" }

func (c *conversion) boundTime() {
	if c.to.Last.IsZero() {
		return
	}
	layout, suffix := "2006-01-02 15:04:05.999999", ""
	switch c.from.Kind {
	case contracts.Date:
		layout = "2006-01-02"
	case contracts.Timestamp:
		suffix = "+00"
	}
	first, last := c.to.First.Format(layout), c.to.Last.Format(layout)
	c.refuse(fmt.Sprintf("%[1]s NOT BETWEEN %[2]s '%[3]s%[5]s' AND %[2]s '%[4]s%[5]s'",
		c.sql, duck.TypeName(c.from), first, last, suffix),
		"holds "+first+" to "+last, widenRemedy)
}
