package jobfile_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

func TestOnlyATableHasVersions(t *testing.T) {
	for keys, want := range map[string]string{
		"connection: c, path: t, version_as_of: 9007199254740993":                 "9007199254740993",
		"connection: c, table: t, timestamp_as_of: 2026-03-01T18:30:00.5+01:00":   "2026-03-01T18:30:00.5+01:00",
		"file: t, format: delta, version_as_of: 0":                                "0",
		"connection: c, path: t, version_as_of: 1, timestamp_as_of: '2026-03-01'": "!not both",
		"connection: c, path: t, timestamp_as_of: yesterday":                      "!not a time",
		"connection: c, query: SELECT 1, version_as_of: 1":                        "!is for a Delta or an Iceberg table",
		"sandbox: s/t, format: iceberg":                                           "!is for a Delta or an Iceberg table",
	} {
		file, err := jobfile.Parse("job.yaml", reading+"  - {name: b, read: {"+keys+"}}", jobfile.Arguments{})
		if refusal, isRefused := strings.CutPrefix(want, "!"); isRefused {
			if err == nil || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%s:\n got %v\nwant %s", keys, err, refusal)
			}
		} else if err != nil || file.Job.Steps[1].Read.VersionAsOf+file.Job.Steps[1].Read.TimestampAsOf != want {
			t.Errorf("%s: %v", keys, err)
		}
	}
}
