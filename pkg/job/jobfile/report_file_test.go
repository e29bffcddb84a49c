package jobfile_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func expectStep(t *testing.T, step, want string) {
	t.Helper()
	_, err := jobfile.Parse("job.yaml", reading+"  - {name: b, "+step+"}", jobfile.Arguments{})
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s:\n got %v\nwant %s", step, err, want)
	}
}

func TestKeysOfAFileMustGoTogether(t *testing.T) {
	for keys, want := range map[string]string{
		"file: 'day=1/r_${run_date:yyyyMMdd}.CSV.gz', format: csv, bom: true, header: false": "",
		"file: r.xlsx, sheet: P&L":                      "",
		"file: r.csv, path: t":                          "exactly one of",
		"file: r.xls":                                   "end it in .csv",
		"file: r.parquet.gz":                            "end it in .csv",
		"file: ../r.csv":                                "leads out of the connection",
		"file: 'r*.csv'":                                "wildcard",
		"file: r.csv, format: parquet":                  "the format of its extension",
		"file: r.csv, order_by: n":                      "ORDER BY",
		"file: r.csv, partition_by: n":                  "no partitions",
		"file: r.csv, key: n":                           "no `key`",
		"file: r.csv, sheet: s":                         "sheet: it does not apply to a .csv file",
		"file: r.xlsx, delimiter: ';'":                  "delimiter: it does not apply",
		"file: r.xlsx, sheet: a/b":                      "cannot name a sheet",
		"file: r.csv, delimiter: ab":                    "not one character",
		"file: r.csv, delimiter: none":                  "quote: none",
		"file: r.csv, null_value: 'a,b'":                "cannot hold the delimiter",
		"file: r.csv, line_ending: cr":                  "neither lf nor crlf",
		"file: r.csv, encoding: klingon":                "is not known",
		"file: r.csv, encoding: latin1, bom: true":      "only UTF-8 and UTF-16",
		"file: r.csv, date_format: dd/mm/yyyy":          "date_format",
		"file: r.csv, timestamp_format: 'YYYY-MM-dd b'": "timestamp_format",
		"path: t, delimiter: ';'":                       "for a write of one `file`",
	} {
		expectStep(t, "write: {from: a, connection: c, mode: overwrite, "+keys+"}", want)
	}
	for _, mode := range []string{"append", "upsert", "overwrite_partitions"} {
		expectStep(t, "write: {from: a, connection: c, file: r.csv, mode: "+mode+"}", "use `mode: overwrite`")
	}
}

func TestKeysOfAnExecAndACheck(t *testing.T) {
	for step, want := range map[string]string{
		"exec: {command: [sh, '${secrets.k}'], env: {K: '${secrets.k}'}}": "",
		"exec: {command: ['${secrets.k}']}":                               "a secret cannot stand here",
		"exec: {command: sh notify.sh}":                                   "no shell splits it",
		"exec: {command: []}":                                             "starts with a program",
		"exec: {command: [sh], connection: c}":                            "use two steps",
		"exec: {connection: c, sql: x, env: {A: b}}":                      "`env` is for a `command`",
		"exec: {connection: c}":                                           "needs `sql`",
		"exec: {sql: x}":                                                  "needs `connection`",
		"check: {from: a, min_rows: 1, severity: warn}":                   "",
		"check: {from: a, min_rows: 1, severity: warning}":                "warn",
	} {
		expectStep(t, step, want)
	}
}
