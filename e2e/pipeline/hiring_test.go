package pipeline_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore/storetest"
)

const (
	hiringColumns = `name Nullable(String), gender Nullable(String), source Nullable(String), designation Nullable(String),
		team Nullable(String), previous_organisation Nullable(String), skills Nullable(String), expected_joining_date Nullable(Date32),
		joining_status Nullable(String), experience Nullable(Decimal(18, 1)), previous_ctc Nullable(Int64), offered_ctc Nullable(Int64),
		monthly_salary Nullable(Decimal(18, 2)), current_status Nullable(String)`
	checksum = "SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM "
)

func example(parts ...string) string { return filepath.Join(examples, filepath.Join(parts...)) }

// expectHiring compares every column of the loaded table with ClickHouse's own reading of the CSV.
func (u user) expectHiring(csv string) {
	u.Helper()
	must(u.database.Query(u.Context(), "CREATE OR REPLACE TABLE own_reading ("+hiringColumns+") ENGINE = Memory"))
	must(u.database.Send(u.Context(), "INSERT INTO own_reading FORMAT CSVWithNames", strings.NewReader(csv)))
	want := must(u.database.Query(u.Context(), checksum+`(SELECT * REPLACE (coalesce(previous_ctc, 0) AS previous_ctc,
		coalesce(offered_ctc, 0) AS offered_ctc, coalesce(monthly_salary, 0) AS monthly_salary) FROM own_reading)`))
	if strings.HasPrefix(want, "0\t") {
		u.Fatal("ClickHouse read no rows")
	}
	u.expect(checksum+"hiring", want)
	u.expect("SHOW TABLES", "_millrace_cursors\nhiring\nown_reading")
}

func hiringCSV() string { return string(must(os.ReadFile(example("hiring", "hiring.csv")))) }

func onBothProtocols(t *testing.T, test func(user)) {
	t.Run("native", func(t *testing.T) { u := newUser(t); test(u.withWarehouse(u.database.Native)) })
	t.Run("http", func(t *testing.T) { u := newUser(t); test(u.withWarehouse(u.database.HTTP)) })
}

func TestHiringLoadsClickHouse(t *testing.T) {
	onBothProtocols(t, func(u user) {
		for _, chunkSize := range []string{"1MiB", "4KiB"} { // the second run overwrites
			if rows := u.with("MILLRACE_CHUNK_SIZE=" + chunkSize).run(example("hiring", "job.yaml")).Steps[2].Rows; rows != 200 {
				u.Errorf("loaded %d rows", rows)
			}
			u.expectHiring(hiringCSV())
		}
	})
}

func TestAFailedRunLeavesTheTargetAndNoStaging(t *testing.T) {
	const job = "name: j\nsteps:\n  - {name: a, read: {file: a.csv}}\n  - {name: w, write: {from: a, connection: warehouse, table: t, mode: %s}}\n"
	onBothProtocols(t, func(u user) {
		must(u.database.Query(u.Context(), "CREATE TABLE t (n Int8, s String) ENGINE = MergeTree ORDER BY n AS SELECT 7, 'old'"))
		for mode, last := range map[string][2]string{"append": {"300,x", "300"}, "overwrite": {"1,", "NULL"}} {
			u.write("job.yaml", fmt.Sprintf(job, mode))
			u.write("a.csv", "n,s\n"+strings.Repeat("1,x\n", 40)+last[0]+"\n")
			if _, problems, status := u.with("MILLRACE_CHUNK_SIZE=32").try("run", "job.yaml"); status != 1 || !strings.Contains(problems, last[1]) {
				u.Errorf("%s: status %d, %s", mode, status, problems)
			}
			u.expect("SELECT * FROM t", "7\told")
			u.expect("SHOW TABLES", "t")
		}
	})
}

func TestS3Store(t *testing.T) {
	storetest.Run(t, must(objectstore.Open(must(url.Parse(must(minIO.NewBucket(t.Context())))))))
}

func TestAnS3PrefixIsReadAsOneTable(t *testing.T) {
	u, bucket := newUser(t), must(minIO.NewBucket(t.Context()))
	files := must(objectstore.Open(must(url.Parse(bucket))))
	for key, text := range map[string]string{"in/a.csv": "n,s\n1,x\n2,y\n", "in/b.csv": "s,n\nz,3\n", "in/_SUCCESS": "", "inner.csv": "n,s\n4,no\n"} {
		must(files.Put(t.Context(), key, strings.NewReader(text), int64(len(text))))
	}
	u.write("job.yaml", `{name: j, steps: [{name: a, read: {connection: drop, path: in, file_column: file}},
		{name: w, write: {from: a, connection: warehouse, table: t, mode: append}}]}`)
	u.withWarehouse(u.database.Native).with("MILLRACE_CONNECTION_DROP=" + bucket).run("job.yaml")
	u.expect("SELECT n, s, file FROM t ORDER BY n", "1\tx\tin/a.csv\n2\ty\tin/a.csv\n3\tz\tin/b.csv")
}
