package scd2

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// layout says in which types the load's rows and the stored ones meet. Those are the target's, so that two values are
// equal if it would store them alike.
//
// In the workspace a row of either is packed into a few columns, so that the queries are the same for all tables:
//
//	k      the key: its one column, or a struct of them
//	t      a time, in microseconds; a version has since and until
//	state  a struct of the values that are compared; NULL where the key is absent
//	c      the value of changed_at, which is stored but not compared
type layout struct {
	// columns are the load's. The others are parts of them.
	columns, key, values contracts.Schema
	changedAt            *contracts.Column
	validity             contracts.Type
	// stored has the target's own columns, and none if it is missing.
	stored contracts.Schema
	// natives has a database's names for their types.
	natives map[string]string
	// rows converts the load's columns, and dates its changed_at to the type of the validity.
	rows, dates *fit.Plan
}

// dated returns the load's columns, and the two that the history adds in the type that the load gives them.
func dated(load connector.Load) contracts.Schema {
	columns := load.WithoutChangeColumns().Schema
	validity := contracts.Of(contracts.Date)
	if at := columns.Index(load.Write.ChangedAt); at >= 0 {
		validity = columns[at].Type
	}
	return withValidity(columns, validity)
}

func withValidity(columns contracts.Schema, validity contracts.Type) contracts.Schema {
	return slices.Concat(columns, contracts.Schema{
		{Name: contracts.ValidFromColumn, Type: validity}, {Name: contracts.ValidToColumn, Type: validity},
	})
}

// maybeBlank names the stored text columns that the load brings in another type. Where the versions have no value in
// one, it keeps the load's type, and the target's sink may change the column as it would for an upsert.
func maybeBlank(load connector.Load, stored contracts.Schema) (names []string) {
	for _, column := range dated(load) {
		at := stored.Index(column.Name)
		isText := column.Type.ReplaceVoid(contracts.String).Kind == contracts.String
		if at >= 0 && stored[at].Type.Kind == contracts.String && !isText {
			names = append(names, column.Name)
		}
	}
	return names
}

func newLayout(load connector.Load, target contracts.Manifest, blank []string) (l layout, err error) {
	stored := target.Schema
	for _, name := range slices.Concat(load.Write.Key, []string{contracts.ValidFromColumn, contracts.ValidToColumn}) {
		if len(stored) > 0 && stored.Index(name) < 0 {
			return l, fmt.Errorf("the table has no column %q, so it holds no history by (%s); write to a new table, "+
				"or add that column and fill it", name, strings.Join(load.Write.Key, ", "))
		}
	}
	var met contracts.Schema
	for _, column := range dated(load) {
		at := stored.Index(column.Name)
		if at >= 0 && !slices.Contains(blank, column.Name) {
			column.Type = drift.Common(stored[at].Type, column.Type, load.Timezone)
		}
		column.Type = column.Type.ReplaceVoid(contracts.String)
		met = append(met, column)
	}
	count := len(met) - 2
	l = layout{columns: met[:count], stored: stored, natives: nativesOf(target)}
	l.validity = drift.Common(met[count].Type, met[count+1].Type, load.Timezone)
	for _, name := range load.Write.Key {
		l.key = append(l.key, l.columns[l.columns.Index(name)])
	}
	for _, column := range l.columns {
		switch {
		case strings.EqualFold(column.Name, load.Write.ChangedAt):
			l.changedAt = &column
		case l.key.Index(column.Name) < 0:
			l.values = append(l.values, column)
		}
	}
	return l, l.match(load.WithoutChangeColumns())
}

// match plans the conversions of the load's values.
func (l *layout) match(load connector.Load) (err error) {
	options := fit.Options{Timezone: load.Timezone}
	if load.Marked != nil {
		options.Marked = append(slices.Clone(load.Marked), load.Write.ChangedAt)
	}
	l.rows, err = fit.Match(load.Schema, fitColumns(l.columns...), options)
	if err != nil || l.changedAt == nil {
		return err
	}
	source := contracts.Schema{load.Schema[load.Schema.Index(l.changedAt.Name)]}
	l.dates, err = fit.Match(source, fitColumns(contracts.Column{Name: l.changedAt.Name, Type: l.validity}), options)
	return err
}

func fitColumns(columns ...contracts.Column) (fitting []fit.Column) {
	for _, column := range columns {
		to := fit.TypeOf(column.Type)
		to.JSON = true // Where that is not how the target keeps nested values, its sink has refused them.
		fitting = append(fitting, fit.Column{Name: column.Name, Type: to})
	}
	return fitting
}

// withColumns gives the load for the target's sink its columns.
func (l layout) withColumns(load connector.Load) connector.Load {
	load.Schema = withValidity(l.columns, l.validity)
	if load.Write.Mode == contracts.Upsert {
		load.Schema = append(load.Schema, contracts.Column{Name: contracts.MarkColumn, Type: contracts.Of(contracts.TinyInt)})
	}
	// Earlier versions have no value in a column that the source gains.
	isGained := func(d contracts.Declared) bool { return len(l.stored) > 0 && l.stored.Index(d.Column) < 0 }
	load.Declared = append(slices.DeleteFunc(slices.Clone(load.Declared), isGained),
		contracts.Declared{Column: contracts.ValidFromColumn, NotNull: true})
	return load
}

// read names the stored columns that the history is read with, in the target's order and spelling.
func (l layout) read() (names []string) {
	wanted := withValidity(l.columns, l.validity)
	for _, column := range l.stored {
		if wanted.Index(column.Name) >= 0 {
			names = append(names, column.Name)
		}
	}
	return names
}

func cast(sql string, to contracts.Type) string {
	return "CAST(" + sql + " AS " + duck.TypeName(to) + ")"
}

// loadedValue is the SQL of a column over the load's chunks.
func (l layout) loadedValue(column contracts.Column) string {
	converted := l.rows.WithMarks().Columns[l.columns.Index(column.Name)].SQL
	return l.inForm(respellings, column, cast(converted, column.Type))
}

// storedValue is the SQL of a column over the stored rows.
func (l layout) storedValue(column contracts.Column) string {
	if l.stored.Index(column.Name) < 0 {
		return cast("NULL", column.Type)
	}
	return l.inForm(respellings, column, cast(duck.Ident(column.Name), column.Type))
}

// fieldsOf is the struct that packs columns. DuckDB has no struct without a field.
func fieldsOf(columns contracts.Schema) contracts.Type {
	fields := contracts.Schema{{Name: "f0", Type: contracts.Of(contracts.Boolean)}}
	if len(columns) > 0 {
		fields = nil
	}
	for i, column := range columns {
		fields = append(fields, contracts.Column{Name: fmt.Sprint("f", i), Type: column.Type})
	}
	return contracts.StructOf(fields...)
}

func pack(columns contracts.Schema, value func(contracts.Column) string) string {
	fields := []string{"f0 := true"}
	if len(columns) > 0 {
		fields = nil
	}
	for i, column := range columns {
		fields = append(fields, fmt.Sprintf("f%d := %s", i, value(column)))
	}
	return "struct_pack(" + strings.Join(fields, ", ") + ")"
}

func (l layout) keyType() contracts.Type {
	if len(l.key) == 1 {
		return l.key[0].Type
	}
	return fieldsOf(l.key)
}

func (l layout) packKey(value func(contracts.Column) string) string {
	if len(l.key) == 1 {
		return value(l.key[0])
	}
	return pack(l.key, value)
}

func (l layout) packChangedAt(value func(contracts.Column) string) string {
	if l.changedAt == nil {
		return "false"
	}
	return value(*l.changedAt)
}

// unpacked lists the table's columns, from a packed version.
func (l layout) unpacked() string {
	var terms []string
	for _, column := range l.columns {
		inKey, inValues := l.key.Index(column.Name), l.values.Index(column.Name)
		switch {
		case inKey >= 0 && len(l.key) == 1:
			terms = append(terms, "k")
		case inKey >= 0:
			terms = append(terms, fmt.Sprintf("k.f%d", inKey))
		case inValues >= 0:
			terms = append(terms, fmt.Sprintf("state.f%d", inValues))
		default:
			terms = append(terms, "c")
		}
	}
	return strings.Join(append(terms, l.timeOf("since"), l.timeOf("until")), ", ")
}

// micros is the t of a date or a time, and timeOf is the reverse.
func (l layout) micros(sql string) string { return "epoch_us(" + cast(sql, l.validity) + ")" }

func (l layout) timeOf(micros string) string {
	if l.validity.Kind == contracts.Timestamp {
		return "make_timestamptz(" + micros + ")"
	}
	return cast("make_timestamp("+micros+")", l.validity)
}
