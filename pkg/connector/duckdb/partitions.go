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
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// A DuckDB table has no partition key, so its comment names one after this label, as a JSON list.
const partitionLabel = "partition_by: "

func partitionComment(columns []string) string {
	list, _ := json.Marshal(partitionby.Texts(partitionby.Parse(columns, nil))) // strings always have a JSON form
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

var timeKinds = []contracts.Kind{contracts.Date, contracts.Timestamp, contracts.TimestampNTZ}

// checkPartitionTerms refuses the expressions that only ClickHouse could compute, and a period of what is no time.
func (t table) checkPartitionTerms(load connector.Load) error {
	for _, term := range partitionby.Parse(load.Write.PartitionBy, load.Schema) {
		if term.Column == "" {
			return fmt.Errorf("partition_by: DuckDB's tables take columns and their periods, such as months(day), and not "+
				"%.200s; compute it as a column in the query, or use `replace_where`", term.Text)
		}
		at := load.Schema.Index(term.Column)
		if t.missing() && !term.IsColumn() && at >= 0 && !slices.Contains(timeKinds, load.Schema[at].Type.Kind) {
			return fmt.Errorf("partition_by: %s needs a date or a timestamp, and that column is %s; CAST it in the query",
				term.Text, load.Schema[at].Type)
		}
	}
	return nil
}

// partitionValue is the same for the values of a column that share a partition. The session has the job's time zone.
func partitionValue(term partitionby.Term, c column, value string) string {
	if term.IsColumn() {
		return value
	}
	if term.Zone != "" && parseType(c.Type).Class == fit.Instant {
		value = "timezone(" + duck.Literal(term.Zone) + ", " + value + ")"
	}
	return "date_trunc(" + duck.Literal(string(term.Grain)) + ", " + value + ")"
}

// deletePartitions removes the table's rows that share their partition with any row of the parts.
func deletePartitions(
	ctx context.Context, conn *sql.Conn, load connector.Load, target table, plan *fit.Plan, parts []connector.Part,
) (removed int64, err error) {
	var keys, same []string
	for i, term := range partitionby.Parse(load.Write.PartitionBy, load.Schema) {
		at := slices.IndexFunc(target.Columns, func(c column) bool { return strings.EqualFold(c.Name, term.Column) })
		if at < 0 {
			return 0, fmt.Errorf("%s has no column %q to partition by", load.Write.Table, term.Column)
		}
		c := target.Columns[at]
		fresh := partitionValue(term, c, "CAST("+duck.Ident(c.Name)+" AS "+c.Type+")")
		stored := partitionValue(term, c, "stored."+duck.Ident(c.Name))
		keys = append(keys, fmt.Sprintf("%s AS key%d", fresh, i))
		same = append(same, fmt.Sprintf("%s IS NOT DISTINCT FROM fresh.key%d", stored, i))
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
