package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const tpchQueryCount = 22

var tpchTables = []string{"customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"}

// tpchData is a Parquet file for each table, from DuckDB's generator. Its rows are about those of lineitem.
func tpchData() dataset {
	script := []string{"CALL dbgen(sf = getvariable('rows') / 6000000)"}
	for _, table := range tpchTables {
		script = append(script, fmt.Sprintf("COPY %s TO (getvariable('dir') || '/%[1]s.parquet') (FORMAT parquet)", table))
	}
	return dataset{name: "tpch", rows: 6 * million, script: strings.Join(script, "; ")}
}

func wholeTPCH(ctx context.Context, t *trial) error { return t.tpch(ctx, 1, tpchQueryCount) }

func singleTPCHQueries() (single []workload) {
	for number := 1; number <= tpchQueryCount; number++ {
		single = append(single, workload{fmt.Sprintf("query/q%02d", number), func(ctx context.Context, t *trial) error {
			return t.tpch(ctx, number, number)
		}})
	}
	return single
}

// tpch runs a range of the queries as one job and as one script of DuckDB's. Each writes every answer as Parquet.
func (t *trial) tpch(ctx context.Context, first, last int) error {
	if err := t.link(ctx, tpchData()); err != nil {
		return err
	}
	var names, steps, copies []string
	for number := first; number <= last; number++ {
		text, err := askDuckDB(ctx, fmt.Sprint("SELECT query FROM tpch_queries() WHERE query_nr = ", number))
		if err != nil {
			return err
		}
		text = strings.TrimRight(text, "; \n")
		name := fmt.Sprintf("q%02d", number)
		names = append(names, name)
		steps = append(steps, sqlStep(name, text), lake.writeStep(name, name, "mode: overwrite", "allow_empty: true"))
		copies = append(copies, copyToLake(text, name, parquetFiles))
	}
	var reads, views []string
	for _, table := range tpchTables {
		if slices.ContainsFunc(copies, regexp.MustCompile(`\b`+table+`\b`).MatchString) {
			reads = append(reads, fileStep(table, table+".parquet"))
			views = append(views, createView(table, "FROM '"+table+".parquet'"))
		}
	}
	return t.compare(ctx, job(slices.Concat(reads, steps)...), t.duckDB(slices.Concat(views, copies)),
		t.duckDBChecksum(lake, names...), tpchGoal)
}
