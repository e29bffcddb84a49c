package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

func TestFaultsInWhereAndPartitionByHaveTheirLine(t *testing.T) {
	const job = `name: j
steps:
  - {name: a, read: {connection: db, table: a}}
  - {name: b, read: {connection: db, table: b, incremental: {cursor: k}}}
  - name: w
    write: {connection: to,
      %s}`
	const replaces = "from: a, table: t, mode: replace_where, where: "
	for write, want := range map[string]string{
		replaces + "a.k = 1 AND :run_date > current_date()": "",
		replaces + "k = 1 AND dya = 2":                      `7:64: step "w": [UNRESOLVED_COLUMN`,
		replaces + "toYYYYMM(day) = 202403":                 "Spark SQL over the columns of a",
		replaces + "k = :nope":                              "nope",
		replaces + `"v = '${run_date}'"`:                    "${",
		replaces + "k + 1":                                  "BOOLEAN",
		replaces + "rand() < 0.5":                           "random",
		replaces + "k IN (SELECT k FROM a)":                 "subquery",
		replaces + "k = 1) LIMIT (1":                        "one row",
		replaces + "max(k) = 1":                             "WHERE",
		replaces + "' '":                                    "needs `where`",
		replaces + "k = 1, key: k":                          "remove `key`",

		"from: a, table: t, mode: overwrite, where: k = 1":                                 "is for `mode: replace_where`",
		"from: b, table: t, mode: replace_where, where: k = 1":                             "incremental",
		"from: a, table: t, mode: append, partition_by: [intDiv(k, 10), toYear(day), day]": "",
		"from: a, table: t, mode: append, partition_by: [toYYYYMM(dya)]":                   `no column "dya"`,
		"from: a, table: t, mode: append, format: delta, partition_by: [days(day)]":        "compute it as a column",
		"from: a, table: t, mode: append, partition_by: [(toYYYYMM(day), k)]":              "",
		"from: a, path: t, mode: append, partition_by: [(day, k)]":                         "in square brackets",
		"from: a, path: t, mode: append, partition_by: [toYYYYMM(day)]":                    "compute it as a column",
	} {
		file, err := jobfile.Parse("job.yaml", fmt.Sprintf(job, write), jobfile.Arguments{})
		if err == nil {
			_, err = plan.Resolve(t.Context(), file, sources(map[string]int64{"a": 1, "b": 1}), time.Now())
		}
		message, _, _ := strings.Cut(fmt.Sprint(err), "\n")
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(message, want) || !strings.HasPrefix(message, "job.yaml:7:")) {
			t.Errorf("%s: got %v, want %q", write, err, want)
		}
	}
}
