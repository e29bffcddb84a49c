package datafile

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// maxPartitions is how many partitions one write may have. No step could read more.
const maxPartitions = 100_000

type loadedPartition struct {
	folder string
	rows   int64
}

// findPartitions numbers the combinations of partition values, and names a folder for each.
func (e *Encoder) findPartitions(ctx context.Context) error {
	keys, texts := []string{"count(*) AS total"}, []string{"total"}
	for i, column := range e.layout.Partitions {
		key := positional(len(e.layout.Columns) + i)
		keys = append(keys, key)
		if column.Type.Kind == contracts.Timestamp {
			key = "epoch_us(" + key + ")"
		}
		texts = append(texts, "CAST("+key+" AS VARCHAR)")
	}
	err := e.exec(ctx, "CREATE TABLE partitions AS SELECT CAST(row_number() OVER () - 1 AS INTEGER) AS id, * "+
		"FROM (SELECT %s FROM loaded GROUP BY ALL LIMIT %d)",
		strings.Join(keys, ", "), maxPartitions+1)
	if err != nil {
		return err
	}
	query := "SELECT " + strings.Join(texts, ", ") + " FROM partitions ORDER BY id"
	return eachRow(ctx, e.session, query, func(rows *sql.Rows) (err error) {
		if len(e.partitions) == maxPartitions {
			return fmt.Errorf("the rows fall in more than %d partitions; "+
				"partition by a coarser column, and put this one in `order_by`", maxPartitions)
		}
		var found loadedPartition
		values, cells := make([]*string, len(e.layout.Partitions)), []any{&found.rows}
		for i := range values {
			cells = append(cells, &values[i])
		}
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		found.folder, err = e.layout.Folder(values)
		e.partitions = append(e.partitions, found)
		return err
	})
}
