package contracts

import (
	"fmt"
	"strings"
)

// NamedObject is a file under the name that the user knows it by.
type NamedObject struct {
	Name   string `json:"name"`
	Object Object `json:"object"`
}

// IsTable reports whether it stands for the folder of a versioned table. Its name then ends in a slash, and its object
// is a file of the table's log.
func (n NamedObject) IsTable() bool { return strings.HasSuffix(n.Name, "/") }

// RefuseUpload fails for a table, which cannot be read away from its place.
func (n NamedObject) RefuseUpload() error {
	if !n.IsTable() {
		return nil
	}
	return fmt.Errorf("%s is a Delta or an Iceberg table, which cannot be uploaded; "+
		"put it where a connection reaches it, and read it with `connection` and `path`", n.Name)
}
