package mysql

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/internal/calltext"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// This file says which values a column holds exactly. Outside these bounds the server would round, cut or pad a value,
// often without a warning.

var typeSyntax = calltext.Syntax{Backslash: true}

var integerBits = map[string]uint{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

// opaqueTypes take the bytes that a read gives, which the server checks.
var opaqueTypes = []string{
	"vector", "geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon",
	"geomcollection", "geometrycollection",
}

// byteLimits has the most bytes of each size of text and blob. No value reaches that of LONGTEXT.
var byteLimits = map[string]int{"tiny": 1<<8 - 1, "": 1<<16 - 1, "medium": 1<<24 - 1}

var (
	firstDay     = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC)
	lastMoment   = time.Date(9999, 12, 31, 23, 59, 59, 999999000, time.UTC)
	firstInstant = time.Unix(1, 0).UTC()
	lastInstant  = time.Unix(1<<31-1, 999999000).UTC()
)

const shorten = "shorten it in the query, or give the column a larger type"

var (
	finite = fit.Limit{
		Breaks: "NOT isfinite(%[1]s)", Reason: "holds neither NaN nor infinity",
		Remedy: "make it NULL in the query, or give it another value",
	}
	unpadded = fit.Limit{
		Breaks: "ends_with(%[1]s, ' ')", Reason: "drops the blanks at the end of a text",
		Remedy: "apply rtrim() in the query, or make the column a VARCHAR",
	}
)

// repertoires has the characters of the common character sets that lack some, as the inside of a regular expression's
// brackets. MySQL's latin1 is Windows-1252. For any other set the server names a character that it lacks.
var repertoires = map[string]string{
	"ascii":   `\x00-\x7f`,
	"latin1":  `\x00-\x7f\x{a0}-\x{ff}\x{81}\x{8d}\x{8f}\x{90}\x{9d}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ`,
	"utf8":    `\x00-\x{ffff}`,
	"utf8mb3": `\x00-\x{ffff}`,
}

// declaration is a type as information_schema.columns has it in column_type, taken apart.
type declaration struct {
	name      string
	arguments []string
	unsigned  bool
}

func parseDeclaration(text string) declaration {
	call, attributes := typeSyntax.Cut(text)
	name, arguments := typeSyntax.Split(call)
	return declaration{strings.ToLower(name), arguments, strings.Contains(attributes, "unsigned")}
}

// number is an argument, or 0 if there is none.
func (d declaration) number(position int) int {
	if position >= len(d.arguments) {
		return 0
	}
	number, _ := strconv.Atoi(d.arguments[position])
	return number
}

func (dialect) Fit(column sqlsink.Column) fit.Type {
	d := parseDeclaration(column.Type)
	charset, _, _ := strings.Cut(column.Collation, "_")
	t := d.numeric()
	if t.Class == fit.Unsupported {
		t = d.temporal()
	}
	if t.Class == fit.Unsupported {
		t = d.textual(charset)
	}
	switch column.Type {
	case booleanType.name:
		t = fit.Type{Class: fit.Boolean}
	case instantType.name:
		t.Class = fit.Instant
	}
	t.Name = column.Type
	return t
}

func (d declaration) numeric() (t fit.Type) {
	if bits, isInteger := integerBits[d.name]; isInteger {
		return fit.Integer(bits, !d.unsigned)
	}
	switch d.name {
	case "bit":
		t = fit.Integer(uint(d.number(0)), false)
	case "year": // It would take a smaller number for the last digits of a year.
		t = fit.Type{Class: fit.Exact, Min: big.NewInt(1901), Max: big.NewInt(2155)}
	case "decimal":
		t = fit.Decimal(d.number(0), d.number(1))
		if d.unsigned {
			t.Min = new(big.Int)
		}
	case "float":
		t = fit.Type{Class: fit.Float, Limits: d.floatingLimits()}
	case "double":
		t = fit.Type{Class: fit.Double, Limits: d.floatingLimits()}
	}
	return t
}

func (d declaration) floatingLimits() []fit.Limit {
	if len(d.arguments) < 2 {
		return []fit.Limit{finite}
	}
	const asRead = "CAST(CAST(%[1]s AS VARCHAR) AS DOUBLE)"
	return []fit.Limit{finite, {
		Breaks: "round(" + asRead + ", " + d.arguments[1] + ") <> " + asRead,
		Reason: "keeps " + d.arguments[1] + " decimals", Remedy: "round it in the query, or declare no digits for the column",
	}}
}

func (d declaration) temporal() fit.Type {
	switch d.name {
	case "date":
		return fit.Type{Class: fit.Date, First: firstDay, Last: lastMoment}
	case "datetime":
		return fit.Type{Class: fit.WallTime, Scale: d.number(0), First: firstDay, Last: lastMoment}
	case "timestamp":
		return fit.Type{Class: fit.Instant, Scale: d.number(0), First: firstInstant, Last: lastInstant}
	case "time":
		return fit.Type{Class: fit.Text, Pattern: fmt.Sprintf(`-?\d{2,3}:[0-5]\d:[0-5]\d(\.\d{0,%d}0*)?`, d.number(0))}
	default:
		return fit.Type{}
	}
}

func (d declaration) textual(charset string) fit.Type {
	t := fit.Type{Class: fit.Text}
	switch d.name {
	case "char":
		t.Longest = d.number(0)
		t.Limits = []fit.Limit{unpadded}
	case "varchar":
		t.Longest = d.number(0)
	case "tinytext", "text", "mediumtext", "longtext":
		t.JSON = true
		count := "length" // Each character takes at least a byte.
		if strings.HasPrefix(charset, "utf8") {
			count = "strlen"
		}
		t.Limits = atMost(count, byteLimits[strings.TrimSuffix(d.name, "text")])
	case "json":
		t.JSON = true
	case "enum":
		t.Labels = typeSyntax.Words(d.arguments)
	case "set":
		t.Pattern = setPattern(typeSyntax.Words(d.arguments))
	case "uuid":
		t.Pattern = fit.UUIDPattern
	case "inet4", "inet6":
	default:
		return d.binary()
	}
	if characters, lacksSome := repertoires[charset]; lacksSome {
		t.Limits = append(t.Limits, fit.Limit{
			Breaks: "regexp_matches(%[1]s, '[^" + characters + "]')", Reason: "has only the characters of " + charset,
			Remedy: "convert the column to utf8mb4",
		})
	}
	return t
}

func (d declaration) binary() fit.Type {
	t := fit.Type{Class: fit.Bytes, Raw: true}
	switch d.name {
	case "binary":
		t.Limits = []fit.Limit{{
			Breaks: "octet_length(%[1]s) <> " + d.arguments[0], Reason: "takes exactly " + d.arguments[0] + " bytes",
			Remedy: "pad or cut it in the query, or make the column a VARBINARY",
		}}
	case "varbinary":
		t.Limits = atMost("octet_length", d.number(0))
	case "tinyblob", "blob", "mediumblob", "longblob":
		t.Limits = atMost("octet_length", byteLimits[strings.TrimSuffix(d.name, "blob")])
	default:
		if !slices.Contains(opaqueTypes, d.name) {
			return fit.Type{}
		}
	}
	return t
}

// atMost limits the bytes that a DuckDB function counts, unless the limit is 0.
func atMost(function string, bytes int) []fit.Limit {
	if bytes == 0 {
		return nil
	}
	return []fit.Limit{{
		Breaks: function + "(%[1]s) > " + strconv.Itoa(bytes), Reason: fmt.Sprintf("takes at most %d bytes", bytes),
		Remedy: shorten,
	}}
}

// setPattern matches any of a SET's labels in their declared order, in which the server would give them back.
func setPattern(labels []string) string {
	choices := []string{""}
	following := ""
	for i := len(labels) - 1; i >= 0; i-- {
		label := regexp.QuoteMeta(labels[i])
		choices = append(choices, label+following)
		following = "(," + label + ")?" + following
	}
	return strings.Join(choices, "|")
}
