package connector

import (
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

// RepeatedKey is the error for a key that several rows of a load share, when `latest_by` picks none of them.
// The key is given as text.
func RepeatedKey(write contracts.Write, key string) error {
	names := strings.Join(write.Key, ", ")
	if len(write.LatestBy) == 0 {
		return fmt.Errorf("duplicate key: several rows have (%s) = %.200s; remove the duplicates in the query, "+
			"or name in `latest_by` the column whose highest value wins", names, excerpt.Text(key))
	}
	return fmt.Errorf("duplicate key: different rows have (%s) = %.200s and tie in %s; "+
		"add a column to `latest_by` that tells them apart",
		names, excerpt.Text(key), strings.Join(write.LatestBy, ", "))
}

// Superseded returns a note for the run's summary if any rows were dropped for a later one with the same key.
func Superseded(write contracts.Write, rows int64) []string {
	if rows == 0 {
		return nil
	}
	return []string{
		fmt.Sprintf("%d of the rows gave way to another with the same key, by %s", rows, strings.Join(write.LatestBy, ", ")),
	}
}
