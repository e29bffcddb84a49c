package tablelog

import "github.com/millrace-etl/millrace/contracts"

// Definition is what a table is apart from its files.
type Definition struct {
	// Location is the URL of the table's folder, and DataLocation that of the folder for new data files.
	Location     string `json:"location"`
	DataLocation string `json:"data_location"`
	// Fields are in the table's own order, with the partition columns wherever they stand.
	Fields []Field `json:"fields"`
	// Partitions divide new files.
	Partitions []contracts.PartitionField `json:"partitions,omitempty"`
	// PartitionsInFiles says that new files hold the partition columns too.
	PartitionsInFiles bool `json:"partitions_in_files,omitempty"`
	// ChangeFolder, if set, is the URL of the folder for Change.ChangedRows, which the table then needs.
	ChangeFolder string `json:"change_folder,omitempty"`
	// ByID says that a file's columns are matched with the fields by id. StoredNames then serve a file that has no ids.
	ByID       bool              `json:"by_id,omitempty"`
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	// Replaces is set by a Log.Plan if the stored files do not suit the definition. Its commit must remove them all.
	Replaces bool `json:"replaces,omitempty"`
}

// Field is a column, or a part of a nested one.
type Field struct {
	Name string         `json:"name"`
	Type contracts.Type `json:"type"`
	// ID is written into new files, unless it is 0.
	ID int `json:"id,omitempty"`
	// StoredNames are those that it may have in a file. New files get the first.
	StoredNames []string `json:"stored_names,omitempty"`
	// Stored is the format's own type where Type does not tell it, such as uuid, time or fixed[16].
	Stored  string `json:"stored,omitempty"`
	NotNull bool   `json:"not_null,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Declared is as in contracts.CatalogColumn. Only Delta keeps it.
	Declared string `json:"declared,omitempty"`
	// Absent is its value in a file that lacks it.
	Absent Value `json:"absent,omitempty"`
	// Children are a struct's fields, an array's element, or a map's key and value.
	Children []Field `json:"children,omitempty"`
}

// Schema is the table's columns with their types alone.
func (d Definition) Schema() contracts.Schema {
	schema := make(contracts.Schema, len(d.Fields))
	for i, field := range d.Fields {
		schema[i] = contracts.Column{Name: field.Name, Type: field.Type}
	}
	return schema
}
