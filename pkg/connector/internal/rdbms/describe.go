package rdbms

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// Describe implements connector.Source.
func (d *DB) Describe(ctx context.Context, request connector.Request) (manifest contracts.Manifest, err error) {
	r, err := d.open(ctx, request)
	if err != nil {
		return manifest, err
	}
	defer r.close()
	if err := r.sessions[0].Begin(ctx); err != nil {
		return manifest, err
	}
	columns, err := r.columns(ctx)
	if err != nil {
		return manifest, err
	}
	manifest = contracts.Manifest{Deferred: &contracts.Deferred{Bytes: r.survey.Bytes}}
	if _, err = r.key(columns); err == nil && request.Read.Incremental != nil && r.source.Table != nil {
		manifest.Deferred.Key, err = r.sessions[0].PrimaryKey(ctx, r.source)
	}
	if err == nil && r.source.Table != nil {
		err = r.declare(ctx, manifest.Deferred)
	}
	if err == nil {
		manifest.Deferred.Base, err = r.base(ctx)
	}
	if sizer, sizes := bare(r.sessions[0]).(Sizer); sizes && err == nil {
		err = sizer.Size(ctx, r.source, columns, request.Limit)
	}
	manifest.Schema = SchemaOf(columns)
	manifest.Deferred.Natives = map[string]string{}
	for _, column := range columns {
		manifest.Deferred.Natives[column.Name] = column.Native + column.Size
	}
	return manifest, err
}

// declare notes what a table declares of its columns.
func (r *reading) declare(ctx context.Context, into *contracts.Deferred) error {
	rows, err := r.sessions[0].Declarations(ctx, r.source)
	for _, row := range rows {
		column := contracts.Declared{Column: row[0], NotNull: row[1] == "1", UUID: row[2] == "1"}
		if column.NotNull || column.UUID {
			into.Declared = append(into.Declared, column)
		}
		if row[3] == "1" {
			into.Defaulted = append(into.Defaulted, column.Column)
		}
	}
	return err
}

// SchemaOf lists the names and types of columns.
func SchemaOf(columns []Column) contracts.Schema {
	schema := make(contracts.Schema, len(columns))
	for i, column := range columns {
		schema[i] = column.Column
	}
	return schema
}

// columns refuses names that later steps could not tell apart.
func (r *reading) columns(ctx context.Context) ([]Column, error) {
	columns, err := r.sessions[0].Columns(ctx, r.source)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("%s has no columns", r.source)
	}
	taken := map[string]bool{"": true}
	for i, column := range columns {
		name := strings.ToLower(column.Name)
		if taken[name] {
			return nil, fmt.Errorf("column %d of %s, %q, has no name of its own, and names ignore case; "+
				"give it one with AS in a `query`",
				i+1, r.source, column.Name)
		}
		taken[name] = true
	}
	return r.withRowID(ctx, columns)
}

// key is the column to split by, or nil.
func (r *reading) key(columns []Column) (*Column, error) {
	schema := SchemaOf(columns)
	if r.source.SplitBy == "" {
		if at := schema.Index(r.survey.Key); at >= 0 && columns[at].Ordered {
			return &columns[at], nil
		}
		return nil, nil
	}
	at := schema.Index(r.source.SplitBy)
	if at < 0 {
		return nil, fmt.Errorf("split_by: %s has no column %q%s",
			r.source, r.source.SplitBy, suggest.Hint(r.source.SplitBy, schema.Names()))
	}
	if !columns[at].Ordered {
		return nil, fmt.Errorf("split_by: column %q is %s, which cannot be cut into exact ranges; "+
			"choose an integer, a decimal, a date, a timestamp or a VARCHAR",
			columns[at].Name, columns[at].Native)
	}
	return &columns[at], nil
}

// needed picks the named columns, which must be as they were described.
func (r *reading) needed(columns []Column, described contracts.Schema, names []string) ([]Column, error) {
	picked := make([]Column, len(names))
	for i, name := range names {
		at, was := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name }), described.Index(name)
		switch {
		case at < 0 || was < 0:
			return nil, fmt.Errorf("%s has lost its column %q since the run was planned; start a new run", r.source, name)
		case columns[at].Unsized && sameButForDigits(columns[at].Type, described[was].Type):
			columns[at].Type = described[was].Type
		case !columns[at].Type.Equal(described[was].Type):
			return nil, fmt.Errorf("column %q has changed from %s to %s since the run was planned; start a new run",
				name, described[was].Type, columns[at].Type)
		case columns[at].Expression == "":
			return nil, fmt.Errorf("column %q is of a type that Millrace cannot read; "+
				"leave it out, or cast it to text in a `query`", name)
		}
		picked[i] = columns[at]
	}
	return picked, nil
}

// sameButForDigits reports whether a Sizer may have turned the guess into the sized type.
func sameButForDigits(guess, sized contracts.Type) bool {
	if guess.Kind == contracts.Array && sized.Kind == contracts.Array {
		return sameButForDigits(*guess.Elem, *sized.Elem)
	}
	return guess.Kind == contracts.Decimal && (sized.Kind == contracts.Decimal || sized.Kind == contracts.String)
}

// String names the source in an error.
func (s Source) String() string {
	if s.Table == nil {
		return "the query"
	}
	return fmt.Sprintf("the table %q", strings.Join(s.Table, "."))
}

// Missing is the error for a table that is not among those that the user can see.
func (s Source) Missing(visible [][]string) error {
	return connector.MissingTable(fmt.Errorf("%s does not exist, or the user may not read it%s",
		s, suggest.Hint(s.Table[len(s.Table)-1], slices.Concat(visible...))))
}
