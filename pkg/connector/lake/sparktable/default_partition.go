package sparktable

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
)

// rowValues returns the values that a partition gives its rows. The condition is the one that has chosen it.
//
// With Hive's reader, Spark chooses the default partition as NULL, but gives its rows the folder's name in a
// string column. A query applies its filters to the rows, so one that takes only NULL cannot give Spark's answer.
func (r tableReader) rowValues(ctx context.Context, p contracts.CatalogPartition, condition string) ([]*string, error) {
	columns := partitionColumns(r.table)
	values, err := castables(p.Values, columns, r.zone)
	if err != nil || r.forRewrite || !r.usesHiveReader() {
		return values, err
	}
	named := slices.Clone(values)
	for i, column := range columns {
		if values[i] == nil && column.Type.Kind == contracts.String {
			named[i] = new(catalog.DefaultPartition)
		}
	}
	if slices.Equal(named, values) {
		return values, nil
	}
	ruledOut, _, err := datafile.RuleOut(ctx, r.request, columns, [][]*string{named}, condition)
	if err == nil && ruledOut[0] {
		err = fmt.Errorf("the query takes the partition %s of %s for NULL, but with Hive's reader Spark reads "+
			"that value as the text %s; filter by coalesce(COLUMN, '%[3]s') = '%[3]s', or use Parquet with %s on",
			catalog.PartitionFolder(r.table.PartitionBy, p.Values), r.table, catalog.DefaultPartition, convertSetting)
	}
	return named, err
}

// usesHiveReader reports whether Spark would read the table with Hive's code.
func (r tableReader) usesHiveReader() bool {
	isUnconverted := r.table.Hive && r.request.Read.Settings[convertSetting] == "false"
	return r.table.Storage.Format == contracts.HiveTextFiles || isUnconverted
}
