package contracts

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// MaxTypeDepth is how deeply arrays, maps and structs may nest.
const MaxTypeDepth = 64

var kindsByName = map[string]Kind{
	"void": Void, "boolean": Boolean, "tinyint": TinyInt, "byte": TinyInt, "smallint": SmallInt, "short": SmallInt,
	"int": Int, "integer": Int, "bigint": BigInt, "long": BigInt, "float": Float, "real": Float, "double": Double,
	"string": String, "binary": Binary, "date": Date,
	"timestamp": Timestamp, "timestamp_ltz": Timestamp, "timestamp_ntz": TimestampNTZ,
}

// ParseType reads one type in Spark DDL, such as `array<decimal(12,2)>`.
func ParseType(text string) (Type, error) {
	p := ddlParser{text: text, rest: text}
	parsed := p.dataType(0)
	return parsed, p.finish()
}

// ParseSchema reads columns in Spark DDL, such as `id BIGINT, name STRING`.
func ParseSchema(text string) (Schema, error) {
	p := ddlParser{text: text, rest: text}
	schema := p.fields(0)
	return schema, p.finish()
}

// ddlParser keeps its first error and then consumes nothing more.
type ddlParser struct {
	text, rest string
	err        error
}

func (p *ddlParser) fail(format string, args ...any) {
	if p.err == nil {
		at := len([]rune(p.text[:len(p.text)-len(p.rest)])) + 1
		p.err = fmt.Errorf("at character %d: %s", at, fmt.Sprintf(format, args...))
	}
	p.rest = ""
}

func (p *ddlParser) finish() error {
	p.rest = strings.TrimSpace(p.rest)
	if p.rest != "" {
		p.fail("unexpected %.20q; write names and types as in `id BIGINT, name STRING`", p.rest)
	}
	return p.err
}

func (p *ddlParser) accept(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeftFunc(p.rest, unicode.IsSpace), token)
	return found
}

func (p *ddlParser) expect(token string) {
	if !p.accept(token) {
		p.fail("expected %q", token)
	}
}

func (p *ddlParser) word() string {
	start := strings.TrimLeftFunc(p.rest, unicode.IsSpace)
	inWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	p.rest = strings.TrimLeftFunc(start, inWord)
	return start[:len(start)-len(p.rest)]
}

func (p *ddlParser) number() int {
	n, err := strconv.Atoi(p.word())
	if err != nil {
		p.fail("expected a number")
	}
	return n
}

func (p *ddlParser) name() string {
	if !p.accept("`") {
		name := p.word()
		if name == "" {
			p.fail("expected a column name; put one with spaces or signs in backticks")
		}
		return name
	}
	var name strings.Builder
	for {
		part, rest, closed := strings.Cut(p.rest, "`")
		if !closed {
			p.fail("this backtick is never closed")
			return ""
		}
		name.WriteString(part)
		var doubled bool
		p.rest, doubled = strings.CutPrefix(rest, "`")
		if !doubled {
			return name.String()
		}
		name.WriteByte('`')
	}
}

func (p *ddlParser) fields(depth int) Schema {
	var fields Schema
	for more := true; more; more = p.accept(",") {
		name := p.name()
		p.accept(":")
		fields = append(fields, Column{Name: name, Type: p.dataType(depth)})
	}
	return fields
}

func (p *ddlParser) dataType(depth int) Type {
	if depth > MaxTypeDepth {
		p.fail("types nest at most %d deep", MaxTypeDepth)
		return Type{}
	}
	switch name := strings.ToLower(p.word()); name {
	case "decimal", "dec", "numeric":
		return p.decimal()
	case "varchar":
		if p.accept("(") {
			p.number()
			p.expect(")")
		}
		return Of(String)
	case "array":
		p.expect("<")
		defer p.expect(">")
		return ArrayOf(p.dataType(depth + 1))
	case "map":
		p.expect("<")
		defer p.expect(">")
		key := p.dataType(depth + 1)
		p.expect(",")
		return MapOf(key, p.dataType(depth+1))
	case "struct":
		p.expect("<")
		if p.accept(">") {
			return StructOf()
		}
		defer p.expect(">")
		return StructOf(p.fields(depth + 1)...)
	default:
		kind, known := kindsByName[name]
		if !known {
			p.fail("%q is not a type; use one such as STRING, BIGINT, DECIMAL(18,2), DOUBLE, BOOLEAN, "+
				"DATE or TIMESTAMP", name)
		}
		return Of(kind)
	}
}

func (p *ddlParser) decimal() Type {
	precision, scale := 10, 0
	if p.accept("(") {
		precision = p.number()
		if p.accept(",") {
			scale = p.number()
		}
		p.expect(")")
	}
	if precision < 1 || precision > MaxPrecision || scale > precision {
		p.fail("decimal(%d,%d) needs a precision from 1 to %d and a scale no larger", precision, scale, MaxPrecision)
	}
	return DecimalOf(precision, scale)
}
