package jobfile_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func TestKeysOfAWriteMustGoTogether(t *testing.T) {
	for keys, want := range map[string]string{
		"table: t, mode: upsert, key: id, latest_by: [at, n], on_schema_change: fail": "",
		"table: t, mode: overwrite, key: [a, b]":                                      "",
		"table: t, mode: scd2, key: id, changed_at: at, delete_when: gone":            "",
		"path: t, mode: scd2, key: id":                                                "",
		"path: t, format: csv, mode: scd2, key: id":                                   "a history needs exact types",
		"table: t, mode: scd2":                                                        "`scd2` needs `key`",
		"table: t, mode: scd2, key: [id, At], changed_at: at":                         `remove "at" from it`,
		"table: t, mode: upsert, key: id, changed_at: at":                             "`changed_at` is for `scd2`",
		"table: t, mode: overwrite, key: id, delete_when: gone":                       "`delete_when` is for `upsert` and `scd2`",
		"table: t, mode: upsert":                                                      "`upsert` needs `key`",
		"table: t, mode: append, key: id":                                             "use `mode: upsert`",
		"table: t, mode: overwrite, latest_by: at":                                    "add `key`",
		"table: t, mode: append, on_schema_change: evolv":                             `did you mean "evolve"`,
		"table: t, mode: overwrite, stale_views: allow":                               "",
		"table: t, mode: overwrite, stale_views: always":                              "write `allow`",
		"path: t, mode: upsert, key: id":                                              "a lake table cannot be upserted",
		"path: t, mode: overwrite, key: id":                                           "a lake table has no `key`",
	} {
		_, err := jobfile.Parse("job.yaml", reading+"  - {name: b, write: {from: a, connection: c, "+keys+"}}", jobfile.Arguments{})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", keys, err, want)
		}
	}
}
