package syntax

import "github.com/millrace-etl/millrace/contracts"

// ParseSchema reads the schema of from_json: a type, or fields as in "a INT, b STRING".
func ParseSchema(text string) (contracts.Type, *Refusal) {
	var t contracts.Type
	attempt := func(read func(*parser) contracts.Type) *Refusal {
		return Catch(func() {
			p := &parser{tokens: lex(text)}
			if t = read(p); p.peek(0).kind != endToken {
				p.expected("the end of the schema")
			}
		})
	}
	if attempt((*parser).dataType) == nil {
		return t, nil
	}
	refusal := attempt(func(p *parser) contracts.Type { return contracts.StructOf(list(p, p.structField)...) })
	return t, refusal
}
