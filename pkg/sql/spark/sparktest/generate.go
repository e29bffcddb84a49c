package sparktest

import (
	_ "embed"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

//go:embed grammar.txt
var grammarText string

// rule is the forms that one kind of text can take. Leaves are used when the depth runs out.
type rule struct{ leaves, branches []string }

var (
	grammar = parseGrammar(grammarText)
	hole    = regexp.MustCompile(`<<(\w+)>>`)
)

func parseGrammar(text string) map[string]*rule {
	rules := map[string]*rule{}
	var current *rule
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\n")
		switch name, leaves, _ := strings.Cut(line, ":"); {
		case line == "" || line[0] == '#':
		case line[0] == ' ':
			current.branches = append(current.branches, strings.Split(strings.TrimSpace(line), " ; ")...)
		default:
			current = &rule{}
			rules[name] = current
			if leaves != "" {
				current.leaves = strings.Split(strings.TrimSpace(leaves), " ; ")
			}
		}
	}
	return rules
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// expand writes one form of a rule. Only a rule with both leaves and branches counts towards the depth.
func (g generator) expand(name string, depth int) string {
	r := grammar[name]
	forms := r.branches
	switch {
	case len(r.leaves) == 0:
	case len(forms) == 0 || depth <= 0 || g.IntN(5) == 0:
		forms, depth = r.leaves, 0
	default:
		depth--
	}
	return hole.ReplaceAllStringFunc(g.pick(forms...), func(match string) string {
		return g.expand(strings.Trim(match, "<>"), depth)
	})
}

// Generate makes queries over the table edges from grammar.txt. A seed always gives the same ones.
func Generate(seed uint64, count int) []Case {
	cases := make([]Case, count)
	for i := range cases {
		g := generator{rand.New(rand.NewPCG(seed, uint64(i)))}
		c := Case{ID: strconv.Itoa(i), Question: Question{SQL: g.expand("query", 1+g.IntN(3))}}
		c.Ordered = strings.Contains(c.SQL, "/* ordered */")
		if g.IntN(5) < 2 {
			c.ANSI = new(false)
		}
		if g.IntN(4) == 0 {
			c.Timezone = g.pick("America/New_York", "Europe/Berlin", "Asia/Kolkata", "Australia/Lord_Howe")
		}
		cases[i] = c
	}
	return cases
}
