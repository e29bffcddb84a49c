package fit

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// Plan is how a load's columns enter one table.
type Plan struct {
	Options
	Columns []Mapping // in the load's order
	// Where, if set, is a DuckDB condition for the only rows of a chunk that enter the table.
	Where string
	rules []rule
}

// Mapping is how one column of the load is converted for the table's column.
type Mapping struct {
	Source, Target string
	// SQL is a DuckDB expression over the chunk, of type Type. Once Check has passed, a plain cast
	// takes it to the target's type exactly.
	SQL  string
	Type contracts.Type
	Into Type // the target's
}

// Options are what a sink chooses about the matching.
type Options struct {
	Timezone string // the job's
	// Changes is set for a ChangeRows write, whose chunks have the id and the action beside the matched columns.
	Changes *contracts.RowChanges
	// Marked is connector.Load.Marked: if set, the chunks have contracts.MarkColumn beside the matched columns.
	Marked []string
	// Mirrors is contracts.Write.Mirrors: a column that has turned to text goes on taking decimals.
	Mirrors bool
}

// Match pairs the load's columns with the table's by name. It fails if a column's type cannot be converted at all.
func Match(schema contracts.Schema, table []Column, options Options) (*Plan, error) {
	plan := &Plan{Options: options}
	filled := map[string]string{}
	for _, source := range schema {
		target, err := findTarget(source.Name, table)
		if err != nil {
			return nil, err
		}
		if other, taken := filled[target.Name]; taken {
			return nil, fmt.Errorf("columns %q and %q both match the table's %q; rename one", other, source.Name, target.Name)
		}
		filled[target.Name] = source.Name
		c := conversion{
			Options: options, path: Path{source.Name}, sql: duck.Ident(source.Name), from: source.Type, to: target.Type,
		}
		if err := c.convert(); err != nil {
			return nil, err
		}
		plan.Columns = append(plan.Columns, Mapping{
			Source: source.Name, Target: target.Name, SQL: c.sql, Type: c.from, Into: target.Type,
		})
		plan.rules = append(plan.rules, plan.whereUnmarked(source.Name, plan.whereSet(source.Name, c.rules))...)
	}
	if options.Changes != nil {
		plan.requireOfInserts(table)
		return plan, nil
	}
	for _, column := range table {
		if _, found := filled[column.Name]; !found && !column.mayBeOmitted() {
			return nil, fmt.Errorf("the table's column %q (%s) has no default and takes no NULL, "+
				"and the rows have no such column; add it to the query, or give it a DEFAULT in the table",
				column.Name, column.Type.Name)
		}
	}
	return plan, nil
}

func (c Column) mayBeOmitted() bool { return c.HasDefault || c.Computed || c.Type.Nullable }

func findTarget(name string, table []Column) (Column, error) {
	var names, alike []string
	for _, column := range table {
		names = append(names, column.Name)
		if strings.EqualFold(column.Name, name) {
			alike = append(alike, column.Name)
		}
	}
	at := slices.Index(names, name)
	switch {
	case at >= 0:
	case len(alike) == 1:
		at = slices.Index(names, alike[0])
	case len(alike) > 1:
		return Column{}, fmt.Errorf("column %q could be any of the table's %q; spell it as the table does", name, alike)
	default:
		return Column{}, fmt.Errorf("the table has no column %q: add it to the table, or rename or drop it in the query%s",
			name, suggest.Hint(name, names))
	}
	if table[at].Computed {
		return Column{}, fmt.Errorf("the table computes its column %q itself; leave it out of the query", table[at].Name)
	}
	return table[at], nil
}

// Targets names the table's columns that the load fills.
func (p *Plan) Targets() []string {
	names := make([]string, len(p.Columns))
	for i, column := range p.Columns {
		names[i] = column.Target
	}
	return names
}

// TargetsOf names the table's columns that those of the load go into.
func (p *Plan) TargetsOf(sources []string) []string {
	names := slices.Clone(sources)
	for i, source := range sources {
		if at := slices.IndexFunc(p.Columns, func(m Mapping) bool { return strings.EqualFold(m.Source, source) }); at >= 0 {
			names[i] = p.Columns[at].Target
		}
	}
	return names
}

// Checks reports whether the types leave anything for Check to find.
func (p *Plan) Checks() bool { return len(p.rules) > 0 }

// Select is the DuckDB query for the converted rows of the files, under the table's column names.
func (p *Plan) Select(files ...string) string {
	columns := make([]string, len(p.Columns))
	for i, column := range p.Columns {
		columns[i] = column.SQL + " AS " + duck.Ident(column.Target)
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + p.From(files...)
}

// From is all that follows that word in a query for the rows of the files that enter the table.
func (p *Plan) From(files ...string) string {
	if p.Where == "" {
		return Scan(files...)
	}
	return Scan(files...) + " WHERE " + p.Where
}

// Scan reads chunks, taking nothing from the names of their folders.
func Scan(files ...string) string {
	return "read_parquet(" + duck.Files(files...) + ", hive_partitioning = false)"
}

// Findings is what Check saw in a chunk.
type Findings struct {
	Misfits []*Misfit // one for each rule that was broken
}

// Err is the first misfit, if there is one.
func (f Findings) Err() error {
	if len(f.Misfits) == 0 {
		return nil
	}
	return f.Misfits[0]
}

// Check applies all rules in one pass over the columns that have any.
func (p *Plan) Check(ctx context.Context, session *sql.Conn, files ...string) (Findings, error) {
	var findings Findings
	if !p.Checks() {
		return findings, nil
	}
	offenders := make([]sql.NullString, len(p.rules))
	var selected []string
	var results []any
	for i, rule := range p.rules {
		selected = append(selected, "any_value("+rule.offender+")")
		results = append(results, &offenders[i])
	}
	query := "SELECT " + strings.Join(selected, ", ") + " FROM " + Scan(files...)
	if err := session.QueryRowContext(ctx, query).Scan(results...); err != nil {
		return findings, fmt.Errorf("check the values of a chunk: %w", err)
	}
	for i, offender := range offenders {
		if offender.Valid {
			misfit := p.rules[i].misfit
			misfit.Value = offender.String
			findings.Misfits = append(findings.Misfits, &misfit)
		}
	}
	return findings, nil
}

// Path leads to a column, or on to a field, an element, a key or a value inside it.
type Path []string

// The steps of a Path into arrays and maps.
const (
	ElementStep = "element"
	KeyStep     = "key"
	ValueStep   = "value"
)

// To is the path one step further in.
func (p Path) To(step string) Path { return append(slices.Clone(p), step) }

func (p Path) String() string { return strings.Join(p, ".") }

// Misfit is a value that the target would not hold exactly.
type Misfit struct {
	Path   Path
	Depth  int // how many arrays and maps lie around the value
	Value  string
	Null   bool
	Source contracts.Kind // as the value came
	Target string         // the type
	Reason string
	Remedy string
}

func (m *Misfit) Error() string {
	value := fmt.Sprintf("the value %.80q", excerpt.Text(m.Value))
	if m.Null {
		value = "NULL"
	}
	return fmt.Sprintf("column %q: %s does not fit %.120s, which %s; %s", m.Path, value, m.Target, m.Reason, m.Remedy)
}

// Unchanged is the plan for a table that has the load's own columns and types.
func Unchanged(schema contracts.Schema) *Plan {
	plan := &Plan{}
	for _, c := range schema {
		plan.Columns = append(plan.Columns, Mapping{Source: c.Name, Target: c.Name, SQL: duck.Ident(c.Name), Type: c.Type})
	}
	return plan
}
