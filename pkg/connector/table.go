package connector

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
)

// CreatedComment marks a table that Millrace created. The first column has it too, so that users are free to change
// the table's own comment.
const CreatedComment = "Created by Millrace"

// ErrNoTable is in the error of a Describe whose table does not exist, if the system is one that can be written.
var ErrNoTable = errors.New("no such table")

// MissingTable makes a system's own error match ErrNoTable, and keeps its words.
func MissingTable(err error) error { return missingTable{err} }

type missingTable struct{ error }

func (e missingTable) Unwrap() []error { return []error{e.error, ErrNoTable} }

const namePart = "(\"(?:[^\"\x00]|\"\")+\"|`(?:[^`\x00]|``)+`|[^.\"`\x00][^.\x00]*)"

var tableForm = regexp.MustCompile("^(?:" + namePart + `\.)?` + namePart + "$")

// SplitTable reads TABLE or DATABASE.TABLE, each part bare or in SQL's quotes. The database is "" where none is named.
func SplitTable(text string) (database, table string, err error) {
	parts := tableForm.FindStringSubmatch(text)
	if parts == nil {
		return "", "", fmt.Errorf("%q is not a table's name; write TABLE, DATABASE.TABLE or SCHEMA.TABLE, "+
			"with double quotes around a part that holds a dot", text)
	}
	return unquote(parts[1]), unquote(parts[2]), nil
}

func unquote(name string) string {
	if name == "" || name[0] != '"' && name[0] != '`' {
		return name
	}
	quote := name[:1]
	return strings.ReplaceAll(name[1:len(name)-1], quote+quote, quote)
}

// CheckPartitions refuses to overwrite partitions of a table whose own key is not the write's partition_by.
func CheckPartitions(write contracts.Write, key []string) error {
	if write.Mode != contracts.OverwritePartitions || len(key) > 0 && partitionby.Same(key, write.PartitionBy) {
		return nil
	}
	has := "is not partitioned"
	if len(key) > 0 {
		has = "is partitioned by [" + strings.Join(key, ", ") + "]"
	}
	return fmt.Errorf("partition_by is [%s] but %s %s, so other rows than those meant would be replaced; "+
		"give both the same columns or expressions",
		strings.Join(write.PartitionBy, ", "), write.Table, has)
}
