package sink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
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

// CheckPartitions refuses to overwrite partitions of a table whose own key is not the write's partition_by.
func CheckPartitions(write contracts.Write, key []string) error {
	normal := func(names []string) []string {
		lower := make([]string, len(names))
		for i, name := range names {
			lower[i] = strings.ToLower(name)
		}
		return slices.Sorted(slices.Values(lower))
	}
	if write.Mode != contracts.OverwritePartitions || len(key) > 0 && slices.Equal(normal(key), normal(write.PartitionBy)) {
		return nil
	}
	has := "is not partitioned"
	if len(key) > 0 {
		has = "is partitioned by [" + strings.Join(key, ", ") + "]"
	}
	return fmt.Errorf("partition_by is [%s] but %s %s, so other rows than those meant would be replaced; give both the same columns",
		strings.Join(write.PartitionBy, ", "), write.Table, has)
}
