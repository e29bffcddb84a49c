package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// virtualColumns are ClickHouse's own. It refuses a column named as one of the first three. One named as any of the
// others would hide a virtual column on which publishing relies.
var virtualColumns = []string{"_row_exists", "_block_number", "_block_offset", "_part", "_partition_id", "_part_offset"}

// checkNames refuses the names that the server would fail on, or mistake, only once rows are staged.
func (s *destination) checkNames(changes []change) error {
	for _, name := range s.load.Schema.Names() {
		if strings.HasPrefix(name, nullFlagPrefix) {
			return fmt.Errorf("column %q is named as the hidden columns that mark NULL arrays and maps; rename it", name)
		}
	}
	if s.target.missing() {
		if err := s.checkTableName(); err != nil {
			return err
		}
		return checkColumnNames(s.load.Schema, s.load.Schema.Names())
	}
	var columns contracts.Schema
	var changed []string
	for _, c := range changes {
		columns = append(columns, contracts.Column{Name: c.Column, Type: c.To})
		changed = append(changed, c.Column)
	}
	for _, c := range s.model.Columns {
		columns = append(columns, contracts.Column{Name: c.Name, Type: c.Type})
	}
	return checkColumnNames(columns, changed)
}

// checkTableName applies the server's limit, which comes from the name of the file that a dropped table leaves.
func (s *destination) checkTableName() error {
	const longestWithDatabase = 213
	longest := longestWithDatabase - fileNameLength(s.database)
	if length := fileNameLength(s.target.name); length > longest {
		return fmt.Errorf("the table name %.40q… is too long for ClickHouse: it counts as %d characters, "+
			"and this database allows %d; shorten it", s.target.name, length, longest)
	}
	return nil
}

// fileNameLength counts each byte that the server escapes in a file's name as three.
func fileNameLength(name string) (length int) {
	for _, b := range []byte(name) {
		if b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' {
			length++
		} else {
			length += len("%00")
		}
	}
	return length
}

// checkColumnNames checks a table's columns, of which the load adds or widens the changed ones.
func checkColumnNames(columns contracts.Schema, changed []string) error {
	types := map[string]contracts.Type{}
	for _, column := range slices.Backward(columns) {
		types[column.Name] = column.Type
	}
	for _, column := range columns {
		name := column.Name
		if slices.Contains(virtualColumns, name) {
			return fmt.Errorf("column %q has the name of a virtual column of ClickHouse; rename it", name)
		}
		if slices.Contains(changed, name) && hasFieldNamedNull(column.Type) {
			return fmt.Errorf(`column %q has a field named "null", which ClickHouse reserves; rename the field`, name)
		}
		for dot, letter := range name {
			parent := name[:dot]
			parentType, exists := types[parent]
			isNew := slices.Contains(changed, name) || slices.Contains(changed, parent)
			if letter == '.' && exists && isNew && hasSubcolumn(parentType, name[dot+1:]) {
				return fmt.Errorf("column %q has the name that ClickHouse gives to a part of the column %q; "+
					"rename one of them", name, parent)
			}
		}
	}
	return nil
}

func hasFieldNamedNull(t contracts.Type) bool {
	return t.Elem != nil && hasFieldNamedNull(*t.Elem) || slices.ContainsFunc(t.Fields, func(f contracts.Column) bool {
		return f.Name == "null" || hasFieldNamedNull(f.Type)
	})
}

// hasSubcolumn reports whether ClickHouse names a part of a column of that type by the path.
func hasSubcolumn(t contracts.Type, path string) bool {
	step, _, _ := strings.Cut(path, ".")
	switch t.Kind {
	case contracts.Array:
		return strings.TrimRight(path, "0123456789") == "size" && path != "size" || hasSubcolumn(*t.Elem, path)
	case contracts.Map:
		return path == "size0" || step == "keys" || step == "values"
	default:
		return path == "null" || slices.ContainsFunc(t.Fields, func(field contracts.Column) bool {
			rest, isInside := strings.CutPrefix(path, field.Name+".")
			return path == field.Name || isInside && hasSubcolumn(field.Type, rest)
		})
	}
}
