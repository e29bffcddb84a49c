package syntax

import "strconv"

// sample: (TABLESAMPLE '(' (expression ROWS | number PERCENT | BUCKET n OUT OF m) ')' (REPEATABLE '(' n ')')?)?
//
// Spark takes ROWS for LIMIT. For a share of the rows, it keeps those for which rand(seed) is below that share.
func (p *parser) sample(input Relation) Relation {
	start := p.start()
	if !p.accept("TABLESAMPLE", "(") {
		return input
	}
	if p.tokenAt(p.peek(-1).partner-1).key == "ROWS" {
		limit := p.expression()
		p.expect("ROWS", ")")
		p.sampleSeed()
		return &Ordered{relationNode: p.relationSince(start), Input: input, Limit: limit}
	}
	share := p.sampleShare()
	p.expect(")")
	seed := p.sampleSeed()
	if !(share >= 0 && share <= 1) {
		p.since(start).Refuse("a sample is from 0 to 100 percent of the rows")
	}
	sampled := &Filter{relationNode: p.relationSince(start), Input: input}
	if share < 1 {
		bound := &Number{p.exprSince(start), strconv.FormatFloat(share, 'e', -1, 64)}
		sampled.Condition = p.call(start, "<", p.call(start, "rand", seed...), bound)
	}
	return sampled
}

func (p *parser) sampleShare() float64 {
	if p.accept("BUCKET") {
		buckets := p.sampleNumber()
		p.expect("OUT", "OF")
		return buckets / p.sampleNumber()
	}
	percent := p.sampleNumber()
	p.expect("PERCENT")
	return percent / 100
}

func (p *parser) sampleNumber() float64 {
	number, err := strconv.ParseFloat(p.peek(0).text, 64)
	if err != nil || p.peek(0).kind != numberToken {
		p.expected("a number that is not negative")
	}
	p.next()
	return number
}

// sampleSeed returns the arguments of rand: the seed of REPEATABLE, or none.
func (p *parser) sampleSeed() []Expr {
	if !p.accept("REPEATABLE", "(") {
		return nil
	}
	seed := &Number{exprNode{p.peek(0).Span}, p.size()}
	p.expect(")")
	return []Expr{seed}
}
