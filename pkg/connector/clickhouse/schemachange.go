package clickhouse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// typeNeeds lists the columns whose values, and not just their types, need a wider type than the table has.
type typeNeeds struct {
	Wide     widePaths `json:"wide,omitempty"`
	Outgrown []string  `json:"outgrown,omitempty"` // columns with a value that does not fit; see drift.Table.Changes
	Flags    nullFlags `json:"flags,omitempty"`
	// Repeating are the columns that a new table has as LowCardinality.
	Repeating []string `json:"repeating,omitempty"`
	// Nulls and Texts are the columns with a value that breaks the NOT NULL or the UUID of their source.
	Nulls []string `json:"nulls,omitempty"`
	Texts []string `json:"texts,omitempty"`
}

func (n typeNeeds) size() int {
	return len(n.Wide) + len(n.Outgrown) + len(n.Flags) + len(n.Repeating) + len(n.Nulls) + len(n.Texts)
}

// comment is the literal in which a staging table keeps the needs.
func (n typeNeeds) comment() string {
	text, _ := json.Marshal(n) // names and numbers always have a JSON form
	return literal(string(text))
}

func (n typeNeeds) with(other typeNeeds) typeNeeds {
	return typeNeeds{
		Wide: n.Wide.with(other.Wide...), Outgrown: union(n.Outgrown, other.Outgrown), Flags: n.Flags.with(other.Flags...),
		Repeating: union(n.Repeating, other.Repeating), Nulls: union(n.Nulls, other.Nulls),
		Texts: union(n.Texts, other.Texts),
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// needsFor adds to n the wider types that may hold the values which did not fit.
func (s *destination) needsFor(n typeNeeds, findings fit.Findings) typeNeeds {
	for _, misfit := range findings.Misfits {
		n.Flags = n.Flags.with(s.flagFor(misfit)...)
	}
	if !s.target.missing() && !s.model.Evolves(s.load) {
		return n
	}
	more := s.brokenDeclarations(findings)
	more.Outgrown = drift.Outgrown(nil, findings)
	for _, misfit := range findings.Misfits {
		if s.canWiden(misfit) {
			more = more.with(typeNeeds{Wide: widePaths{misfit.Path}, Outgrown: misfit.Path[:1]})
		}
	}
	if s.target.missing() {
		more.Outgrown = nil
	}
	return n.with(more)
}

// canWiden reports whether the server has a type that would hold what the usual one does not.
func (t capabilities) canWiden(misfit *fit.Misfit) bool {
	if misfit.Null {
		return t.nullTuples && strings.HasPrefix(misfit.Target, "Tuple(")
	}
	return t.farTimes && misfit.Source == contracts.Date && strings.Contains(misfit.Target, nearDate)
}

// inspectColumns reads the target's columns, from which changes works out what the load alters.
func (s *destination) inspectColumns(ctx context.Context) (err error) {
	if s.target.missing() {
		return nil
	}
	if s.existing, err = s.columns(ctx, s.target.name); err != nil {
		return err
	}
	marked := slices.ContainsFunc(s.existing, func(c column) bool {
		return strings.HasPrefix(c.comment, connector.CreatedComment)
	})
	s.model = drift.Table{
		Own:          marked || strings.Contains(s.target.comment, connector.CreatedComment),
		Rigid:        s.whyNotWiden() != "",
		ChecksDigits: true,
		ChecksScale:  true,
	}
	for _, c := range s.existing {
		holder, plain := s.sparkType(fit.Path{c.Name}, c.Type)
		s.model.Columns = append(s.model.Columns, drift.Column{
			Name: c.Name, Shown: c.Type.Name, Type: holder, Fixed: !plain || c.Computed, Filled: c.HasDefault,
		})
	}
	for _, name := range s.model.MaybeBlank(s.load) {
		var filled bool
		query := fmt.Sprintf("SELECT toBool(count()) FROM (SELECT 1 FROM %s WHERE %s IS NOT NULL LIMIT 1)",
			s.qualified(s.target.name), ident(name))
		if err := s.queryRow(ctx, query, &filled); err != nil {
			return err
		}
		if !filled {
			s.model.Blank = append(s.model.Blank, name)
		}
	}
	return nil
}

// sparkType returns Spark's type for a column's. The type is plain if Millrace would create the column just so, which
// means that it can be widened without losing range or meaning. Places that are wide already are added to s.wide.
func (s *destination) sparkType(path fit.Path, t fit.Type) (_ contracts.Type, plain bool) {
	plain = !strings.Contains(t.Name, "LowCardinality(") && !strings.Contains(t.Name, "AggregateFunction(") &&
		!strings.HasPrefix(t.Name, "Nested(")
	inner := func(step string, t fit.Type) contracts.Type {
		holder, innerPlain := s.sparkType(path.To(step), t)
		plain = plain && innerPlain && step != ""
		return holder
	}
	holder := t.Holder()
	switch t.Class {
	case fit.Array:
		holder = contracts.ArrayOf(inner(fit.ElementStep, *t.Elem))
	case fit.Map:
		holder = contracts.MapOf(inner(fit.KeyStep, *t.Key), inner(fit.ValueStep, *t.Elem))
	case fit.Struct:
		for i, field := range t.Fields {
			holder.Fields[i].Type = inner(field.Name, field.Type)
		}
		if t.Nullable {
			s.wide = s.wide.with(path)
		}
	case fit.Instant:
		plain = plain && t.Zone == "UTC" && t.Scale <= 6
		if s.model.Own && strings.Contains(t.Name, farDate) {
			holder = contracts.Of(contracts.Date)
			s.wide = s.wide.with(path)
		}
	default:
		plain = plain && (holder.Kind != contracts.String || t.Class == fit.Bytes && t.Length == 0)
	}
	return holder, plain
}

// change is a drift.Change with ClickHouse's name for the new type.
type change struct {
	drift.Change
	Type string
}

func (c change) widens() bool { return c.From != "" }

func (c change) addsFlag() bool { return strings.HasPrefix(c.Column, nullFlagPrefix) }

func (c change) note() string {
	if c.addsFlag() {
		return flagNote(c.Column)
	}
	return c.Note(c.Type)
}

func (c change) command() string {
	if c.widens() {
		return "MODIFY COLUMN " + ident(c.Column) + " " + c.Type
	}
	return "ADD COLUMN IF NOT EXISTS " + c.newColumn()
}

// newColumn is the definition of a column that is added.
func (c change) newColumn() string {
	return ident(c.Column) + " " + c.Type + commentClause(withLabel("", c.To, c.Type))
}

// changes lists how the inspected target must change for the load. It fails if the table cannot.
func (s *destination) changes(n typeNeeds) (changes []change, err error) {
	if s.target.missing() {
		return nil, nil
	}
	planned, err := s.model.Changes(s.load, n.Outgrown)
	if err != nil {
		return nil, s.model.Explain(s.load, err)
	}
	for _, p := range planned {
		c := change{Change: p}
		wide := s.wide.with(n.Wide...)
		if p.Blank && p.To.Kind == contracts.Struct && s.nullTuples { // the stored rows are to stay NULL
			wide = wide.with(fit.Path{p.Column})
		}
		if c.Type, err = wide.typeName(fit.Path{p.Column}, p.To); err != nil {
			return nil, err
		}
		if c.widens() && !c.Blank && !strings.HasPrefix(c.From, "Nullable(") && p.To.Kind != contracts.Struct {
			c.Type = withoutNullable(c.Type)
		}
		changes = append(changes, c)
	}
	changes = slices.DeleteFunc(s.withLoosened(changes, n), func(c change) bool { return c.Type == c.From })
	for _, c := range changes {
		if err := s.checkChange(c); err != nil {
			return nil, err
		}
	}
	return append(changes, s.flagChanges(n.Flags.with(flagsOfBlanks(changes)...))...), nil
}

func (s *destination) checkChange(c change) error {
	reason := ""
	if !s.target.mergeTree() {
		reason = "is a " + s.target.engine + " table"
	} else if c.widens() {
		reason = s.whyNotWiden()
	}
	if reason == "" {
		return nil
	}
	err := fmt.Errorf("the rows need the column %q as %s, but %s %s, so Millrace does not alter it; "+
		"do it yourself: ALTER TABLE %s %s",
		c.Column, c.Type, s.load.Write.Table, reason, s.qualified(s.target.name), c.command())
	return s.model.Explain(s.load, err)
}

// whyNotWiden says what keeps a copy with wider columns from taking the target's place, or is "".
func (s *destination) whyNotWiden() string {
	switch t := s.target; {
	case len(t.views) > 0:
		return fmt.Sprintf("feeds the views %v, whose own columns would cut wider values short", t.views)
	case t.replicated():
		return "has replicas"
	case !s.exchanges:
		return "is in a database without EXCHANGE TABLES"
	case t.engine != "MergeTree" && (s.load.Write.Mode != contracts.Overwrite || !t.mergeTree()):
		return "is a " + t.engine + " table"
	default:
		return ""
	}
}

// changedColumns is the target's list of columns, indexes and projections, with the changes.
func (t table) changedColumns(changes []change) (string, error) {
	list, rest := "", t.create
	for !strings.HasPrefix(list, "(") && rest != "" {
		list, rest = syntax.Cut(rest)
	}
	_, elements := syntax.Split(list)
	for _, c := range changes {
		if !c.widens() {
			elements = append(elements, c.newColumn())
			continue
		}
		at := slices.IndexFunc(elements, func(element string) bool {
			name, rest := syntax.Word(element)
			return name == c.Column && strings.HasPrefix(rest, " "+c.From)
		})
		if at < 0 {
			return "", retryable.Mark(errors.New("the table was altered while its columns were read"))
		}
		_, rest := syntax.Word(elements[at])
		elements[at] = ident(c.Column) + " " + c.Type + strings.TrimPrefix(rest, " "+c.From)
	}
	return "(" + strings.Join(elements, ", ") + ")", nil
}

func changeCommands(changes []change) (commands []string) {
	for _, c := range changes {
		commands = append(commands, c.command())
	}
	return commands
}

// addColumns costs nothing, as the server gives the old rows NULL without rewriting them.
func (p *publisher) addColumns(ctx context.Context) error {
	if p.target.definition() != p.Definition { // an earlier attempt has added them
		return nil
	}
	if err := p.checkNoOtherWriter(ctx); err != nil {
		return err
	}
	if p.Snapshot != nil {
		// So that a write which is bound to fail leaves the definition as it is.
		if err := p.checkCopiedPartitions(ctx); err != nil {
			return err
		}
	}
	if err := p.alter(ctx, p.target.name, changeCommands(p.Changes)); err != nil {
		return err
	}
	return p.refreshTarget(ctx)
}

// gainedColumns reports whether an earlier attempt's addColumns explains that the target's definition has changed.
func (p *publisher) gainedColumns(ctx context.Context) (bool, error) {
	if len(p.Changes) == 0 || p.Method == byExchange {
		return false, nil
	}
	same := func(a, b column) bool { return a.Name == b.Name && a.Type.Name == b.Type.Name }
	has, err := p.columns(ctx, p.target.name)
	if err != nil {
		return false, err
	}
	wants, err := p.columns(ctx, p.source)
	if err == nil && len(wants) == 0 {
		err = errTableGone(p.source)
	}
	return slices.EqualFunc(has, wants, same), err
}
