package syntax

import "slices"

// MaxGroupingSets bounds CUBE and the products of grouping sets.
const MaxGroupingSets = 4096

// groupBy: GROUP BY item, … (WITH ROLLUP | WITH CUBE | GROUPING SETS (…))?
func (p *parser) groupBy() *GroupBy {
	group := &GroupBy{Span: p.peek(0).Span}
	p.expect("GROUP", "BY")
	sets := [][]int{{}}
	plain := true
	for more := true; more; more = p.accept(",") {
		if p.seesGroupingSets() {
			sets = group.product(sets, p.groupingSets(group))
			plain = false
			continue
		}
		key := group.add(p.expression())
		for i := range sets {
			sets[i] = append(sets[i], key)
		}
	}
	switch {
	case !plain:
		group.Sets = sets
	case p.accept("WITH", "ROLLUP"):
		group.Sets = rollup(slices.Collect(slices.Chunk(sets[0], 1)))
	case p.accept("WITH", "CUBE"):
		group.Sets = group.cube(slices.Collect(slices.Chunk(sets[0], 1)))
	case p.sees("GROUPING", "SETS"):
		group.Sets = p.groupingSets(group)
	}
	return group
}

func (p *parser) seesGroupingSets() bool {
	return p.sees("ROLLUP", "(") || p.sees("CUBE", "(") || p.sees("GROUPING", "SETS")
}

func (p *parser) groupingSets(group *GroupBy) [][]int {
	defer p.restore(p.depth)
	p.deeper()
	set := func() []int { return p.groupingSet(group) }
	switch {
	case p.accept("ROLLUP"):
		return rollup(enclosed(p, set))
	case p.accept("CUBE"):
		return group.cube(enclosed(p, set))
	}
	p.expect("GROUPING", "SETS", "(")
	var sets [][]int
	for more := true; more; more = p.accept(",") {
		if p.seesGroupingSets() {
			sets = append(sets, p.groupingSets(group)...)
		} else {
			sets = append(sets, set())
		}
		group.limit(len(sets))
	}
	p.expect(")")
	return sets
}

// groupingSet: '(' (expression, …)? ')' | expression
func (p *parser) groupingSet(group *GroupBy) []int {
	key := func() int { return group.add(p.expression()) }
	if p.accept("(", ")") {
		return nil
	}
	if after := p.tokenAt(p.peek(0).partner + 1).key; p.is("(") && (after == "," || after == ")") {
		return enclosed(p, key)
	}
	return []int{key()}
}

func (g *GroupBy) add(key Expr) int {
	if len(g.Keys) == MaxGroupingSets {
		g.Refuse("GROUP BY lists more than %d expressions", MaxGroupingSets)
	}
	g.Keys = append(g.Keys, key)
	return len(g.Keys) - 1
}

func (g *GroupBy) limit(sets int) {
	if sets > MaxGroupingSets {
		g.Refuse("GROUP BY makes more than %d grouping sets; list the ones that you need", MaxGroupingSets)
	}
}

func (g *GroupBy) product(left, right [][]int) [][]int {
	g.limit(len(left) * len(right))
	var sets [][]int
	for _, a := range left {
		for _, b := range right {
			sets = append(sets, slices.Concat(a, b))
		}
	}
	return sets
}

func (g *GroupBy) cube(parts [][]int) [][]int {
	sets := [][]int{{}}
	for _, part := range parts {
		sets = g.product(sets, [][]int{part, nil})
	}
	return sets
}

func rollup(parts [][]int) [][]int {
	var sets [][]int
	for length := len(parts); length >= 0; length-- {
		sets = append(sets, slices.Concat(parts[:length]...))
	}
	return sets
}
