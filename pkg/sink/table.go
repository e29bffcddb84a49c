package sink

import (
	"fmt"
	"slices"
	"strings"
)

// CreatedComment marks a table that Millrace created.
const CreatedComment = "Created by Millrace"

// SplitTable reads TABLE or DATABASE.TABLE. The database is "" where none is named.
func SplitTable(text string) (database, table string, err error) {
	switch names := strings.Split(text, "."); {
	case len(names) > 2 || slices.Contains(names, ""):
		return "", "", fmt.Errorf("%q is not a table's name; write TABLE or DATABASE.TABLE", text)
	case len(names) == 2:
		return names[0], names[1], nil
	default:
		return "", text, nil
	}
}

// Rows counts the rows of all parts.
func Rows(parts []Part) (rows int64) {
	for _, part := range parts {
		rows += part.Rows
	}
	return rows
}
