package faults_test

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// copyScenarios mirror a table with a cursor and deletes, which leaves the target as an overwrite would.
var copyScenarios = []scenario{
	{clickHouseNative, contracts.Overwrite, copied},
	{warehouse, contracts.Overwrite, copied},
	{s3Lake.as(contracts.DeltaTable), contracts.Overwrite, copied},
}

// sourceFile is the DuckDB database from which a scenario copies.
func (c *cluster) sourceFile() string { return filepath.Join(c.dir, "source.duckdb") }

// copyJob gives the source's table the load's rows, and returns the job that copies it.
func (c *cluster) copyJob(l load) string {
	var values []string
	for r := range c.loaded(l) {
		values = append(values, fmt.Sprintf("(%d, %d, '%s', %d)", r.id, r.part, r.note, r.batch))
	}
	var rows int
	check(askDuckDB(c.t.Context(), c.sourceFile(), fmt.Sprintf(
		"CREATE OR REPLACE TABLE %s (id BIGINT PRIMARY KEY, part INT, note TEXT, batch INT); INSERT INTO %[1]s VALUES %s",
		c.table, strings.Join(values, ", ")), &rows))
	return fmt.Sprintf(`name: faults
resources: {parallelism: %d, chunk_size: %dB}
steps:
  - name: mirror
    copy: {from: source, tables: [%s], to: target, format: %q, cursor: id, deletes: true}
`, c.parallelism, c.chunkSize, c.table, c.system.format)
}
