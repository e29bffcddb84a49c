package lake

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// maxPartitions is how many partitions one write may have. No step could read more.
const maxPartitions = 100_000

type loadedPartition struct {
	folder string
	rows   int64
}

// findPartitions numbers the combinations of partition values, and names a folder for each.
func (e *encoder) findPartitions(ctx context.Context) error {
	keys, texts := []string{"count(*) AS total"}, []string{"total"}
	for i, column := range e.Partitions {
		key := positional(len(e.Columns) + i)
		if keys = append(keys, key); column.Type.Kind == contracts.Timestamp {
			key = "epoch_us(" + key + ")"
		}
		texts = append(texts, "CAST("+key+" AS VARCHAR)")
	}
	err := e.exec(ctx, "CREATE TABLE partitions AS SELECT CAST(row_number() OVER () - 1 AS INTEGER) AS id, * FROM (SELECT %s FROM loaded GROUP BY ALL LIMIT %d)",
		strings.Join(keys, ", "), maxPartitions+1)
	if err != nil {
		return err
	}
	return eachRow(ctx, e.session, "SELECT "+strings.Join(texts, ", ")+" FROM partitions ORDER BY id", func(rows *sql.Rows) (err error) {
		if len(e.partitions) == maxPartitions {
			return fmt.Errorf("the rows fall in more than %d partitions; partition by a coarser column, and put this one in `order_by`", maxPartitions)
		}
		var found loadedPartition
		values, cells := make([]*string, len(e.Partitions)), []any{&found.rows}
		for i := range values {
			cells = append(cells, &values[i])
		}
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		found.folder, err = e.folderFor(values)
		e.partitions = append(e.partitions, found)
		return err
	})
}

// folderFor names the folder of the values, or fails if a reader would get other values from it.
func (t target) folderFor(values []*string) (string, error) {
	for i, column := range t.Partitions {
		if values[i] == nil {
			continue
		}
		text := *values[i]
		if micros, err := strconv.ParseInt(text, 10, 64); err == nil && column.Type.Kind == contracts.Timestamp {
			text = time.UnixMicro(micros).In(t.zone).Format(wallClock)
		}
		spelled, fits := spell(text, column.Type, t.zone)
		var reason string
		switch {
		case text == "" || text == nullFolder:
			reason = "would read back as NULL; make it NULL with nullif(), or replace it"
		case !fits && column.Type.Kind == contracts.Timestamp:
			reason = fmt.Sprintf("is outside the years 1 to 9999, or is a time that the clocks in %s show twice; partition by a date, or by the time in UTC as text", t.zone)
		case !fits:
			reason = "is outside the years 1 to 9999; filter or cap it"
		case len(escape(column.Name))+1+len(escape(spelled)) > maxNameBytes:
			reason = fmt.Sprintf("makes a folder's name of more than %d bytes; shorten or hash it", maxNameBytes)
		default:
			values[i] = &spelled
			continue
		}
		return "", fmt.Errorf("partition column %q: the value %.80q %s in the query", column.Name, text, reason)
	}
	folder := partition{names: t.Partitions.Names(), values: values}.folder()
	if len(t.folder+folder) > maxFolderBytes {
		return "", fmt.Errorf("the path of the partition %.80q is longer than %d bytes; shorten its values in the query", folder, maxFolderBytes)
	}
	return folder, nil
}

// guessedAsNumbers has a note for each partition column whose folders Spark would read as other values,
// as it does those of its own tables.
func (t target) guessedAsNumbers(written []newFile) (notes []string) {
	for i, column := range t.Partitions {
		var changed string
		for _, file := range written {
			p, _ := partitionOf(file.partition)
			if p.values[i] == nil {
				continue
			}
			text := *p.values[i]
			if !number.MatchString(text) {
				changed = ""
				break
			}
			_, isInteger := integerBits[inferType([]string{text}, t.zone).Kind]
			if column.Type.Kind == contracts.String && !isInteger || column.Type.Scale > 0 && len(text) > 16 {
				changed = text
			}
		}
		if changed != "" {
			notes = append(notes, fmt.Sprintf("give Spark the schema when it reads this table, or it guesses a type for %s=%s that changes the value", column.Name, changed))
		}
	}
	return notes
}
