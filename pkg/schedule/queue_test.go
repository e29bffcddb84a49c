package schedule

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
)

// However the clock moves and whenever runs start, the ticks taken are those up to its latest reading, once each.
func TestEveryTickIsTakenOnceInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		j := job{
			Active:   true,
			Timezone: rapid.SampledFrom([]string{"Europe/Berlin", "America/Havana", "Australia/Lord_Howe", "America/Nuuk", "UTC"}).Draw(t, "zone"),
			Schedule: &contracts.Schedule{Cron: rapid.SampledFrom([]string{"30 2 * * *", "0 0,2,23 * * *", "*/20 * * * *", "@every 7h"}).Draw(t, "cron")},
		}
		start, _ := time.Parse(time.DateOnly,
			rapid.SampledFrom([]string{"2026-03-07", "2026-03-28", "2026-04-03", "2026-10-02", "2026-10-24", "2026-10-31"}).Draw(t, "start"))
		j.arm(start)
		var got, want []time.Time
		now := start
		furthest := start
		for _, minutes := range rapid.SliceOfN(rapid.IntRange(-300, 900), 1, 40).Draw(t, "moves") {
			now = now.Add(time.Duration(minutes) * time.Minute)
			if now.After(furthest) {
				furthest = now
			}
			j.queueTicks(now, now.Add(-missedAfter))
			if minutes%3 == 0 { // as a save does
				j.arm(now)
			}
			for n := 0; n < minutes%5 && len(j.Queue) > 0; n++ {
				got = append(got, j.take(0).Trigger.Tick)
			}
		}
		for len(j.Queue) > 0 {
			got = append(got, j.take(0).Trigger.Tick)
		}
		schedule := scheduleOf(j.Schedule.Cron, j.Timezone)
		for tick := schedule.Next(start); !tick.At.After(furthest); tick = schedule.Next(tick.At) {
			want = append(want, tick.At)
		}
		if !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAFullQueueLosesNoTick(t *testing.T) {
	j := job{Active: true, Timezone: "UTC", Schedule: &contracts.Schedule{Cron: "@daily"}}
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	j.arm(start)
	now := start.AddDate(0, 0, maxQueue+50)
	taken := 0
	j.queueTicks(now, now)
	for j.arm(now); len(j.Queue) > 0; j.queueTicks(now, now) {
		j.take(0)
		taken++
	}
	if taken != maxQueue+50 {
		t.Errorf("took %d ticks", taken)
	}
}
