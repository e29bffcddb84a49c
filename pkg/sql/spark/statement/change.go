package statement

// RowChangeKind is the first word of a statement that changes a table's rows.
type RowChangeKind string

// The kinds of RowChange. Replace is INSERT INTO … REPLACE WHERE.
const (
	Merge   RowChangeKind = "MERGE"
	Update  RowChangeKind = "UPDATE"
	Delete  RowChangeKind = "DELETE"
	Replace RowChangeKind = "INSERT"
)

// RowChange is a statement that changes some of a table's rows.
type RowChange struct {
	Start
	Kind  RowChangeKind
	Table Name
	// Text is the whole statement, which spark.Session.Change translates.
	Text Source
}
