package syntax

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/java/jackson"
)

func (p *parser) call(start int, name string, args ...Expr) *Call {
	return &Call{exprNode: p.exprSince(start), Name: name, Args: args}
}

func (p *parser) text(start int, text string) Expr {
	return &Literal{p.exprSince(start), contracts.String, text}
}

// expression: conjunction (OR conjunction)*
func (p *parser) expression() Expr {
	defer p.restore(p.depth)
	p.deeper()
	return p.connected("OR", func() Expr { return p.connected("AND", p.negation) })
}

func (p *parser) connected(connective string, operand func() Expr) Expr {
	start := p.start()
	operands := []Expr{operand()}
	for p.accept(connective) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return p.call(start, strings.ToLower(connective), operands...)
}

// namedExpression: expression (AS? (name | '(' name, … ')'))?
func (p *parser) namedExpression() Expr {
	start := p.start()
	value := p.expression()
	isLastWord := p.standalone && p.peek(1).kind == endToken // Then even AS is the alias.
	if (isLastWord || !p.accept("AS")) && !p.seesAlias() && !p.is("(") {
		return value
	}
	names := oneOrEnclosed(p, p.name)
	return &Alias{exprNode: p.exprSince(start), Value: value, Names: names}
}

// negation: NOT negation | predicate
func (p *parser) negation() Expr {
	start := p.start()
	if !p.accept("NOT") && !p.accept("!") {
		return p.predicate()
	}
	defer p.restore(p.depth)
	p.deeper()
	return p.call(start, "not", p.negation())
}

var predicateWords = words("BETWEEN IN LIKE ILIKE RLIKE REGEXP")

// predicate: value (IS … | NOT? (BETWEEN | IN | LIKE | RLIKE) …)?
func (p *parser) predicate() Expr {
	start := p.start()
	value := p.value()
	if p.accept("IS") {
		return p.isPredicate(start, value)
	}
	negated := predicateWords[p.peek(1).key] && p.acceptNot()
	var test Expr
	switch {
	case p.accept("BETWEEN"):
		low := p.value()
		p.expect("AND")
		test = p.call(start, "between", value, low, p.value())
	case p.accept("IN"):
		test = p.in(start, value)
	case p.is("LIKE", "ILIKE"):
		return p.like(start, value, negated)
	case p.accept("RLIKE") || p.accept("REGEXP"):
		test = p.call(start, "rlike", value, p.value())
	default:
		return value
	}
	return p.negate(negated, test)
}

// acceptNot passes the NOT inside a predicate, for which Spark 4 does not take !.
func (p *parser) acceptNot() bool {
	if p.is("!") {
		p.peek(0).Refuse("[SYNTAX_DISCONTINUED.BANG_EQUALS_NOT] write NOT in place of !")
	}
	return p.accept("NOT")
}

func (p *parser) negate(negated bool, test Expr) Expr {
	if negated {
		return p.call(test.At().Start, "not", test)
	}
	return test
}

func (p *parser) isPredicate(start int, value Expr) Expr {
	negated := p.acceptNot()
	switch {
	case p.accept("NULL"):
		return p.call(start, nullTest(negated), value)
	case p.accept("UNKNOWN"):
		return p.call(start, nullTest(negated), p.call(start, "is unknown", value))
	case p.is("TRUE", "FALSE"):
		return p.negate(negated, p.call(start, "<=>", value, p.primary()))
	case p.accept("DISTINCT", "FROM"):
		return p.negate(!negated, p.call(start, "<=>", value, p.value()))
	}
	p.expected("NULL, TRUE, FALSE or DISTINCT FROM")
	return nil
}

func nullTest(negated bool) string {
	if negated {
		return "isnotnull"
	}
	return "isnull"
}

func (p *parser) in(start int, value Expr) Expr {
	if !p.opensQuery(p.at) {
		call := p.call(start, "in", append([]Expr{value}, enclosed(p, p.expression)...)...)
		p.parsed.Calls = append(p.parsed.Calls, call) // A parameter among its values may be a list.
		return call
	}
	if after := p.peek(3); p.peek(1).key == "SELECT" && p.peek(2).kind == stringToken &&
		(after.key == ")" || after.key == "COLLATE" && p.peek(5).key == ")") {
		p.peek(1).Refuse("[UNSUPPORTED_TYPED_LITERAL] after IN, Spark takes SELECT and a string for a literal; " +
			"leave out SELECT")
	}
	probes := []Expr{value}
	if row, isCall := value.(*Call); isCall && row.Name == "struct" {
		probes = row.Args
	}
	query := p.enclosedQuery()
	return &Subquery{exprNode: p.exprSince(start), Query: query, Probes: probes}
}

func (p *parser) like(start int, value Expr, negated bool) Expr {
	function := strings.ToLower(p.next().key)
	if p.is("ANY", "SOME", "ALL") && p.peek(1).key == "(" {
		quantified := "like any"
		if p.next().key == "ALL" {
			quantified = "like all"
		}
		if negated {
			quantified = "not " + quantified
		}
		return p.call(start, quantified, append([]Expr{p.text(start, function), value},
			enclosed(p, p.expression)...)...)
	}
	args := []Expr{value, p.value()}
	if p.is("ESCAPE") && p.peek(1).kind == stringToken {
		p.next()
		args = append(args, p.primary())
	}
	return p.negate(negated, p.call(start, function, args...))
}

var precedences = map[string]int{
	"=": 1, "==": 1, "<=>": 1, "<>": 1, "!=": 1, "<": 1, "<=": 1, ">": 1, ">=": 1, "!>": 1, "!<": 1,
	"|": 2, "^": 3, "&": 4, "<<": 5, ">>": 5, ">>>": 5, "+": 6, "-": 6, "||": 6, "*": 7, "/": 7, "%": 7, "DIV": 7,
}

var operatorNames = map[string]string{"==": "=", "<>": "!=", "!>": "<=", "!<": ">=", "||": "concat", "DIV": "div"}

func (p *parser) value() Expr { return p.binary(1) }

// binary reads operators of at least that precedence. All of them associate to the left.
func (p *parser) binary(least int) Expr {
	defer p.restore(p.depth)
	start := p.start()
	left := p.unary()
	for {
		operator, length := p.operator()
		precedence := precedences[operator]
		if precedence < least {
			return left
		}
		p.at += length
		p.deeper()
		if name, renamed := operatorNames[operator]; renamed {
			operator = name
		}
		left = p.call(start, operator, left, p.binary(precedence+1))
	}
}

// operator is the next token's key and 1, or a right shift and the number of its tokens.
func (p *parser) operator() (string, int) {
	length := 1
	for length < 3 && p.is(">") && p.peek(length).key == ">" && p.peek(length).Start == p.peek(length-1).End {
		length++
	}
	return strings.Repeat(p.peek(0).key, length), length
}

var unaryNames = map[string]string{"-": "unary -", "+": "positive", "~": "~"}

// unary: ('-' | '+' | '~') unary | postfix
func (p *parser) unary() Expr {
	start := p.start()
	name, isUnary := unaryNames[p.peek(0).key]
	if !isUnary || p.is("-") && p.peek(1).kind == numberToken {
		return p.postfix()
	}
	defer p.restore(p.depth)
	p.deeper()
	p.next()
	return p.call(start, name, p.unary())
}

// postfix: primary ('[' value ']' | '.' name | '::' type)*
func (p *parser) postfix() Expr {
	defer p.restore(p.depth)
	start := p.start()
	value := p.primary()
	for ; ; p.deeper() {
		switch {
		case p.accept("["):
			index := p.value()
			p.expect("]")
			value = p.call(start, "[]", value, index)
		case p.accept("."):
			value = p.call(start, ".", value, p.text(start, p.name()))
		case p.is(":") && (p.peek(1).isName() || p.peek(1).key == "["):
			value = p.variantPath(start, value)
		case p.is("COLLATE") && p.peek(1).isName():
			p.next()
			value = p.call(start, "collate", value, p.text(start, p.collationName()))
		case p.accept("::"):
			to := p.dataType()
			value = &Cast{exprNode: p.exprSince(start), Value: value, To: to}
		default:
			return value
		}
	}
}

// variantPath: ':' name? ('.' name | '[' (number | string) ']')*
//
// Spark joins the steps into a path for variant_get without quoting the names, so a dot inside backticks still
// separates two keys. The column is named after the last key of that path.
func (p *parser) variantPath(start int, variant Expr) Expr {
	p.expect(":")
	path := "$"
	for {
		switch {
		case p.accept("["):
			if p.peek(0).kind == stringToken {
				path += "['" + p.next().text + "']"
			} else {
				path += "[" + p.size() + "]"
			}
			p.expect("]")
		case path == "$" || p.accept("."):
			path += "." + p.name()
		default:
			steps, _ := jackson.ParseVariantPath(path) // variant_get reports a path that is not valid
			value := p.call(start, "variant_get", variant, p.text(start, path), p.text(start, "variant"))
			if steps.LastKey() == "" {
				return value
			}
			return &Alias{exprNode: p.exprSince(start), Value: value, Names: []string{steps.LastKey()}}
		}
	}
}
