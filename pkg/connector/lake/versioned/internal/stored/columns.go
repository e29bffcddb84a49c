package stored

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// matcher finds a table's fields among a file's columns, and writes the SQL that reads them in the table's types.
type matcher struct{ byID bool }

var errNoIDs = errors.New("its columns have no field ids, and the table does not say what they are named; " +
	"set the table's property schema.name-mapping.default")

// find returns the position of each field among a file's columns or a struct's fields, or -1 where it is absent.
func (m matcher) find(fields []tablelog.Field, stored []parquet.Element) ([]int, error) {
	hasIDs := slices.ContainsFunc(stored, func(element parquet.Element) bool { return element.ID != nil })
	hasNames := slices.ContainsFunc(fields, func(field tablelog.Field) bool { return len(field.StoredNames) > 0 })
	if m.byID && !hasIDs && !hasNames && len(fields) > 0 {
		return nil, errNoIDs
	}
	positions := make([]int, len(fields))
	for i, field := range fields {
		if m.byID && hasIDs {
			positions[i] = slices.IndexFunc(stored, func(e parquet.Element) bool { return e.ID != nil && *e.ID == field.ID })
		} else {
			positions[i] = m.findByName(field, stored)
		}
	}
	return positions, nil
}

// findByName prefers an exact match. Only Delta ignores case.
func (m matcher) findByName(field tablelog.Field, stored []parquet.Element) int {
	names := field.StoredNames
	if len(names) == 0 && !m.byID {
		names = []string{field.Name}
	}
	at := slices.IndexFunc(stored, func(element parquet.Element) bool { return slices.Contains(names, element.Name) })
	if at >= 0 || m.byID {
		return at
	}
	return slices.IndexFunc(stored, func(e parquet.Element) bool { return strings.EqualFold(names[0], e.Name) })
}

// read returns the SQL of a field, given that of its stored value. It returns the same if nothing need change.
// depth keeps the names of nested lambdas apart.
func (m matcher) read(value string, from parquet.Element, to tablelog.Field, depth int) (sql string, err error) {
	switch {
	case from.Type.Kind == contracts.Void || to.Type.Kind == contracts.Void:
		sql = "NULL"
	case len(from.Children) == 0:
		sql, err = readScalar(value, from, to)
	case from.Type.Kind != to.Type.Kind:
		err = mismatch(from, to)
	case to.Type.Kind == contracts.Struct:
		sql, err = m.readStruct(value, from, to, depth)
	case to.Type.Kind == contracts.Array:
		sql, err = m.readArray(value, from, to, depth)
	default:
		sql, err = m.readMap(value, from, to, depth)
	}
	if sql == value || err != nil {
		return value, err
	}
	return cast(sql, to.Type), nil
}

func cast(sql string, t contracts.Type) string {
	return "CAST(" + sql + " AS " + duck.TypeName(t) + ")"
}

func (m matcher) readStruct(value string, from parquet.Element, to tablelog.Field, depth int) (string, error) {
	positions, err := m.find(to.Children, from.Children)
	if err != nil {
		return "", err
	}
	isUnwrapped := from.Oddity == parquet.Unwrapped
	isSame := len(from.Children) == len(to.Children) && !isUnwrapped
	terms := make([]string, len(to.Children))
	for i, field := range to.Children {
		at := positions[i]
		stored := fmt.Sprintf("struct_extract_at(%s, %d)", value, at+1)
		if isUnwrapped {
			stored = value
		}
		sql := cast(literal(Castable(field.Absent, field.Type)), field.Type)
		if at >= 0 {
			if sql, err = m.read(stored, from.Children[at], field, depth); err != nil {
				return "", err
			}
		}
		isSame = isSame && at == i && sql == stored && from.Children[at].Name == field.Name
		terms[i] = duck.Ident(field.Name) + " := " + sql
	}
	switch rebuilt := "struct_pack(" + strings.Join(terms, ", ") + ")"; {
	case isSame:
		return value, nil
	case isUnwrapped:
		return rebuilt, nil
	default:
		return "CASE WHEN " + value + " IS NOT NULL THEN " + rebuilt + " END", nil
	}
}

func (m matcher) readArray(value string, from parquet.Element, to tablelog.Field, depth int) (string, error) {
	item := fmt.Sprint("item", depth)
	sql, err := m.read(item, from.Children[0], to.Children[0], depth+1)
	if sql == item {
		return value, err
	}
	return fmt.Sprintf("list_transform(%s, lambda %s: %s)", value, item, sql), err
}

func (m matcher) readMap(value string, from parquet.Element, to tablelog.Field, depth int) (string, error) {
	entry := fmt.Sprint("entry", depth)
	stored := [2]string{"struct_extract_at(" + entry + ", 1)", "struct_extract_at(" + entry + ", 2)"}
	var parts [2]string
	for i := range parts {
		var err error
		if parts[i], err = m.read(stored[i], from.Children[i], to.Children[i], depth+1); err != nil {
			return "", err
		}
	}
	if parts == stored {
		return value, nil
	}
	const rebuilt = "map_from_entries(list_transform(map_entries(%s), lambda %s: {'key': %s, 'value': %s}))"
	return fmt.Sprintf(rebuilt, value, entry, parts[0], parts[1]), nil
}

// readScalar follows the promotions of both formats. Its SQL gives the same in any time zone.
func readScalar(value string, from parquet.Element, to tablelog.Field) (string, error) {
	stored, wanted := from.Type, to.Type
	switch {
	case from.Oddity == "" && stored.Equal(wanted):
		return value, nil
	case isTimestamp(stored) && isTimestamp(wanted):
		return readTimestamp(value, from.Oddity, to), nil
	case from.Oddity == parquet.TimeOfDay && wanted.Kind == contracts.String:
		return "CAST(" + value + " AS TIME)", nil
	case stored.Kind == contracts.Binary && to.Stored == string(parquet.UUID):
		return "CAST(" + value + " AS UUID)", nil
	case stored.Kind == contracts.Binary && wanted.Kind == contracts.String:
		return "decode(" + value + ")", nil
	case stored.Kind == contracts.String && wanted.Kind == contracts.Binary && from.Oddity == "":
		return "encode(" + value + ")", nil
	case stored.Equal(wanted) || isPromoted(stored, wanted):
		return "(" + value + ")", nil
	default:
		return "", mismatch(from, to)
	}
}

func isTimestamp(t contracts.Type) bool {
	return t.Kind == contracts.Timestamp || t.Kind == contracts.TimestampNTZ
}

// readTimestamp keeps the stored number, since writers do not agree on how to mark a time as an instant.
func readTimestamp(value string, oddity parquet.Oddity, to tablelog.Field) string {
	micros := "epoch_us(" + value + ")"
	if oddity == parquet.Nanoseconds {
		message := duck.Literal(fmt.Sprintf(" in column %q has nanoseconds, and timestamps hold microseconds", to.Name))
		micros = fmt.Sprintf("CASE WHEN epoch_ns(%s) %% 1000 <> 0 THEN error('the value ' || %[1]s || %s) ELSE %s END",
			value, message, micros)
	}
	if to.Type.Kind == contracts.Timestamp {
		return "make_timestamptz(" + micros + ")"
	}
	return "make_timestamp(" + micros + ")"
}

// isPromoted reports whether a cast from one type to the other either keeps a value or fails.
func isPromoted(from, to contracts.Type) bool {
	switch {
	case drift.Integer(from):
		fitsDouble := to.Kind == contracts.Double && from.Kind != contracts.BigInt
		return drift.Integer(to) || to.Kind == contracts.Decimal || fitsDouble
	case from.Kind == contracts.Decimal:
		return to.Kind == contracts.Decimal && to.Scale >= from.Scale
	case from.Kind == contracts.Float:
		return to.Kind == contracts.Double
	default:
		return from.Kind == contracts.Date && to.Kind == contracts.TimestampNTZ
	}
}

func mismatch(from parquet.Element, to tablelog.Field) error {
	stored := string(from.Type.Kind)
	if stored == "" {
		stored = "a type that Spark lacks"
	} else if len(from.Children) == 0 {
		stored = from.Type.String()
	}
	return fmt.Errorf("it stores %q as %s, and the table's log says %s; write the file's rows again",
		to.Name, stored, to.Type)
}
