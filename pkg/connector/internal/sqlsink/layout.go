package sqlsink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// needs are what a load's values ask of the table's columns, beyond what their types do.
type needs struct {
	// Outgrown names the load's columns that need a wider type.
	Outgrown []string `json:"outgrown,omitempty"`
	// Nulls and Texts name the table's columns that must give up the NOT NULL or the UUID which their source declared.
	Nulls []string `json:"nulls,omitempty"`
	Texts []string `json:"texts,omitempty"`
}

// layout is how a load enters its table.
type layout struct {
	// table has the columns that the target will have.
	table   Table
	changes []Change
	plan    *fit.Plan
}

// fitting matches one load with its table. It needs no connection.
type fitting struct {
	dialect Dialect
	load    connector.Load // without change columns
}

// model is rigid, since a new type makes the server write the table anew while its readers wait.
func (f fitting) model(t Table) drift.Table {
	model := drift.Table{Own: t.isOwn(), Rigid: true, Blank: t.Blank, ChecksDigits: true}
	for _, c := range t.Columns {
		model.Columns = append(model.Columns, drift.Column{
			Name: c.Name, Shown: c.Type, Type: f.dialect.Fit(c).Holder(), Fixed: c.Fixed, Filled: c.HasDefault || c.Generated,
		})
	}
	return model
}

func (f fitting) arrange(target Table, n needs) (l layout, err error) {
	if target.Missing() {
		l.table, err = f.newTable(target)
	} else {
		l.changes, err = f.changes(target, n)
		l.table = target.with(l.changes)
	}
	if err == nil {
		l.plan, err = f.match(l.table)
	}
	if err != nil {
		return l, f.model(target).Explain(f.load, err)
	}
	return l, f.checkPartitions(l)
}

func (f fitting) match(t Table) (*fit.Plan, error) {
	columns := make([]fit.Column, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = fit.Column{Name: c.Name, Type: f.dialect.Fit(c), HasDefault: c.HasDefault, Computed: c.Generated}
		columns[i].Type.Nullable = c.Nullable
	}
	options := fit.Options{
		Timezone: f.load.Timezone, Changes: f.load.Write.Changes, Marked: f.load.Marked, Mirrors: f.load.Write.Mirrors,
	}
	return fit.Match(f.load.Schema, columns, options)
}

func (f fitting) declared(column string) contracts.Declared {
	at := slices.IndexFunc(f.load.Declared, func(d contracts.Declared) bool { return strings.EqualFold(d.Column, column) })
	if at < 0 {
		return contracts.Declared{}
	}
	return f.load.Declared[at]
}

// newTable returns a missing target as the load creates it.
func (f fitting) newTable(t Table) (Table, error) {
	if f.load.Write.Mode == contracts.ChangeRows {
		return t, connector.RowsChanged(f.load.Write)
	}
	t.Comment = f.createdComment()
	for _, source := range f.load.Schema {
		declared := f.declared(source.Name)
		source.Type = source.Type.ReplaceVoid(contracts.String)
		column, err := f.dialect.NewColumn(f.load, source, declared.UUID && source.Type.Kind == contracts.String)
		if err != nil {
			return t, err
		}
		column.Nullable = !declared.NotNull
		if declared.NotNull || declared.UUID {
			column.Comment = declaredComment
		}
		t.Columns = append(t.Columns, column)
	}
	t.Columns[0].Comment = strings.TrimSpace(connector.CreatedComment + " " + t.Columns[0].Comment)
	return t, nil
}

// retyped returns a column, which may be a new one, with the database's type for one of Spark's.
func (f fitting) retyped(c Column, to contracts.Type) (Column, error) {
	typed, err := f.dialect.NewColumn(f.load, contracts.Column{Name: c.Name, Type: to}, false)
	c.Type = typed.Type
	c.Base = typed.Base
	c.Fixed = typed.Fixed
	c.Collation = typed.Collation
	return c, err
}

func (f fitting) changes(target Table, n needs) (changes []Change, err error) {
	drifted, err := f.model(target).SparkChanges(f.load, n.Outgrown)
	if err != nil {
		return nil, err
	}
	for _, name := range n.Texts {
		text := contracts.Of(contracts.String)
		drifted = append(drifted, drift.Change{Column: name, From: target.Column(name).Type, To: text})
	}
	for _, d := range drifted {
		change := Change{From: target.Column(d.Column), To: target.Column(d.Column), Blank: d.Blank}
		if d.From == "" {
			change.To = Column{Name: d.Column, Nullable: true}
		}
		if change.To, err = f.retyped(change.To, d.To); err != nil {
			return nil, err
		}
		change.note = d.Note(change.To.Type)
		changes = append(changes, change)
	}
	for _, name := range n.Nulls {
		at := slices.IndexFunc(changes, func(c Change) bool { return c.To.Name == name })
		if at < 0 {
			at = len(changes)
			changes = append(changes, Change{From: target.Column(name), To: target.Column(name)})
			changes[at].note = fmt.Sprintf("changed the column %q", name)
		}
		changes[at].To.Nullable = true
		changes[at].note += ", so that it takes NULL"
	}
	return changes, nil
}

// loosens reports whether the load may take from a column what its source once declared.
func (f fitting) loosens(target Table, c Column) bool {
	return strings.Contains(c.Comment, declaredComment) && f.model(target).Evolves(f.load)
}

// valuesDecide reports whether the load's values may call for a change that its types do not.
func (f fitting) valuesDecide(target Table) bool {
	if target.Missing() {
		return false
	}
	mayBreak := func(c Column) bool {
		declared := f.declared(c.Name)
		isKept := (c.Nullable || declared.NotNull) && (!f.isUUID(c) || declared.UUID)
		return !isKept && f.loosens(target, c)
	}
	least, _ := f.model(target).SparkChanges(f.load, nil) // arrange reports the error
	most, _ := f.model(target).SparkChanges(f.load, f.load.Schema.Names())
	return len(most) > len(least) || slices.ContainsFunc(target.Columns, mayBreak)
}

func (f fitting) isUUID(c Column) bool { return f.dialect.Fit(c).Pattern == fit.UUIDPattern }

// check returns what the parts need of the table, and fails unless all values fit once it has that.
func (f fitting) check(ctx context.Context, target Table, parts []connector.Part) (n needs, err error) {
	doubtful, err := f.doubtful(ctx, target, parts)
	if err != nil || len(doubtful) == 0 {
		return n, err
	}
	session, err := fit.Open(ctx, f.load.Timezone)
	if err != nil {
		return n, err
	}
	defer session.Close()
	for {
		n.Outgrown, err = f.model(target).Settle(ctx, session, f.load, doubtful, func(outgrown []string) (*fit.Plan, error) {
			l, err := f.arrange(target, needs{Outgrown: outgrown, Nulls: n.Nulls, Texts: n.Texts})
			return l.plan, err
		})
		misfit, isMisfit := errors.AsType[*fit.Misfit](err)
		if !isMisfit {
			return n, err
		}
		found, _ := f.model(target).Find(misfit.Path[0])
		column := target.Column(found.Name)
		switch {
		case !f.loosens(target, column):
			return n, err
		case misfit.Null && !slices.Contains(n.Nulls, column.Name):
			n.Nulls = append(n.Nulls, column.Name)
		case f.isUUID(column) && !slices.Contains(n.Texts, column.Name):
			n.Texts = append(n.Texts, column.Name)
		default:
			return n, err
		}
	}
}

// doubtful leaves out the parts that surely fit the table as it is.
func (f fitting) doubtful(ctx context.Context, target Table, parts []connector.Part) (rest []connector.Part, _ error) {
	l, err := f.arrange(target, needs{})
	if err != nil || !l.plan.Checks() {
		return nil, err
	}
	for _, part := range parts {
		file, err := part.Fetch(ctx)
		if err != nil {
			return nil, err
		}
		if !f.dialect.SurelyFits(l.plan, file) {
			rest = append(rest, part)
		}
	}
	return rest, nil
}

// fetchingOnce returns parts that fetch their files only the first time.
func fetchingOnce(parts ...connector.Part) []connector.Part {
	parts = slices.Clone(parts)
	for i, part := range parts {
		var file string
		parts[i].Fetch = func(ctx context.Context) (_ string, err error) {
			if file == "" {
				file, err = part.Fetch(ctx)
			}
			return file, err
		}
	}
	return parts
}
