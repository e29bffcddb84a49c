// Package partitionby reads a write's `partition_by`, whose terms are columns or expressions. It knows the periods of
// a date by their names in ClickHouse, Spark and Iceberg, so that one job suits several targets.
package partitionby

import (
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Grain is a period of the calendar. Its values are spelled as date_trunc takes them.
type Grain string

// The grains. A week begins on Monday.
const (
	Year    Grain = "year"
	Quarter Grain = "quarter"
	Month   Grain = "month"
	Week    Grain = "week"
	Day     Grain = "day"
	Hour    Grain = "hour"
)

// Term is one part of a partition key.
type Term struct {
	Text string
	// Column is set if the term is a column, or a Grain of one. It is spelled as in the schema, if that has it.
	Column string
	Grain  Grain
	// Function is the name by which the term asks for its Grain, and Zone a time zone that it gives that function.
	Function, Zone string
}

// IsColumn reports whether the term is a column itself.
func (t Term) IsColumn() bool { return t.Column != "" && t.Grain == "" }

// As in Spark's PARTITIONED BY, month(day) is one month of one year, and not the number from 1 to 12.
var functionGrains = map[string]Grain{
	"year": Year, "years": Year, "toyear": Year, "tostartofyear": Year,
	"tostartofquarter": Quarter, "torelativequarternum": Quarter,
	"month": Month, "months": Month, "toyyyymm": Month, "tostartofmonth": Month,
	"tomonday": Week,
	"day":      Day, "days": Day, "date": Day, "to_date": Day, "todate": Day, "toyyyymmdd": Day, "tostartofday": Day,
	"hour": Hour, "hours": Hour, "tostartofhour": Hour,
}

// unitGrains are the units of date_trunc and trunc.
var unitGrains = map[string]Grain{
	"year": Year, "yyyy": Year, "yy": Year, "quarter": Quarter, "month": Month, "mon": Month, "mm": Month,
	"week": Week, "day": Day, "dd": Day, "hour": Hour,
}

// patternGrains are the patterns of date_format.
var patternGrains = map[string]Grain{
	"yyyy": Year, "yyyy-MM": Month, "yyyyMM": Month, "yyyy-MM-dd": Day, "yyyyMMdd": Day,
}

const (
	namePattern   = "([\\pL_][\\pL\\pN_.]*|`(?:[^`]|``)+`)"
	stringPattern = `['"]([\w/+-]+)['"]`
)

var (
	columnFirst = regexp.MustCompile(`^(\w+)\s*\(\s*` + namePattern + `\s*(?:,\s*` + stringPattern + `\s*)?\)$`)
	unitFirst   = regexp.MustCompile(`^((?i:date_?trunc))\s*\(\s*` + stringPattern + `\s*,\s*` + namePattern + `\s*\)$`)
	computes    = regexp.MustCompile(`[(%*/+]| - `)
)

// Parse reads the items of `partition_by`. A YAML list in brackets cuts a call at its commas, so those items are joined
// again. The schema, which may be nil, tells a column with an odd name from an expression. A key that is one
// tuple, as ClickHouse prints it, has that tuple's members as its terms.
func Parse(items []string, schema contracts.Schema) []Term {
	terms := parseItems(items, schema)
	if len(terms) != 1 || terms[0].Column != "" {
		return terms
	}
	members := tupleMembers(terms[0].Text)
	if len(members) < 2 {
		return terms
	}
	return parseItems(members, schema)
}

// tupleMembers returns nil unless the whole text is (a, b) or tuple(a, b).
func tupleMembers(text string) (members []string) {
	text = strings.TrimPrefix(text, "tuple")
	if !strings.HasPrefix(text, "(") {
		return nil
	}
	start := 1
	depth := 0
	for _, span := range token.FindAllStringIndex(text, -1) {
		word := text[span[0]:span[1]]
		if depth == 1 && (word == "," || word == ")") {
			member := strings.TrimSpace(text[start:span[0]])
			if member == "" {
				return nil
			}
			if token.FindString(member) == member {
				member = Unquote(member)
			}
			members = append(members, member)
			start = span[1]
		}
		switch word {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth == 0 {
			break
		}
	}
	if depth > 0 || start < len(text) {
		return nil
	}
	return members
}

func parseItems(items []string, schema contracts.Schema) (terms []Term) {
	for i := 0; i < len(items); i++ {
		text := items[i]
		if at := schema.Index(text); at >= 0 {
			terms = append(terms, Term{Text: text, Column: schema[at].Name})
			continue
		}
		for i+1 < len(items) && strings.Count(text, "(") > strings.Count(text, ")") {
			i++
			text += ", " + items[i]
		}
		term := parseTerm(text)
		if at := schema.Index(term.Column); at >= 0 {
			term.Column = schema[at].Name
		}
		terms = append(terms, term)
	}
	return terms
}

func parseTerm(text string) Term {
	if !computes.MatchString(text) {
		return Term{Text: text, Column: text}
	}
	term := Term{Text: text}
	if found := unitFirst.FindStringSubmatch(text); found != nil {
		term.Function = found[1]
		term.Grain = unitGrains[strings.ToLower(found[2])]
		term.Column = Unquote(found[3])
	}
	if found := columnFirst.FindStringSubmatch(text); found != nil {
		term.Function = found[1]
		term.Column = Unquote(found[2])
		term.setGrain(found[3])
	}
	if term.Grain == "" {
		return Term{Text: text}
	}
	return term
}

// setGrain takes the string that follows the column among the function's arguments, or "".
func (t *Term) setGrain(argument string) {
	switch function := strings.ToLower(t.Function); {
	case function == "trunc":
		t.Grain = unitGrains[strings.ToLower(argument)]
	case function == "date_format":
		t.Grain = patternGrains[argument]
	case argument == "" || t.IsClickHouses():
		t.Grain = functionGrains[function]
		t.Zone = argument
	}
}

var clickHouseFunction = regexp.MustCompile(`^to[A-Z]`)

// IsClickHouses reports whether Function is one of ClickHouse's own.
func (t Term) IsClickHouses() bool { return clickHouseFunction.MatchString(t.Function) }

// Unquote takes the backticks off a name.
func Unquote(name string) string {
	if len(name) < 2 || name[0] != '`' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}

var token = regexp.MustCompile(`(?s)` + namePattern + `|\d+(?:\.\d+)?|'(?:[^'\\]|\\.)*'|\S`)

// Tokens cuts the term into names, numbers, strings and single signs. Each keeps its quotes.
func (t Term) Tokens() []string { return token.FindAllString(t.Text, -1) }

// identity is the same for the spellings of one term. A server prints an expression with parentheses of its own.
func (t Term) identity() string {
	if t.Column != "" {
		return strings.ToLower(string(t.Grain) + "\x00" + t.Column)
	}
	return strings.Join(postfix(t.Tokens()), " ")
}

// Same reports whether two keys divide rows alike, whatever the order and the spelling of their terms. It leaves time
// zones to the target, which knows those of its columns.
func Same(a, b []string) bool {
	identities := func(items []string) (all []string) {
		for _, term := range Parse(items, nil) {
			all = append(all, term.identity())
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(identities(a), identities(b))
}

// Texts returns the terms as they were written.
func Texts(terms []Term) (texts []string) {
	for _, term := range terms {
		texts = append(texts, term.Text)
	}
	return texts
}
