package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
)

// ClickHouse has no NULL for an array or a map. So a NULL one is stored as empty, and a flag column beside it says
// that it was NULL. The table gains that column when a load first has such a NULL. It is MATERIALIZED, which hides it
// from SELECT * and from an INSERT without a list of columns. For a place inside arrays or maps, the flags are in
// arrays of the same shape.

const nullFlagPrefix = "_millrace_null_"

// nullFlag is the flag column for one place in a column's type.
type nullFlag struct {
	Name  string `json:"name"`
	Depth int    `json:"depth,omitempty"` // how many arrays and maps lie around the place
}

// A colon joins the steps of a path. A dot would make the server take the column for part of a Nested one.
var stepEscaper = strings.NewReplacer("%", "%25", ":", "%3a", ".", "%2e")

func nullFlagName(path fit.Path) string {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = stepEscaper.Replace(strings.ToLower(step))
	}
	return nullFlagPrefix + strings.Join(steps, ":")
}

func (c column) isNullFlag() bool { return c.Computed && strings.HasPrefix(c.Name, nullFlagPrefix) }

// definition is all that follows the column's name.
func (f nullFlag) definition() string {
	if f.Depth == 0 {
		return "Bool MATERIALIZED false"
	}
	return strings.Repeat("Array(", f.Depth) + "Bool" + strings.Repeat(")", f.Depth) + " MATERIALIZED []"
}

func flagNote(name string) string {
	return fmt.Sprintf("NULL arrays or maps are stored as empty ones, and marked in the hidden column %q", name)
}

// nullFlags are sorted by name, so that tables with the same flags have the same definition.
type nullFlags []nullFlag

// with returns the union, without changing f.
func (f nullFlags) with(more ...nullFlag) nullFlags {
	all := slices.Concat(f, more)
	slices.SortFunc(all, func(a, b nullFlag) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(all)
}

// flagChanges adds those of the flag columns that the target lacks.
func (s *destination) flagChanges(flags nullFlags) (changes []change) {
	for _, flag := range flags {
		if !slices.ContainsFunc(s.existing, func(c column) bool { return c.Name == flag.Name }) {
			added := drift.Change{Column: flag.Name, To: contracts.Of(contracts.Boolean)}
			changes = append(changes, change{Change: added, Type: flag.definition()})
		}
	}
	return changes
}

func isCollection(t fit.Type) bool { return t.Class == fit.Array || t.Class == fit.Map }

// flagFor returns the flag column that would let a NULL array or map in. If there can be none, it gives the misfit
// the remedy for that.
func (s *destination) flagFor(misfit *fit.Misfit) []nullFlag {
	if !misfit.Null || !isCollection(s.parseType(misfit.Target)) {
		return nil
	}
	misfit.Remedy = "make it an empty one in the query, as with coalesce(x, array()) or coalesce(x, map())"
	// A key or a partition would not tell NULL from empty.
	partitionBy := partitionby.Texts(partitionby.Parse(s.load.Write.PartitionBy, s.load.Schema))
	identifying := slices.Concat(s.load.Write.Key, partitionBy)
	if slices.ContainsFunc(identifying, func(name string) bool { return strings.EqualFold(name, misfit.Path[0]) }) {
		return nil
	}
	if !s.target.missing() && !s.target.mergeTree() {
		return nil
	}
	if !s.target.missing() && !s.model.Own && !s.model.Evolves(s.load) {
		misfit.Remedy += ", or add `on_schema_change: evolve` to the write, which keeps NULL in a hidden column"
		return nil
	}
	return []nullFlag{{Name: nullFlagName(misfit.Path), Depth: misfit.Depth}}
}

// withNullFlags makes the arrays and maps in t Nullable for which there is a flag column.
func withNullFlags(path fit.Path, t fit.Type, exists func(flag string) bool) fit.Type {
	if isCollection(t) && exists(nullFlagName(path)) {
		t.Nullable = true
	}
	if t.Key != nil {
		t.Key = new(withNullFlags(path.To(fit.KeyStep), *t.Key, exists))
	}
	if t.Elem != nil {
		t.Elem = new(withNullFlags(path.To(itemStep(t)), *t.Elem, exists))
	}
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		t.Fields[i].Type = withNullFlags(path.To(field.Name), field.Type, exists)
	}
	return t
}

func itemStep(collection fit.Type) string {
	if collection.Class == fit.Map {
		return fit.ValueStep
	}
	return fit.ElementStep
}

// flagMappings fills the flag columns for a value of the type, which is given as DuckDB's SQL.
func flagMappings(path fit.Path, sql string, t fit.Type) (flags []fit.Mapping) {
	inItems := func(list, step string, t fit.Type) {
		item := fmt.Sprint("_millrace_null", len(path))
		for _, flag := range flagMappings(path.To(step), item, t) {
			flag.SQL = fmt.Sprintf("coalesce(list_transform(%s, lambda %s: %s), [])", list, item, flag.SQL)
			flag.Type = contracts.ArrayOf(flag.Type)
			flags = append(flags, flag)
		}
	}
	if isCollection(t) && t.Nullable {
		name := nullFlagName(path)
		flags = append(flags, fit.Mapping{Target: name, SQL: "(" + sql + " IS NULL)", Type: contracts.Of(contracts.Boolean)})
	}
	switch t.Class {
	case fit.Array:
		inItems(sql, fit.ElementStep, *t.Elem)
	case fit.Map:
		inItems("map_keys("+sql+")", fit.KeyStep, *t.Key)
		inItems("map_values("+sql+")", fit.ValueStep, *t.Elem)
	case fit.Struct:
		for i, field := range t.Fields {
			extracted := fmt.Sprintf("struct_extract_at(%s, %d)", sql, i+1)
			flags = append(flags, flagMappings(path.To(field.Name), extracted, field.Type)...)
		}
	}
	return flags
}

// flagsOfBlanks are for the columns that held only NULL, and that the changes turn into arrays or maps.
func flagsOfBlanks(changes []change) (flags nullFlags) {
	for _, c := range changes {
		if c.Blank && (c.To.Kind == contracts.Array || c.To.Kind == contracts.Map) {
			flags = flags.with(nullFlag{Name: nullFlagName(fit.Path{c.Column})})
		}
	}
	return flags
}

// selectWithFlags is the select list for a read of a whole table that has these flag columns.
func selectWithFlags(flags []string) string {
	if len(flags) == 0 {
		return "*"
	}
	// The user's profile may put MATERIALIZED columns into the asterisk.
	return fmt.Sprintf("* EXCEPT (%[1]s), %[1]s", identList(flags))
}

// nullFlagsOf lists the flag columns of the table that a read names, if it names one.
func (s *Server) nullFlagsOf(ctx context.Context, named string) ([]string, error) {
	if named == "" {
		return nil, nil
	}
	database, table, err := connector.SplitTable(named)
	if err != nil {
		return nil, err
	}
	query := fmt.Sprintf("SELECT name FROM system.columns WHERE database = %s AND table = %s "+
		"AND default_kind = 'MATERIALIZED' AND startsWith(name, %s)",
		databaseName(database), literal(table), literal(nullFlagPrefix))
	// An aggregate of no rows would have no answer under a profile with empty_result_for_aggregation_by_empty_set.
	return s.queryTexts(ctx, query)
}

// applyNullFlags makes the places in a read's columns Nullable whose flags it selects. It takes those flags out, and
// also the hidden ones, which the read did not ask for.
func applyNullFlags(columns []fit.Column, hidden []string) []fit.Column {
	hidden = slices.Clone(hidden)
	use := func(flag string) bool {
		hidden = append(hidden, flag)
		return slices.ContainsFunc(columns, func(c fit.Column) bool { return c.Name == flag })
	}
	for i, c := range columns {
		columns[i].Type = withNullFlags(fit.Path{c.Name}, c.Type, use)
	}
	return slices.DeleteFunc(columns, func(c fit.Column) bool { return slices.Contains(hidden, c.Name) })
}
