// Package marks notes a database table's newest rows by the highest values of its columns, for connector.Sidecar.
package marks

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// maxColumns bounds the scans of a table that lacks the cursor's column.
const maxColumns = 4

// Table is a target with the queries that its system answers. Values are in the system's own text.
type Table struct {
	// Highest returns "" if the column has no value.
	Highest func(ctx context.Context, column string) (string, error)
	Has     func(ctx context.Context, column, value string) (bool, error)
	// HighestDigest and HasDigest do the same for text, by a hash of the value, since text may be long or private.
	HighestDigest func(ctx context.Context, column string) (string, error)
	HasDigest     func(ctx context.Context, column, digest string) (bool, error)

	times, numbers, others contracts.Schema
}

// Add tells the table of one of its columns.
func (t *Table) Add(name string, of contracts.Type) {
	column := contracts.Column{Name: name, Type: of}
	switch of.Kind {
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		t.times = append(t.times, column)
	case contracts.Int, contracts.BigInt, contracts.Decimal:
		if of.Scale == 0 {
			t.numbers = append(t.numbers, column)
		}
	case contracts.String, contracts.TinyInt, contracts.SmallInt:
		t.others = append(t.others, column)
	default: // Its highest value says nothing of which rows are new.
	}
}

func (t Table) columns() contracts.Schema { return slices.Concat(t.times, t.numbers) }

// Mark notes the highest value of the cursor's column. Without one it notes those of the first times and integers,
// since old rows are nearly always purged by one of them. A table that has neither is marked by its other columns.
func (t Table) Mark(ctx context.Context, cursor string) (connector.Marks, error) {
	columns := slices.Concat(t.times[:min(len(t.times), maxColumns)], t.numbers[:min(len(t.numbers), maxColumns)])
	if at := t.columns().Index(cursor); at >= 0 {
		columns = t.columns()[at : at+1]
	}
	if len(columns) == 0 {
		columns = t.others[:min(len(t.others), 2*maxColumns)]
	}
	noted := connector.Marks{}
	for _, column := range columns {
		highest := t.Highest
		if column.Type.Kind == contracts.String {
			highest = t.HighestDigest
		}
		value, err := highest(ctx, column.Name)
		if err != nil {
			return nil, err
		}
		if value != "" {
			noted[markName(column)] = value
		}
	}
	return noted, nil
}

// markName keeps a digest from being taken for a value, or the reverse, once its column has another type.
func markName(column contracts.Column) string {
	if column.Type.Kind == contracts.String {
		return "md5(" + column.Name + ")"
	}
	return column.Name
}

// Holds reports whether any of the noted values is still there, or none can be looked for.
func (t Table) Holds(ctx context.Context, noted connector.Marks) (bool, error) {
	checked := false
	for _, column := range slices.Concat(t.columns(), t.others) {
		value, isNoted := noted[markName(column)]
		if !isNoted {
			continue
		}
		find := t.Has
		if column.Type.Kind == contracts.String {
			find = t.HasDigest
		}
		if has, err := find(ctx, column.Name, value); err != nil || has {
			return has, err
		}
		checked = true
	}
	return !checked, nil
}
