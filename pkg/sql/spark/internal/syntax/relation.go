package syntax

import "strings"

// from: relation, … (LATERAL VIEW …)* (PIVOT … | UNPIVOT …)?
//
// In Spark a comma binds as tightly as JOIN, so a join or a pivot takes everything to its left.
func (p *parser) from() Relation {
	defer p.restore(p.depth)
	from := p.relation()
	for p.is(",") {
		p.deeper()
		join := &Join{relationNode: relationNode{p.next().Span}, Kind: InnerJoin, Left: from}
		join.Lateral = p.accept("LATERAL")
		join.Right = p.relationPrimary()
		from = p.extensions(join)
	}
	if p.sees("LATERAL", "VIEW") {
		from = p.lateralViews(from)
		if p.is("PIVOT", "UNPIVOT") {
			p.peek(0).Refuse("[NOT_ALLOWED_IN_FROM] LATERAL VIEW cannot stand with PIVOT or UNPIVOT; " +
				"put it in a subquery")
		}
	}
	return from
}

func (p *parser) relation() Relation {
	p.accept("LATERAL")
	return p.extensions(p.relationPrimary())
}

func (p *parser) extensions(input Relation) Relation {
	defer p.restore(p.depth)
	for {
		extended := p.extension(input)
		if extended == nil {
			return input
		}
		p.deeper()
		input = extended
	}
}

// extension reads a join, PIVOT or UNPIVOT, or returns nil.
func (p *parser) extension(input Relation) Relation {
	switch {
	case p.is("PIVOT"):
		return p.pivot(input)
	case p.is("UNPIVOT"):
		return p.unpivot(input)
	case p.is("JOIN", "NATURAL", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"):
		return p.join(input)
	default:
		return nil
	}
}

func (p *parser) join(left Relation) Relation {
	start := p.start()
	join := &Join{Left: left, Natural: p.accept("NATURAL"), Kind: InnerJoin}
	switch {
	case p.accept("LEFT", "SEMI"), p.accept("SEMI"):
		join.Kind = SemiJoin
	case p.accept("LEFT", "ANTI"), p.accept("ANTI"):
		join.Kind = AntiJoin
	case p.is("LEFT", "RIGHT", "FULL"):
		join.Kind = JoinKind(p.next().key)
		p.accept("OUTER")
	case p.is("INNER"), p.is("CROSS") && !join.Natural:
		p.next()
	}
	p.expect("JOIN")
	join.Span = p.since(start)
	join.Lateral = p.accept("LATERAL")
	join.Right = p.relationPrimary()
	switch {
	case join.Natural:
	case p.accept("ON"):
		join.On = p.expression()
	case p.accept("USING"):
		join.Using = enclosed(p, p.name)
	}
	return join
}

// relationPrimary: (table | function(…) | '(' query ')' | '(' relation ')' | VALUES …) alias?
func (p *parser) relationPrimary() Relation {
	defer p.restore(p.depth)
	start := p.start()
	var relation Relation
	switch {
	case p.opensQuery(p.at):
		query := p.enclosedQuery()
		relation = &Aliased{relationNode: p.relationSince(start), Input: query}
	case p.accept("("):
		if (p.sees("DESCRIBE", "HISTORY") || p.sees("DESC", "HISTORY")) && p.peek(2).key != ")" {
			p.peek(0).Refuse("DESCRIBE HISTORY cannot be a subquery; run it as a statement, with LIMIT 1 for the newest")
		}
		p.deeper()
		relation = p.relation()
		p.expect(")")
	case p.is("VALUES") && p.peek(1).kind != endToken:
		relation = p.values()
	case p.peek(0).isName() && p.peek(1).key == "(":
		call := p.function()
		relation = &TableFunction{relationNode{call.Span}, call}
	default:
		relation = p.table()
	}
	return p.tableAlias(p.sample(relation))
}

func (p *parser) table() Relation {
	if !p.peek(0).isName() {
		p.expected("a table")
	}
	name := p.dottedName()
	table := &Table{Parts: name.Parts, AsOf: p.asOf()}
	table.Span = p.since(name.Start)
	if len(name.Parts) > 1 || p.ctes[strings.ToLower(name.Parts[0])] == 0 {
		p.parsed.Tables = append(p.parsed.Tables, table)
	} else {
		table.RefuseAsOf("ask for the version inside the CTE")
	}
	return table
}

func (p *parser) tableAlias(input Relation) Relation {
	if !p.accept("AS") && !p.seesAlias() {
		return input
	}
	alias := &Aliased{relationNode: relationNode{p.peek(0).Span}, Input: input}
	alias.Name = p.name()
	if p.is("(") {
		alias.Columns = enclosed(p, p.name)
	}
	return alias
}

func (p *parser) values() Relation {
	at := p.next().Span
	rows := list(p, func() []Expr {
		row := p.expression()
		if call, isCall := row.(*Call); isCall && call.Name == "struct" && len(call.Args) > 0 {
			return call.Args
		}
		return []Expr{row}
	})
	return &Values{relationNode{at}, rows}
}

// lateralViews: (LATERAL VIEW OUTER? function(…) name (AS? name, …)?)*
func (p *parser) lateralViews(input Relation) Relation {
	defer p.restore(p.depth)
	for start := p.start(); p.accept("LATERAL", "VIEW"); start = p.start() {
		p.deeper()
		view := &LateralView{Input: input, Outer: p.accept("OUTER")}
		view.Call = p.function()
		if !p.is("AS") {
			view.Name = p.name()
		}
		if p.accept("AS") || p.seesAlias() {
			view.Columns = list(p, p.name)
		}
		view.Span = p.since(start)
		input = view
	}
	return input
}

// pivot: PIVOT '(' aggregate, … FOR (name | '(' name, … ')') IN '(' value, … ')' ')'
func (p *parser) pivot(input Relation) Relation {
	pivot := &Pivot{relationNode: relationNode{p.next().Span}, Input: input}
	p.expect("(")
	pivot.Aggregates = list(p, p.namedExpression)
	p.expect("FOR")
	pivot.For = oneOrEnclosed(p, p.column)
	p.expect("IN")
	pivot.Values = enclosed(p, p.namedExpression)
	p.expect(")")
	return pivot
}

// unpivot: UNPIVOT ((INCLUDE | EXCLUDE) NULLS)? '(' names FOR name IN '(' columns alias?, … ')' ')' alias?
func (p *parser) unpivot(input Relation) Relation {
	unpivot := &Unpivot{relationNode: relationNode{p.next().Span}, Input: input}
	unpivot.IncludeNulls = p.accept("INCLUDE", "NULLS")
	if !unpivot.IncludeNulls {
		p.accept("EXCLUDE", "NULLS")
	}
	p.expect("(")
	unpivot.ValueNames = oneOrEnclosed(p, p.name)
	p.expect("FOR")
	unpivot.LabelName = p.name()
	p.expect("IN")
	unpivot.Sets = enclosed(p, func() UnpivotSet {
		set := UnpivotSet{Columns: oneOrEnclosed(p, p.column)}
		if p.accept("AS") || p.seesAlias() {
			set.Label = p.name()
		}
		return set
	})
	p.expect(")")
	return p.tableAlias(unpivot)
}
