package scan

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/parquetfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// viewed is what a group has of chunks with a contracts.FileView. Its files may have different constants.
type viewed struct {
	*contracts.FileView
	// constants has those of each file.
	constants []map[string]*string
	// removed is the path of FileView.Removed.
	removed string
}

func fetchView(
	ctx context.Context, objects objectstore.Objects, chunk contracts.Chunk, scratch string,
) (*viewed, error) {
	v := &viewed{FileView: chunk.View, constants: []map[string]*string{chunk.Constants}}
	if v.Removed == nil {
		return v, nil
	}
	var err error
	v.removed, err = objects.Fetch(ctx, *v.Removed, scratch)
	return v, err
}

// join takes in the next file, if one call of DuckDB can read both.
func (v *viewed) join(next *viewed) bool {
	anyValues := func(_, _ *string) bool { return true }
	if v == nil || next == nil || v.Removed != nil || !reflect.DeepEqual(v.FileView, next.FileView) ||
		!maps.EqualFunc(v.constants[0], next.constants[0], anyValues) {
		return false
	}
	v.constants = append(v.constants, next.constants...)
	return true
}

func (v *viewed) query(schema contracts.Schema, paths []string) string {
	const position = "stored.file_row_number"
	query := selectAs(schema, func(i int) string {
		name := schema[i].Name
		_, isConstant := v.constants[0][name]
		switch {
		case isConstant && name == v.Numbered:
			return v.constant(schema[i]) + " + " + position
		case isConstant:
			return v.constant(schema[i])
		case v.Width > 0:
			return v.Columns[name]
		default:
			return "stored." + duck.Ident(name)
		}
	})
	query += " FROM " + parquetfile.From(paths...) + " AS stored"
	if v.Width > 0 {
		names := make([]string, v.Width)
		for i := range names {
			names[i] = contracts.StoredColumn(i)
		}
		query += "(" + strings.Join(names, ", ") + ")"
	}
	if v.removed != "" {
		query += " WHERE " + position + " NOT IN (FROM " + parquetfile.From(v.removed) + ")"
	}
	return query
}

// constant is the column's value in the file that a row comes from.
func (v *viewed) constant(column contracts.Column) string {
	values := make([]string, len(v.constants))
	for i, constants := range v.constants {
		values[i] = constantSQL(constants[column.Name])
	}
	typeName := duck.TypeName(column.Type)
	if !slices.ContainsFunc(values, func(value string) bool { return value != values[0] }) {
		return fmt.Sprintf("CAST(%s AS %s)", values[0], typeName)
	}
	return fmt.Sprintf("CAST([%s] AS %s[])[CAST(stored.file_index AS BIGINT) + 1]", strings.Join(values, ", "), typeName)
}
