package syntax

import (
	"regexp"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// AsOf is the version of a table that a query asks for. Exactly one field is set.
type AsOf struct {
	Version   string
	Timestamp Expr
}

var (
	versionWords   = words("VERSION SYSTEM_VERSION")
	timestampWords = words("TIMESTAMP SYSTEM_TIME")
)

func (p *parser) seesAsOf() bool {
	ahead := *p
	ahead.accept("FOR")
	word := ahead.next().key
	return p.is("@") || (versionWords[word] || timestampWords[word]) && ahead.sees("AS", "OF")
}

// asOf: (FOR? (versionWord AS OF (integer | string) | timestampWord AS OF value) | '@' suffix)?
func (p *parser) asOf() *AsOf {
	if !p.seesAsOf() {
		return nil
	}
	if p.accept("@") {
		return p.shortAsOf()
	}
	p.accept("FOR")
	byTime := timestampWords[p.next().key]
	p.expect("AS", "OF")
	if byTime {
		return &AsOf{Timestamp: p.value()}
	}
	version := p.peek(0)
	isInteger := version.kind == numberToken && strings.Trim(version.text, "0123456789") == ""
	if !isInteger && (version.kind != stringToken || version.text == "") {
		p.expected("a version, as a whole number or a string")
	}
	return &AsOf{Version: p.next().text}
}

func (p *parser) shortAsOf() *AsOf {
	suffix := p.peek(0)
	asOf, found := VersionSuffix(p.source[suffix.Start:suffix.End])
	if !found {
		p.expected("a version such as v3, or a time as yyyyMMddHHmmssSSS")
	}
	p.next()
	if asOf.VersionAsOf != "" {
		return &AsOf{Version: asOf.VersionAsOf}
	}
	return &AsOf{Timestamp: &Literal{exprNode: exprNode{suffix.Span}, Kind: contracts.String, Text: asOf.TimestampAsOf}}
}

var (
	versionSuffix   = regexp.MustCompile(`^[vV](\d+)$`)
	timestampSuffix = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{3})$`)
)

// VersionSuffix reads what Delta takes after an @ at the end of a table's name or path.
func VersionSuffix(text string) (_ contracts.AsOf, found bool) {
	switch {
	case versionSuffix.MatchString(text):
		return contracts.AsOf{VersionAsOf: text[1:]}, true
	case timestampSuffix.MatchString(text):
		return contracts.AsOf{TimestampAsOf: timestampSuffix.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6.$7")}, true
	default:
		return contracts.AsOf{}, false
	}
}

// RefuseAsOf refuses to read a version of what has none.
func (t *Table) RefuseAsOf(remedy string) {
	if t.AsOf != nil {
		t.Refuse("[UNSUPPORTED_FEATURE.TIME_TRAVEL] %s has no versions here; %s", t.Name(), remedy)
	}
}
