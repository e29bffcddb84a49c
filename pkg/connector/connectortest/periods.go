package connectortest

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// RunPeriods is for a sink that partitions by periods of the job's time zone. In Tokyo, February begins at 15:00 UTC.
func RunPeriods(t *testing.T, tg Target) {
	load := func(rows string, by ...string) *Load {
		l := NewLoad(t, tg, contracts.OverwritePartitions, "n int, seen timestamp, day date", rows)
		l.Timezone = "Asia/Tokyo"
		l.Write.PartitionBy = by
		return l
	}
	load("VALUES (1, '2024-01-31 14:00:00Z', '1950-01-01'), (2, '2024-01-31 15:00:00Z', '1950-01-01'), "+
		"(3, '2023-02-01', '1950-01-01'), (4, '2024-02-01', '1960-01-01'), (5, NULL, NULL)",
		"month(SEEN)", "date_trunc('quarter'", "day)").Run()
	respelled := load("VALUES (6, '2024-02-20', '1950-03-31'), (7, NULL, NULL)", "trunc(day, 'quarter')", "toYYYYMM(seen)")
	ExpectOutcome(t, respelled.Run(), contracts.WriteOutcome{Added: 2, Removed: 2})
	_, err := load("SELECT 8, NULL, NULL", "days(seen)", "trunc(day, 'quarter')").Try()
	MustMention(t, err, "partition_by", "days(seen)")
	tg.Expect(t, allNumbers, "1\n3\n4\n6\n7")
}
