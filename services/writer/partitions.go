package writer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/run/published"
)

// The partitions that a write replaces are noted, so that a late run can tell whether a later load touched the same.

// partitionsIn returns the digests of a part's partitions, and the part with its file at hand.
func (t *task) partitionsIn(ctx context.Context, part connector.Part) (_ connector.Part, digests []string, err error) {
	write := t.load.Write
	isTransform := func(name string) bool { return t.load.Schema.Index(name) < 0 }
	byColumns := len(write.PartitionBy) > 0 && !slices.ContainsFunc(write.PartitionBy, isTransform)
	if write.Mode != contracts.OverwritePartitions || !byColumns {
		return part, nil, nil
	}
	path, err := part.Fetch(ctx)
	if err != nil {
		return part, nil, err
	}
	part.Fetch = func(context.Context) (string, error) { return path, nil }
	session, err := duck.Open(ctx, duck.Config{Scratch: t.Scratch, Inputs: []string{path}, Threads: 1})
	if err != nil {
		return part, nil, err
	}
	defer session.Close()
	var columns []string
	for _, name := range write.PartitionBy {
		columns = append(columns, duck.Ident(name))
	}
	// A lake keeps the empty string in the partition of NULL, so the two get one digest.
	query := fmt.Sprintf("SELECT left(md5(concat(%s)), 10) FROM (SELECT DISTINCT %s "+
		"FROM read_parquet(%s, hive_partitioning = false) LIMIT %d)",
		strings.Join(columns, ", '/', "), strings.Join(columns, ", "), duck.Files(path), published.MaxPartitions+1)
	rows, err := session.QueryContext(ctx, query)
	if err != nil {
		return part, nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var digest string
		if err := rows.Scan(&digest); err != nil {
			return part, nil, err
		}
		digests = append(digests, digest)
	}
	if len(digests) > published.MaxPartitions {
		digests = nil
	}
	return part, digests, rows.Err()
}

// partitionsOf returns the sorted digests of all the parts' partitions, or none if they are too many.
func (t *task) partitionsOf(ctx context.Context, parts []connector.Part) (digests []string, err error) {
	if t.load.Write.Mode != contracts.OverwritePartitions {
		return nil, nil
	}
	for _, part := range parts {
		record, err := t.data.Winner(ctx, t.Record, t.Record.StageOf(t.Step(), contracts.Insert), part.Index)
		if err != nil {
			return nil, err
		}
		digests = append(digests, record.Result.Partitions...)
		slices.Sort(digests)
		digests = slices.Compact(digests)
		if len(record.Result.Partitions) == 0 || len(digests) > published.MaxPartitions {
			return nil, nil
		}
	}
	return digests, nil
}
