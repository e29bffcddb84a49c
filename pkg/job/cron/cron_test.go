package cron_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/pkg/job/cron"
)

func parse(t rapid.TB, line, zoneName string) (cron.Schedule, *time.Location) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	schedule, err := cron.Parse(line, zone)
	if err != nil {
		t.Fatal(err)
	}
	return schedule, zone
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ about, line, zone, after, want string }{
		{"a skipped time", "30 2 * * *", "Europe/Berlin", "2026-03-28T12:00:00Z", "03-29T01:00=03-29 03-30T00:30=03-30"},
		{"skipped times are one tick", "0,30 2,3 * * *", "Europe/Berlin", "2026-03-28T12:00:00Z", "03-29T01:00=03-29 03-29T01:30=03-29"},
		{"a repeated time", "30 2 * * *", "Europe/Berlin", "2026-10-24T12:00:00Z", "10-25T00:30=10-25 10-26T01:30=10-26"},
		{"from within the repeated hour", "30 2 * * *", "Europe/Berlin", "2026-10-25T01:10:00Z", "10-26T01:30=10-26"},
		{"hourly through the repeated hour", "30 * * * *", "Europe/Berlin", "2026-10-25T00:00:00Z", "10-25T00:30=10-25 10-25T01:30=10-25 10-25T02:30=10-25"},
		{"a skipped midnight", "@daily", "America/Santiago", "2026-09-05T12:00:00Z", "09-06T04:00=09-06 09-07T03:00=09-07"},
		{"skipped into the next day", "30 23 * * *", "America/Nuuk", "2026-03-28T12:00:00Z", "03-29T01:00=03-28 03-30T00:30=03-29"},
		{"the zone's date", "0 2 * * *", "Pacific/Auckland", "2026-06-01T00:00:00Z", "06-01T14:00=06-02"},
		{"the end of a leap year", "0 2 * * *", "Europe/Berlin", "2040-12-30T12:00:00Z", "12-31T01:00=12-31 01-01T01:00=01-01"},
		{"Sunday as 7", "0 2 * * 7", "UTC", "2026-06-01T00:00:00Z", "06-07T02:00=06-07 06-14T02:00=06-14"},
		{"weekdays up to 7", "0 2 * * 2,3-7/2", "UTC", "2026-06-01T00:00:00Z",
			"06-02T02:00=06-02 06-03T02:00=06-03 06-05T02:00=06-05 06-07T02:00=06-07 06-09T02:00=06-09"},
		{"an interval", "@every 10m", "Asia/Tokyo", "2026-06-01T14:55:10Z", "06-01T15:00=06-02 06-01T15:10=06-02"},
	} {
		schedule, _ := parse(t, c.line, c.zone)
		at, _ := time.Parse(time.RFC3339, c.after)
		var got []string
		for range strings.Fields(c.want) {
			tick := schedule.Next(at)
			at = tick.At
			got = append(got, tick.At.Format("01-02T15:04=")+tick.Date[5:])
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", c.about, got, c.want)
		}
	}
}

var zones = []string{
	"UTC", "Europe/Berlin", "Europe/Dublin", "America/New_York", "America/Santiago", "America/Havana", "America/Nuuk", "America/St_Johns",
	"Australia/Lord_Howe", "Pacific/Chatham", "Africa/Casablanca", "Asia/Beirut", "Asia/Kathmandu", "Antarctica/Troll",
}

// aroundAChange is a moment up to two days before the zone's clocks next change.
func aroundAChange(t *rapid.T, zone *time.Location) time.Time {
	at := time.Date(2025, 1, rapid.IntRange(1, 5000).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
	if _, end := at.In(zone).ZoneBounds(); !end.IsZero() {
		at = end.Truncate(time.Minute)
	}
	return at.Add(-time.Duration(rapid.IntRange(0, 48*60).Draw(t, "minutes before")) * time.Minute).UTC()
}

// The model watches a wall clock minute by minute, and fires when it first reaches or passes a named time.
func TestTicksAreThoseOfSomeoneWatchingTheClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		minute := rapid.SampledFrom([]int{0, 15, 30, 59}).Draw(t, "minute")
		hours := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 3, 12, 23}), 2, 2).Draw(t, "hours")
		schedule, zone := parse(t, fmt.Sprintf("%d %d,%d * * *", minute, hours[0], hours[1]), rapid.SampledFrom(zones).Draw(t, "zone"))
		wallAt := func(at time.Time) time.Time {
			_, offset := at.In(zone).Zone()
			return at.Add(time.Duration(offset) * time.Second)
		}
		start := aroundAChange(t, zone)
		end := start.Add(72 * time.Hour)
		reached := wallAt(start.Add(-24 * time.Hour))
		var want, got []time.Time
		for at := start.Add(-24 * time.Hour); at.Before(end); at = at.Add(time.Minute) {
			for reached.Before(wallAt(at)) {
				reached = reached.Add(time.Minute)
				if at.After(start) && reached.Minute() == minute && slices.Contains(hours, reached.Hour()) {
					want = append(want, at)
				}
			}
		}
		for tick := schedule.Next(start); tick.At.Before(end); tick = schedule.Next(tick.At) {
			got = append(got, tick.At)
		}
		want = slices.Compact(want)
		if !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestADailyJobGetsEveryDateOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := fmt.Sprintf("%d %d * * *", rapid.IntRange(0, 59).Draw(t, "minute"), rapid.SampledFrom([]int{0, 1, 2, 3, 22, 23}).Draw(t, "hour"))
		schedule, zone := parse(t, line, rapid.SampledFrom(zones).Draw(t, "zone"))
		tick := schedule.Next(aroundAChange(t, zone))
		first, _ := time.Parse(time.DateOnly, tick.Date)
		for day := range 400 {
			if want := first.AddDate(0, 0, day).Format(time.DateOnly); tick.Date != want || day < 4 && !schedule.OnlyOfItsDate(tick) {
				t.Fatalf("got %v, want the only tick of %s", tick, want)
			}
			tick = schedule.Next(tick.At)
		}
	})
}

func TestTheLastTickOfADateIsNotItsOnlyOne(t *testing.T) {
	schedule, _ := parse(t, "0 0,23 * * *", "Europe/Berlin")
	if tick := schedule.Next(time.Date(2026, 10, 25, 12, 0, 0, 0, time.UTC)); schedule.OnlyOfItsDate(tick) {
		t.Errorf("%v", tick)
	}
}

func FuzzParse(f *testing.F) {
	for _, line := range []string{"0 2 * * *", "0 0 30 2 *", "0 0 29 2 *", "@every 1s", "TZ=UTC", "*/0 * * * *", ""} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		after := time.Date(2096, 3, 1, 0, 0, 0, 0, time.UTC)
		if schedule, err := cron.Parse(line, time.UTC); err == nil && !schedule.Next(after).At.After(after) {
			t.Errorf("%q has no tick", line)
		}
	})
}

func TestAnIntervalIsNeverRounded(t *testing.T) {
	for _, line := range []string{"@every -1h", "@every 0s", "@every 5ms", "@every 1.5s"} {
		if _, err := cron.Parse(line, time.UTC); err == nil {
			t.Errorf("%s was taken", line)
		}
	}
}
