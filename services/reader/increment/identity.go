package increment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// identity is the columns by which rows are matched, in the order of their names. The cursor is one of them.
type identity struct {
	columns contracts.Schema
	// keyed says that they are a key, so two rows that differ in them are two rows and not one that was edited.
	keyed bool
	// placedBy names the one of them that gives a row its place, unless the cursor does.
	placedBy string
}

func newIdentity(columns contracts.Schema, keyed bool) identity {
	sorted := slices.SortedFunc(slices.Values(columns), func(a, b contracts.Column) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return identity{columns: sorted, keyed: keyed}
}

func (i identity) equal(other identity) bool {
	return i.keyed == other.keyed && i.placedBy == other.placedBy &&
		strings.EqualFold(i.columns.DDL(), other.columns.DDL())
}

// identityOf picks from a source's columns. An upsert compares all of them, since getting a changed row again does it
// no harm. An append must not get a row again because some column outside its key changed or appeared.
func (r *Read) identityOf(schema contracts.Schema, tableKey []string) identity {
	key := tableKey
	if len(r.wanted.Key) > 0 {
		key = r.wanted.Key
	}
	if len(key) == 0 || len(r.Appends) < len(r.Writes) {
		all := newIdentity(schema, false)
		all.placedBy = r.integerKey(schema)
		return all
	}
	return newIdentity(slices.DeleteFunc(slices.Clone(schema), func(column contracts.Column) bool {
		named := func(name string) bool { return strings.EqualFold(name, column.Name) }
		return !named(r.wanted.Cursor) && !slices.ContainsFunc(key, named)
	}), true)
}

// recognises reports whether rows of the schema can be matched with those that were remembered under the identity.
// They cannot if a column is gone or has become text: the source may spell a value differently from a cast. Integers
// are safe, since they have only one spelling.
func (i identity) recognises(schema contracts.Schema) bool {
	return !slices.ContainsFunc(i.columns, func(was contracts.Column) bool {
		at := schema.Index(was.Name)
		if at < 0 {
			return true
		}
		becameText := schema[at].Type.Kind == contracts.String && was.Type.Kind != contracts.String
		return becameText && !was.Type.IsWholeNumber() && was.Type.Kind != contracts.Void
	})
}

// table is the columns of some rows, and how SQL names each.
type table struct {
	schema contracts.Schema
	column func(position int) string
}

// value is a column in the type that it had. The condition is false of a value that this type does not hold.
func (t table) value(was contracts.Column) (value, condition string) {
	at := t.schema.Index(was.Name)
	column := t.column(at)
	switch now := t.schema[at].Type; {
	case now.Equal(was.Type):
		return column, "true"
	case was.Type.Kind == contracts.Void:
		return "NULL", column + " IS NULL"
	default:
		value = "TRY_CAST(" + column + " AS " + duck.TypeName(was.Type) + ")"
		return value, fmt.Sprintf("TRY_CAST(%s AS %s) IS NOT DISTINCT FROM %s", value, duck.TypeName(now), column)
	}
}

// nowhere is the place of a row that has no cursor.
const nowhere = "'-infinity'::DOUBLE"

// placing is the column that gives a row its place.
func (i identity) placing(cursor string) contracts.Column {
	return i.columns[i.columns.Index(cmp.Or(i.placedBy, cursor))]
}

// place is SQL for that column as a double, which counts a time in seconds as connector.Ranges does. Text that is no
// time has no order here, and gets a negative hash.
func (i identity) place(rows table, cursor string) string {
	column := i.placing(cursor)
	value, _ := rows.value(column)
	var place string
	switch families[column.Type.Kind] {
	case moments:
		place = "epoch(" + value + ")"
	case numbers:
		place = value + "::DOUBLE"
	default:
		place = fmt.Sprintf("epoch(TRY_CAST(%s AS TIMESTAMPTZ)), -((md5_number(%[1]s) >> 76)::DOUBLE)", value)
	}
	return "coalesce(" + place + ", " + nowhere + ")"
}

// digest is SQL for a hash of a row's identity. Targets keep these for good, so the formula must never change.
// It is NULL for a row that was not remembered under this identity, since a value does not fit its former type, or
// since it has a value in one of the blank columns.
func (i identity) digest(rows table, blank []string) string {
	var parts, conditions []string
	for _, column := range i.columns {
		value, condition := rows.value(column)
		if condition != "true" {
			conditions = append(conditions, condition)
		}
		switch text := value + "::VARCHAR"; column.Type.Kind {
		case contracts.Timestamp, contracts.TimestampNTZ:
			parts = append(parts, "epoch_us("+value+")")
		case contracts.String, contracts.Binary, contracts.Array, contracts.Map, contracts.Struct:
			parts = append(parts, "strlen("+text+"), ':', "+text)
		default:
			parts = append(parts, text)
		}
	}
	for _, name := range blank {
		conditions = append(conditions, rows.column(rows.schema.Index(name))+" IS NULL")
	}
	digest := "(md5_number(concat(" + strings.Join(parts, ", ',', ") + ")) >> 65)::BIGINT"
	if len(conditions) == 0 {
		return digest
	}
	// A list keeps the expression shallow, however many columns there are.
	return "CASE WHEN list_bool_and([" + strings.Join(conditions, ", ") + "]) THEN " + digest + " END"
}
