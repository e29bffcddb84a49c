package published

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
)

func TestMakingRoomForgetsNoLaterLoad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var record loadRecord
		var all []load
		for i := range rapid.IntRange(1, 2*maxLoads).Draw(t, "loads") {
			next := load{Run: fmt.Sprint(i), Series: "j", Line: time.Unix(rapid.Int64Range(0, 500).Draw(t, "line"), 0), Mode: contracts.Overwrite}
			if partition := rapid.IntRange(0, 200).Draw(t, "partition"); partition > 0 {
				next.Mode = contracts.OverwritePartitions
				next.Partitions = []string{fmt.Sprint(partition)}
			}
			record.add(next)
			all = append(all, next)
		}
		if len(record.Loads) > maxLoads {
			t.Fatalf("it keeps %d loads", len(record.Loads))
		}
		for _, done := range all {
			standsFor := func(kept load) bool { return !kept.Line.Before(done.Line) && !kept.disjoint(done) }
			if !slices.ContainsFunc(record.Loads, standsFor) {
				t.Fatalf("it has forgotten %+v", done)
			}
		}
	})
}

func TestYearsOfDailyPartitionsStayApart(t *testing.T) {
	var record loadRecord
	for day := 1; day < contracts.MaxBackfillDates; day++ {
		record.add(load{Run: fmt.Sprint(day), Mode: contracts.OverwritePartitions, Partitions: []string{fmt.Sprint(day)}})
	}
	first := load{Partitions: []string{"0"}}
	if slices.ContainsFunc(record.Loads, func(kept load) bool { return !first.disjoint(kept) }) {
		t.Error("the first day could not be retried")
	}
}
