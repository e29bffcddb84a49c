package sink

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// follow makes the model by which the columns of a table that exists follow the load's.
func (t *target) follow(ctx context.Context) (err error) {
	t.definition = t.base.Definition()
	t.model = drift.Table{Own: !t.isStatement() && t.definition.Properties[createdProperty] != "", ChecksDigits: true}
	for _, field := range t.definition.Fields {
		t.model.Columns = append(t.model.Columns, drift.Column{
			Name: field.Name, Shown: field.Type.String(), Type: field.Type, Fixed: field.Stored != "" || field.Declared != "",
		})
	}
	for _, name := range t.model.MaybeBlank(t.load) {
		isBlank, err := t.isBlank(ctx, name)
		if err != nil {
			return err
		}
		if isBlank {
			t.model.Blank = append(t.model.Blank, name)
		}
	}
	return nil
}

// isBlank reports whether a column holds only NULL. It reads only the files whose statistics do not tell.
func (t *target) isBlank(ctx context.Context, name string) (bool, error) {
	files, err := t.storedFiles(ctx)
	if err != nil {
		return false, err
	}
	files = slices.DeleteFunc(files, func(file stored.File) bool {
		return file.Rows != tablelog.Unknown && rangeIn(file.File, name).Nulls == file.Rows
	})
	for _, file := range files {
		if file.Deletes == "" && rangeIn(file.File, name).Min != nil {
			return false, nil
		}
	}
	for _, batch := range inBatches(files, t.fileBytes) {
		var hasValue bool
		q := storedQuery{files: batch, columns: t.columns(name), isNarrow: true}
		err := t.query(ctx, q, func(w *datafile.Workspace, rows string, _ int64) error {
			query := "SELECT EXISTS (FROM " + rows + " WHERE " + duck.Ident(name) + " IS NOT NULL)"
			return w.QueryRowContext(ctx, query).Scan(&hasValue)
		})
		if err != nil || hasValue {
			return false, err
		}
	}
	return true, nil
}

// match gives the target the columns that the load needs, and plans the conversions into them. A write that changes
// rows one by one has its constraints checked later, on the rows that it stores.
func (t *target) match(outgrown []string) (_ *fit.Plan, err error) {
	if len(t.model.Columns) > 0 {
		t.changes, err = t.model.SparkChanges(t.load, outgrown)
		if err == nil {
			err = t.evolve()
		}
	}
	if err == nil {
		t.fit, err = t.fitOf(t.load.Schema, !changesByRow(t.load.Write))
	}
	return t.fit, t.model.Explain(t.load, err)
}

// evolve makes the changes. Where the format cannot change a type in place, the table's files are all written anew.
func (t *target) evolve() (err error) {
	t.definition = t.base.Definition()
	t.redefines = len(t.changes) > 0
	t.rewritesAll = false
	if !t.redefines {
		return nil
	}
	t.definition, err = t.table.Plan(t.base, t.changed(retyped))
	keepsNoFile := t.load.Write.Mode == contracts.Overwrite && len(t.insert.Static) == 0
	if err == nil || t.isStatement() || !t.model.Own && !keepsNoFile {
		return err
	}
	t.rewritesAll = !keepsNoFile
	t.definition, err = t.table.Plan(t.base, t.changed(func(old tablelog.Field, to contracts.Type) tablelog.Field {
		field := tablelog.NewField(old.Name, to)
		field.NotNull = old.NotNull
		field.Comment = old.Comment
		return field
	}))
	return err
}

func (t *target) changed(retype func(tablelog.Field, contracts.Type) tablelog.Field) tablelog.Definition {
	wanted := t.base.Definition()
	wanted.Fields = slices.Clone(wanted.Fields)
	for _, change := range t.changes {
		at := slices.IndexFunc(wanted.Fields, func(field tablelog.Field) bool { return field.Name == change.Column })
		if at < 0 {
			wanted.Fields = append(wanted.Fields, tablelog.NewField(change.Column, change.To))
		} else {
			wanted.Fields[at] = retype(wanted.Fields[at], change.To)
		}
	}
	return wanted
}

// retyped keeps the identity of a field and of all within it. A struct's new fields come last.
func retyped(field tablelog.Field, to contracts.Type) tablelog.Field {
	children := tablelog.NewField(field.Name, to).Children
	if field.Type.Kind == to.Kind {
		for i, child := range field.Children {
			children[i] = retyped(child, children[i].Type)
		}
	}
	field.Type = to
	field.Children = children
	return field
}

func (t *target) fitOf(schema contracts.Schema, withConstraints bool) (*fit.Plan, error) {
	columns := make([]fit.Column, len(t.definition.Fields))
	for i, field := range t.definition.Fields {
		columns[i] = fit.Column{Name: field.Name, Type: fitType(field, withConstraints)}
	}
	options := fit.Options{Timezone: t.load.Timezone, Mirrors: t.load.Write.Mirrors}
	if !withConstraints {
		options.Changes = t.load.Write.Changes
		options.Marked = t.load.Marked
	}
	return fit.Match(schema, columns, options)
}

var (
	boundedText = regexp.MustCompile(`(?i)^(?:var)?char\((\d+)\)$`)
	fixedBytes  = regexp.MustCompile(`^fixed\[(\d+)\]$`)
	// duckTypes are DuckDB's for the stored types that Spark shows as text.
	duckTypes = map[string]string{"uuid": "UUID", "time": "TIME"}
)

// lengthIn returns the number in a type's name, or 0 if the name has another form.
func lengthIn(form *regexp.Regexp, name string) int {
	found := form.FindStringSubmatch(name)
	if found == nil {
		return 0
	}
	length, _ := strconv.Atoi(found[1]) // It has only digits.
	return length
}

func fitType(field tablelog.Field, withConstraints bool) fit.Type {
	own := fit.TypeOf(field.Type)
	if withConstraints {
		own.Nullable = !field.NotNull
		own.Parsed = duckTypes[field.Stored]
		own.Length = lengthIn(fixedBytes, field.Stored)
		own.Longest = lengthIn(boundedText, field.Declared)
	}
	if field.Stored != "" || own.Longest > 0 {
		own.Name = field.Stored + field.Declared
	}
	if !own.Nullable {
		own.Name = fmt.Sprint(own.Name, " NOT NULL")
	}
	switch field.Type.Kind {
	case contracts.Array:
		own.Elem = new(fitType(field.Children[0], withConstraints))
	case contracts.Map:
		own.Key = new(fitType(field.Children[0], withConstraints))
		own.Elem = new(fitType(field.Children[1], withConstraints))
	case contracts.Struct:
		for i, child := range field.Children {
			own.Fields[i].Type = fitType(child, withConstraints)
		}
	}
	return own
}
