package named

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// Edited returns a table with the columns that some edits leave. Whether its format can make them is for the commit to
// find out.
func Edited(table contracts.CatalogTable, edits []contracts.ColumnEdit) (contracts.CatalogTable, error) {
	definition, err := edited(tablelog.DefinitionOf(table), edits)
	return definition.Complete(table), err
}

// HasColumn reports whether a table has a column, or a field inside one.
func HasColumn(table contracts.CatalogTable, path []string) bool {
	fields := tablelog.DefinitionOf(table).Fields
	for _, name := range path {
		at := indexOf(fields, name)
		if at < 0 {
			return false
		}
		fields = fields[at].Children
	}
	return true
}

// edited leaves the fields their ids and stored names, and changes nothing that the definition shares with another.
func edited(definition tablelog.Definition, edits []contracts.ColumnEdit) (_ tablelog.Definition, err error) {
	for _, edit := range edits {
		top := tablelog.Field{Type: contracts.Type{Kind: contracts.Struct}, Children: definition.Fields}
		if top, err = editInside(top, edit.Path, edit); err != nil {
			return definition, err
		}
		definition.Fields = top.Children
		if definition.Partitions, err = editPartitions(definition.Partitions, edit); err != nil {
			return definition, err
		}
	}
	return definition, nil
}

func indexOf(fields []tablelog.Field, name string) int {
	return slices.IndexFunc(fields, func(field tablelog.Field) bool { return strings.EqualFold(field.Name, name) })
}

func find(fields []tablelog.Field, name string) (int, error) {
	at := indexOf(fields, name)
	if at >= 0 {
		return at, nil
	}
	names := tablelog.Definition{Fields: fields}.Schema().Names()
	return at, fmt.Errorf("[UNRESOLVED_COLUMN.WITH_SUGGESTION] there is no column or field %.100q%s",
		name, suggest.Hint(name, names))
}

// editInside makes an edit at a path below a field, and gives the field the type that follows.
func editInside(parent tablelog.Field, path []string, edit contracts.ColumnEdit) (tablelog.Field, error) {
	children := slices.Clone(parent.Children)
	at, err := find(children, path[0])
	movesField := edit.Add || edit.Drop || edit.Name != "" || edit.First || edit.After != ""
	switch {
	case len(path) > 1 && err == nil:
		children[at], err = editInside(children[at], path[1:], edit)
	case len(path) > 1:
	case movesField && parent.Type.Kind != contracts.Struct:
		err = fmt.Errorf("[INVALID_FIELD_NAME] %s is no struct, so it has no fields to add, drop, rename or move",
			parent.Name)
	case edit.Add:
		children, err = added(children, path[0], edit)
	case err == nil:
		children, err = changed(children, at, edit)
	}
	if err != nil {
		return parent, err
	}
	parent.Children = children
	parent.Declared = "" // It spells the type as it was.
	switch parent.Type.Kind {
	case contracts.Array:
		parent.Type.Elem = &children[0].Type
	case contracts.Map:
		parent.Type.Key = &children[0].Type
		parent.Type.Elem = &children[1].Type
	default:
		parent.Type.Fields = tablelog.Definition{Fields: children}.Schema()
	}
	return parent, nil
}

func checkFree(fields []tablelog.Field, name string) error {
	if indexOf(fields, name) >= 0 {
		return fmt.Errorf("[FIELD_ALREADY_EXISTS] there is a column or a field %.100q already", name)
	}
	return nil
}

func added(fields []tablelog.Field, name string, edit contracts.ColumnEdit) ([]tablelog.Field, error) {
	if err := checkFree(fields, name); err != nil {
		return nil, err
	}
	return changed(append(fields, tablelog.NewField(name, *edit.Type)), len(fields), edit)
}

// changed makes an edit to one of the fields.
func changed(fields []tablelog.Field, at int, edit contracts.ColumnEdit) ([]tablelog.Field, error) {
	field := fields[at]
	others := slices.Delete(fields, at, at+1)
	switch {
	case edit.Drop && len(others) == 0:
		return nil, fmt.Errorf("%q is the only column or field there, so it cannot be dropped", field.Name)
	case edit.Drop:
		return others, nil
	case edit.NotNull != nil && *edit.NotNull && !field.NotNull:
		return nil, fmt.Errorf("%q may hold NULL, so it cannot become NOT NULL; replace the table", field.Name)
	case edit.NotNull != nil:
		field.NotNull = *edit.NotNull
	case edit.Name != "":
		field.Name = edit.Name
	}
	if edit.Type != nil {
		if err := retype(&field, edit); err != nil {
			return nil, err
		}
	}
	if edit.Comment != nil {
		field.Comment = *edit.Comment
	}
	if edit.First {
		at = 0
	}
	if edit.After != "" {
		before, err := find(others, edit.After)
		if err != nil {
			return nil, err
		}
		at = before + 1
	}
	if err := checkFree(others, field.Name); err != nil {
		return nil, err
	}
	return slices.Insert(others, at, field), nil
}

// retype refuses what no format can do. The format refuses a type that it cannot read the stored values as.
func retype(field *tablelog.Field, edit contracts.ColumnEdit) error {
	switch {
	case field.Children != nil && !field.Type.Equal(*edit.Type):
		return fmt.Errorf("[NOT_SUPPORTED_CHANGE_COLUMN] %q is nested; change the fields inside it one by one", field.Name)
	case !edit.Add && edit.Declared != "" && edit.Declared != field.Declared:
		return fmt.Errorf("[NOT_SUPPORTED_CHANGE_COLUMN] the stored values of %q may not fit %s; make it a STRING",
			field.Name, edit.Declared)
	}
	field.Type = *edit.Type
	field.Declared = edit.Declared
	return nil
}

// editPartitions makes the partitions follow a new name, and refuses to drop what they are computed from.
func editPartitions(fields []contracts.PartitionField, edit contracts.ColumnEdit) ([]contracts.PartitionField, error) {
	fields = slices.Clone(fields)
	path := strings.Join(edit.Path, ".")
	for i, field := range fields {
		if !strings.HasPrefix(strings.ToLower(field.Column)+".", strings.ToLower(path)+".") {
			continue
		}
		if edit.Drop {
			return nil, fmt.Errorf("the table is partitioned by %q, so that cannot be dropped", field.Column)
		}
		if edit.Name == "" {
			continue
		}
		parts := []string{field.Column}
		if len(edit.Path) > 1 || !strings.EqualFold(field.Column, path) {
			parts = strings.Split(field.Column, ".")
		}
		parts[len(edit.Path)-1] = edit.Name
		fields[i].Column = strings.Join(parts, ".")
		if field.Transform == contracts.Identity {
			fields[i].Name = fields[i].Column
		}
	}
	return fields, nil
}
