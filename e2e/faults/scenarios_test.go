package faults_test

import (
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// system is a kind of target, with the way to it.
type system struct {
	name string
	// open returns the target and the URL of its connection.
	open func(*cluster) (target, *url.URL)
	// place is the write step's key for the table's name.
	place string
	// format is set for Delta and Iceberg.
	format contracts.StorageFormat
}

var (
	clickHouseNative = system{name: "clickhouse", open: openNative, place: "table"}
	clickHouseHTTP   = system{name: "clickhouse-http", open: openHTTP, place: "table"}
	warehouse        = system{name: "warehouse", open: openWarehouse, place: "table"}
	folderLake       = system{name: "folder", open: openFolderLake, place: "path"}
	s3Lake           = system{name: "s3", open: openS3Lake, place: "path"}
)

// variant is what is particular about a scenario's table or rows.
type variant string

const (
	plain        variant = ""
	withView     variant = "view"          // a materialized view copies the table's inserts
	newTable     variant = "new"           // the write creates the table
	onePartition variant = "one-partition" // the write has rows for one partition only
	replacing    variant = "replacing"     // the table is a ReplacingMergeTree with no version
	detached     variant = "detached"      // the table has a detached part, so its partitions are replaced in place
	newFiles     variant = "new-files"     // the read is incremental, and each load has another file
	byCursor     variant = "cursor"        // the read is incremental, and its file grows
	copied       variant = "copy"          // a copy step loads the table from a database
	withDeletes  variant = "deletes"       // the same, and its file also loses its oldest rows
	byScript     variant = "script"        // an INSERT does the write
	newByScript  variant = "new-script"    // CREATE TABLE AS SELECT does
	byProgram    variant = "program"       // a PySpark program's INSERT does
	// These scripts have an INSERT with a static partition, or other statements around their write.
	staticByScript  variant = "static-script"
	alteredByScript variant = "alter-script"
	rebuiltByScript variant = "drop-script"
	renamedByScript variant = "rename-script"
	// These scripts change rows. Their mode is that of an upsert, whose rows have distinct ids.
	merged  variant = "merge"
	updated variant = "update"
	deleted variant = "delete"
	// These have OPTIMIZE after an INSERT, and VACUUM after a MERGE.
	optimized variant = "optimize"
	vacuumed  variant = "vacuum"
)

func (v variant) creates() bool { return v == newTable || v == newByScript }

func (v variant) changesRows() bool {
	return v == merged || v == updated || v == deleted || v == vacuumed
}

func (v variant) incremental() bool {
	return v == newFiles || v == byCursor || v == withDeletes || v == copied
}

// scenario is a write to put faults in the way of.
type scenario struct {
	system  system
	mode    contracts.WriteMode
	variant variant
}

func (s scenario) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s-%s-%s", s.system.name, s.mode, s.variant), "-")
}

var scenarios = []scenario{
	{clickHouseNative, contracts.Append, plain},
	{clickHouseHTTP, contracts.Overwrite, plain},
	{s3Lake, contracts.OverwritePartitions, plain},
	{warehouse, contracts.Append, plain},
	{clickHouseHTTP, contracts.Append, withView},
	{folderLake, contracts.Overwrite, plain},

	{clickHouseNative, contracts.Append, withView},
	{clickHouseNative, contracts.Append, newTable},
	{clickHouseNative, contracts.Overwrite, plain},
	{clickHouseNative, contracts.OverwritePartitions, plain},
	{clickHouseNative, contracts.OverwritePartitions, onePartition},
	{clickHouseNative, contracts.Upsert, plain},
	{clickHouseHTTP, contracts.Append, plain},
	{clickHouseHTTP, contracts.Overwrite, newTable},
	{clickHouseHTTP, contracts.OverwritePartitions, plain},
	{clickHouseHTTP, contracts.Upsert, plain},
	{warehouse, contracts.Append, newTable},
	{warehouse, contracts.Overwrite, plain},
	{warehouse, contracts.OverwritePartitions, plain},
	{warehouse, contracts.Upsert, plain},
	{folderLake, contracts.Append, plain},
	{folderLake, contracts.OverwritePartitions, plain},
	{s3Lake, contracts.Append, plain},
	{s3Lake, contracts.Append, newTable},
	{s3Lake, contracts.Overwrite, plain},
	{clickHouseNative, contracts.Append, byCursor},
	{clickHouseHTTP, contracts.Append, newFiles},
	{warehouse, contracts.Append, byCursor},
	{s3Lake, contracts.Append, newFiles},
	{clickHouseNative, contracts.Upsert, withDeletes},
	{clickHouseNative, contracts.Upsert, replacing},
	{clickHouseHTTP, contracts.OverwritePartitions, detached},
	{clickHouseNative, contracts.ReplaceWhere, plain},
	{warehouse, contracts.ReplaceWhere, plain},
	{s3Lake, contracts.ReplaceWhere, plain},
}

// changeScenarios change the rows of a database's table.
var changeScenarios = []scenario{
	{clickHouseHTTP, contracts.Upsert, merged},
	{warehouse, contracts.Upsert, merged},
	{clickHouseNative, contracts.Upsert, updated},
	{clickHouseNative, contracts.Upsert, merged},
	{clickHouseHTTP, contracts.Upsert, deleted},
}

// row is a row of the target. The source file lacks batch, which is the number of the load.
type row struct {
	id, part, batch int
	note            string
	// closed marks a row of a load that deletes its key, and a version that has ended.
	closed bool
}

// source yields rows of the input by their numbers. Some come twice, which nothing may take for a repeat.
func (s scenario) source(first, count int) iter.Seq[row] {
	return func(yield func(row) bool) {
		for id := range count {
			id += first
			if id%50 == 2 && s.variant != copied && !s.mode.MergesByKey() {
				id--
			}
			if !yield(row{id: id, part: id % 4, note: fmt.Sprintf("note %x", id*7919)}) {
				return
			}
		}
	}
}

// selection is the rows that a load takes from the file, in SQL and in Go.
type selection struct {
	where string
	takes func(row) bool
}

var (
	// A write then finds a partition and keys to leave alone, some to replace and some to add.
	oldRows          = selection{"part < 3 AND id % 3 <> 0", func(r row) bool { return r.part < 3 && r.id%3 != 0 }}
	newRows          = selection{"part > 0 AND id % 5 <> 0", func(r row) bool { return r.part > 0 && r.id%5 != 0 }}
	onePartitionRows = selection{"part = 1", func(r row) bool { return r.part == 1 }}
	allRows          = selection{"true", func(row) bool { return true }}
	// A replace_where removes more than newRows has, keeps some rows of each partition, and spares an otherClient's.
	replacedRows = selection{"id >= 0 AND part > 0 AND id % 10 <> 0", func(r row) bool { return r.part > 0 && r.id%10 != 0 }}
)

// load is one run's write.
type load struct {
	selection
	mode  contracts.WriteMode
	batch int
	// first is the number of the first row that is new to an incremental read.
	first int
	// kept is the number of the first row that is still in the source.
	kept int
}

// submission is the load as its scenario makes it.
func (c *cluster) submission(l load) contracts.Submission {
	if statements := c.statements(l); statements != nil {
		if c.variant == byProgram {
			return c.program(statements[0])
		}
		return contracts.Submission{FileName: "faults.sql", Source: c.script(statements)}
	}
	job := contracts.Submission{FileName: "job.yaml", Source: c.job(l)}
	if l.mode == contracts.SCD2 {
		job.RunDate = l.runDate(0)
	}
	return job
}

func (c *cluster) job(l load) string {
	if c.variant == copied {
		return c.copyJob(l)
	}
	options, incremental := "", map[variant]string{newFiles: ", incremental: true", byCursor: ", incremental: {cursor: id}"}[c.variant]
	if c.variant == withDeletes {
		incremental = ", incremental: {cursor: id, deletes: true}"
	}
	if l.mode.MergesByKey() {
		options = ", key: [id]"
	}
	if c.flags(l) {
		options += ", delete_when: id % 7 = 0"
	}
	name := c.qualifier + c.table
	if c.system.place == filePlace {
		name += ".csv"
	} else {
		options += ", partition_by: [part]"
	}
	if l.mode == contracts.ReplaceWhere {
		options = ", where: " + replacedRows.where
	}
	if c.system.format != "" {
		options += ", format: " + string(c.system.format)
	}
	return fmt.Sprintf(`name: faults
resources: {parallelism: %d, chunk_size: %dB}
steps:
  - name: source
    read: {sandbox: "faults/*.csv"%s}
  - name: chosen
    sql: SELECT CAST(id AS BIGINT) AS id, part, note, IF(id %% 10 = 1, 0, %d) AS batch FROM source WHERE %s
  - name: load
    write: {from: chosen, connection: target, %s: %s, mode: %s%s}
`, c.parallelism, c.chunkSize, incremental, l.batch, l.where, c.system.place, name, l.mode, options)
}

// loaded yields the rows that the load's job gives. A tenth are the same in every load.
func (c *cluster) loaded(l load) iter.Seq[row] {
	return func(yield func(row) bool) {
		for r := range c.source(l.first, c.rows) {
			if r.id%10 != 1 {
				r.batch = l.batch
			}
			r.closed = c.flags(l) && r.id%7 == 0
			if l.takes(r) && !yield(r) {
				return
			}
		}
	}
}

// contents is a model of a table.
type contents []row

func (old contents) after(mode contracts.WriteMode, added []row) contents {
	if mode == contracts.SCD2 {
		return old.afterHistory(added)
	}
	ids, parts := map[int]bool{}, map[int]bool{}
	for _, r := range added {
		ids[r.id], parts[r.part] = true, true
	}
	return append(slices.DeleteFunc(slices.Clone(old), func(r row) bool {
		if mode == contracts.ReplaceWhere {
			return replacedRows.takes(r)
		}
		return mode == contracts.Overwrite || mode == contracts.OverwritePartitions && parts[r.part] || mode == contracts.Upsert && ids[r.id]
	}), unflagged(added)...)
}

func (old contents) checksum() checksum { return checksumOf(slices.Values(old)) }

// checksum is the same in Go, ClickHouse and DuckDB, whatever the order of the rows. A missing table's is zero.
// It leaves out the rows of an otherClient.
type checksum struct{ rows, sum uint64 }

const (
	rowText = "concat(id, '|', part, '|', batch, '|', note)"

	clickHouseChecksum = "SELECT countIf(id >= 0), sumIf(halfMD5(ifNull(" + rowText + ", '')), ifNull(id, 0) >= 0) FROM "
	duckDBChecksum     = "SELECT count(*), (coalesce(sum(('0x' || md5(" + rowText + ")[:16])::UBIGINT), 0) % 18446744073709551616)::UBIGINT FROM "
)

func checksumOf(rows iter.Seq[row]) (c checksum) {
	for r := range rows {
		hash := md5.Sum(fmt.Appendf(nil, "%d|%d|%d|%s", r.id, r.part, r.batch, r.note))
		c.rows, c.sum = c.rows+1, c.sum+binary.BigEndian.Uint64(hash[:])
	}
	return c
}

func (c checksum) String() string { return fmt.Sprintf("%d rows (%016x)", c.rows, c.sum) }
