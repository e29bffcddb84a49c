package contracts

// ColumnEdit is one change of the columns of a versioned table. Its zero fields change nothing.
type ColumnEdit struct {
	// Path names a column, or a field inside one. It goes into an array by `element`, and into a map by `key` or `value`.
	Path []string `json:"path"`
	// Add says that the column is new, and Drop that it is to go.
	Add  bool `json:"add,omitempty"`
	Drop bool `json:"drop,omitempty"`

	Name string `json:"name,omitempty"`
	Type *Type  `json:"type,omitempty"`
	// Declared goes with Type, as in CatalogColumn.
	Declared string  `json:"declared,omitempty"`
	Comment  *string `json:"comment,omitempty"`
	NotNull  *bool   `json:"not_null,omitempty"`
	// First and After give it a place among its siblings.
	First bool   `json:"first,omitempty"`
	After string `json:"after,omitempty"`
}
