package duckdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// A DuckDB table has no partition key, so its comment names one after this label, as a JSON list.
const partitionLabel = "partition_by: "

func partitionComment(columns []string) string {
	list, _ := json.Marshal(columns) // strings always have a JSON form
	return partitionLabel + string(list)
}

func (t table) checkPartitions(write contracts.Write) error {
	var columns []string
	if _, list, found := strings.Cut(t.Comment, partitionLabel); found {
		err := json.NewDecoder(strings.NewReader(list)).Decode(&columns)
		if err != nil && write.Mode == contracts.OverwritePartitions {
			return fmt.Errorf("the comment of %s has no JSON list after %q", write.Table, partitionLabel)
		}
	}
	err := connector.CheckPartitions(write, columns)
	if err != nil && len(columns) == 0 {
		return fmt.Errorf("%w, or declare them with COMMENT ON TABLE %s IS %s",
			err, write.Table, duck.Literal(partitionComment(write.PartitionBy)))
	}
	return err
}

// deletePartitions removes the table's rows that share their partition with any row of the parts.
func deletePartitions(
	ctx context.Context, conn *sql.Conn, load connector.Load, target table, plan *fit.Plan, parts []connector.Part,
) (removed int64, err error) {
	var keys, same []string
	for _, name := range load.Write.PartitionBy {
		at := slices.IndexFunc(target.Columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return 0, fmt.Errorf("%s has no column %q to partition by", load.Write.Table, name)
		}
		quoted := duck.Ident(target.Columns[at].Name)
		keys = append(keys, fmt.Sprintf("CAST(%[1]s AS %[2]s) AS %[1]s", quoted, target.Columns[at].Type))
		same = append(same, fmt.Sprintf("stored.%[1]s IS NOT DISTINCT FROM fresh.%[1]s", quoted))
	}
	for batch := range slices.Chunk(parts, filesPerInsert) {
		files, err := fetch(ctx, batch)
		if err != nil {
			return 0, err
		}
		rows, err := execCounting(ctx, conn,
			fmt.Sprintf("DELETE FROM %s AS stored USING (SELECT DISTINCT %s FROM (%s)) AS fresh WHERE %s",
				target.sql(), strings.Join(keys, ", "), plan.Select(files...), strings.Join(same, " AND ")))
		if err != nil {
			return 0, err
		}
		removed += rows
	}
	return removed, nil
}
