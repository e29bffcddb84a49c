package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
)

// workload is one comparison. Its name has the form group/name.
type workload struct {
	name string
	run  func(context.Context, *trial) error
}

var workloads = []workload{
	{"headline/example", example},
	{"headline/hiring", hiring},
	{"headline/routes", hiringRoutes},
	{"headline/employees", employeeHistory},
	{"headline/script", employeesByScript},
	{"programs/hiring", hiringByProgram},
	{"programs/employees", employeesByProgram},
	{"headline/upsert", upsert},

	{"kinds/csv", plainCSV.run},
	{"kinds/gzip", gzipCSV.run},
	{"kinds/semicolons", semicolonCSV.run},
	{"kinds/json-flat", flatJSON.run},
	{"kinds/json-nested", nestedJSON.run},
	{"kinds/parquet", parquetFile.run},
	{"kinds/small-files", smallFiles.run},
	{"kinds/300-columns", manyColumns.run},
	{"kinds/narrow-table", narrowTable.run},
	{"kinds/api", pagedAPI.run},
	{"kinds/mariadb", mariaDBTable.run},
	{"kinds/postgresql", postgreSQLTable.run},
	{"kinds/workbook", workbook},
	{"kinds/clickhouse-to-parquet", clickHouseToParquet},
	{"kinds/csv-to-partitions", csvToPartitions.run},
	{"kinds/parquet-to-csv", parquetToCSV.run},
	{"kinds/csv-to-duckdb", csvToDuckDB.run},
	{"kinds/group-by", groupBy.run},
	{"kinds/latest-row", latestRow.run},
	{"kinds/join", largeJoin.run},
	{"kinds/chain", chainOfSteps.run},

	{"sql/tpch", wholeTPCH},

	{"versioned/merge-spread", merging(spreadChanges)},
	{"versioned/merge-recent", merging(recentChanges)},
	{"versioned/read", readingFormats},
	{"versioned/long-log", longLog},

	{"loads/last-days", lastThreeDays},
	{"loads/child-requests", childRequests.run},
	{"loads/quiet-night-clickhouse", quietNight(clickHouse)},
	{"loads/quiet-night-warehouse", quietNight(warehouse)},
	{"loads/scd2", history},
	{"loads/deletes-postgresql", findingDeletes(fillPostgreSQL)},
	{"loads/deletes-mariadb", findingDeletes(fillMariaDB)},
	{"loads/postgresql-new", intoNewTable.run},
	{"loads/postgresql-append", intoPlainTable.run},
	{"loads/postgresql-indexed", intoIndexedTable.run},
	{"loads/postgresql-overwrite", overFullTable.run},
	{"loads/mysql-new", intoNewMySQLTable.run},
	{"loads/mysql-append", intoIndexedMySQLTable.run},
	{"loads/file-csv", reportFile("csv", "FORMAT csv")},
	{"loads/file-tsv", reportFile("tsv", "FORMAT csv, DELIMITER e'\\t'")},
	{"loads/file-jsonl", reportFile("jsonl", "FORMAT json")},
	{"loads/file-parquet", reportFile("parquet", "FORMAT parquet")},
	{"loads/file-xlsx", reportWorkbook},

	{"growth/rows", moreRows.run},
	{"growth/columns", moreColumns.run},
	{"growth/files", moreFiles.run},
	{"growth/steps", moreSteps.run},
	{"growth/writes-warehouse", moreWrites(warehouse).run},
	{"growth/writes-lake", moreWrites(lake).run},
	{"growth/writes-clickhouse", moreWrites(clickHouse).run},
	{"growth/wide-rows-warehouse", wideRows{count: 1000, bytes: 1e6, into: warehouse}.run},
	{"growth/wide-rows-lake", wideRows{count: 100, bytes: 10e6, into: lake}.run},
	{"growth/tables-warehouse", moreTables(warehouse)},
	{"growth/tables-clickhouse", moreTables(clickHouse)},
	{"growth/no-new-rows", noNewRows},

	{"spread/inserts", spreadOfInserts},
	{"spread/aggregate", spreadOfAggregate},
}

// choose returns the workloads that match the pattern. The single queries of TPC-H repeat a part of another workload,
// so they run only when a pattern asks for them.
func choose(pattern string) ([]workload, error) {
	if pattern == "" {
		return workloads, nil
	}
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Concat(workloads, singleTPCHQueries()), func(w workload) bool {
		return !wanted.MatchString(w.name)
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no workload matches %q; -list prints their names", pattern)
	}
	return chosen, nil
}
