package main

import (
	"fmt"
	"math"
	"os"
	"strings"
	"text/tabwriter"
	"time"
)

// The goals for processor time, as multiples of the peers'.
const (
	kindGoal     = 2.5
	kindMeanGoal = 1.6
	tpchGoal     = 1.2
)

// figure is a result that has a goal.
type figure struct {
	workload, what string
	value          float64
	goal           goal
}

type goal struct {
	limit   float64
	isLower bool
}

func atMost(limit float64) goal { return goal{limit: limit} }

func atLeast(limit float64) goal { return goal{limit: limit, isLower: true} }

func (g goal) String() string {
	if g.isLower {
		return fmt.Sprintf("at least %.4g", g.limit)
	}
	return fmt.Sprintf("at most %.4g", g.limit)
}

func (g goal) verdict(value float64) string {
	if g.isLower && value < g.limit || !g.isLower && value > g.limit {
		return "missed"
	}
	return "met"
}

func (t *trial) record(what string, value float64, g goal) {
	t.figures = append(t.figures, figure{workload: t.name, what: what, value: value, goal: g})
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

func printCosts(title string, contenders []contender, costs []cost) {
	lines := []string{title + "\twall s\tprocessor s\tof the client\tof servers\tpeak MB"}
	for i, c := range costs {
		peak := "-"
		if c.peak > 0 {
			peak = fmt.Sprintf("%.0f", megabytes(c.peak))
		}
		lines = append(lines, fmt.Sprintf("  %s\t%.2f\t%.2f\t%.2f\t%.2f\t%s", contenders[i].name,
			c.elapsed.Seconds(), c.processor().Seconds(), c.client.Seconds(), c.servers.Seconds(), peak))
	}
	printTable(lines)
}

func printFigures(figures []figure) {
	if len(figures) == 0 {
		return
	}
	lines := []string{"workload\tfigure\tvalue\tgoal\t"}
	for _, f := range append(figures, meanOfKinds(figures)...) {
		lines = append(lines,
			fmt.Sprintf("%s\t%s\t%.2f\t%s\t%s", f.workload, f.what, f.value, f.goal, f.goal.verdict(f.value)))
	}
	printTable(lines)
}

// meanOfKinds returns the geometric mean of the group "kinds", or nothing if none of it ran.
func meanOfKinds(figures []figure) []figure {
	var logarithms, count float64
	for _, f := range figures {
		if strings.HasPrefix(f.workload, "kinds/") {
			logarithms += math.Log(f.value)
			count++
		}
	}
	if count == 0 {
		return nil
	}
	what := fmt.Sprint("geometric mean of ", count)
	return []figure{{workload: "kinds", what: what, value: math.Exp(logarithms / count), goal: atMost(kindMeanGoal)}}
}

// printTable aligns lines whose cells are separated by tabs.
func printTable(lines []string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprint(table, strings.Join(lines, "\n"), "\n\n")
	_ = table.Flush() // there is nowhere left to report a closed output
}
