// Package cron finds when a cron line is due in a time zone.
//
// A line that names its hours follows the wall clock: a time that the clock skips is due when the clock
// jumps, and one that it repeats is due the first time. A line for every hour follows real time instead.
package cron

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Tick is a moment at which a job is due.
type Tick struct {
	At   time.Time
	Date string // in the job's zone, as YYYY-MM-DD
}

// Schedule is a cron line in a zone.
type Schedule struct {
	zone  *time.Location
	wall  *cron.SpecSchedule // over wall times, written as UTC
	every time.Duration      // instead of wall, for @every
}

// Parse reads five fields, or a word such as @daily or @every 10m.
func Parse(line string, zone *time.Location) (Schedule, error) {
	if strings.Contains(line, "TZ=") {
		return Schedule{}, errors.New("`cron` takes no time zone; set the job's `timezone`")
	}
	parsed, err := cron.ParseStandard(sundayAsZero(line))
	if err != nil {
		return Schedule{}, fmt.Errorf("`cron` takes five fields, as in \"0 2 * * *\": %w", err)
	}
	if constant, ok := parsed.(cron.ConstantDelaySchedule); ok {
		// The library rounds an interval to whole seconds, and makes a shorter one a second.
		if asked, _ := time.ParseDuration(strings.TrimPrefix(line, "@every ")); asked != constant.Delay {
			return Schedule{}, errors.New("`@every` takes a whole number of seconds from 1, as in 90s or 10m")
		}
		return Schedule{zone: zone, every: constant.Delay}, nil
	}
	s := Schedule{zone: zone, wall: parsed.(*cron.SpecSchedule)}
	if s.nextWall(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return s, fmt.Errorf("%q is never due; check its day and month", line)
	}
	return s, nil
}

var untilSeven = regexp.MustCompile(`^(?:([0-7])-)?7(?:/([1-7]))?$`)

// sundayAsZero spells out the weekdays that end in 7, which crontabs take for Sunday and the library does not.
func sundayAsZero(line string) string {
	fields := strings.Fields(line)
	if len(fields) != 5 {
		return line
	}
	var days []string
	for part := range strings.SplitSeq(fields[4], ",") {
		span := untilSeven.FindStringSubmatch(part)
		if span == nil {
			days = append(days, part)
			continue
		}
		first, _ := strconv.Atoi(cmp.Or(span[1], "7"))
		step, _ := strconv.Atoi(cmp.Or(span[2], "1"))
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return strings.Join(append(fields[:4], strings.Join(days, ",")), " ")
}

// nextWall is the next wall time that the line names. It asks twice, since the library looks only five years
// ahead and the next 29 February may be eight years away.
func (s Schedule) nextWall(after time.Time) time.Time {
	if next := s.wall.Next(after); !next.IsZero() {
		return next
	}
	return s.wall.Next(after.AddDate(4, 0, 0))
}

// Next is the first tick after a moment.
func (s Schedule) Next(after time.Time) Tick {
	if s.wall == nil {
		at := after.Truncate(s.every).Add(s.every)
		return Tick{At: at.UTC(), Date: at.In(s.zone).Format(time.DateOnly)}
	}
	const allHours = 1<<24 - 1
	byWallClock := s.wall.Hour&allHours != allHours
	for from := after.Truncate(time.Second).Add(time.Second); ; {
		offset, end := s.period(from)
		wall := s.nextWall(from.UTC().Add(offset - time.Second))
		tick := Tick{At: wall.Add(-offset), Date: wall.Format(time.DateOnly)}
		if byWallClock {
			if skipped, found := s.skippedAt(from); found && !tick.At.Equal(from) {
				return skipped
			}
		}
		switch {
		case !end.IsZero() && !tick.At.Before(end):
			from = end
		case byWallClock && s.repeated(tick.At):
			from = tick.At.Add(time.Second)
		default:
			return tick
		}
	}
}

func (s Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// period gives the zone's offset at a moment, and a later moment before which it does not change, or zero.
func (s Schedule) period(at time.Time) (offset time.Duration, end time.Time) {
	_, end = at.In(s.zone).ZoneBounds()
	if !end.IsZero() && !end.After(at) { // ZoneBounds does this on the last day of a leap year.
		end = at.Add(24 * time.Hour)
	}
	return s.offset(at), end
}

// skippedAt finds a tick among the wall times that the clock jumps over at this very moment.
func (s Schedule) skippedAt(at time.Time) (Tick, bool) {
	before := s.offset(at.Add(-time.Second))
	after := s.offset(at)
	if after <= before {
		return Tick{}, false
	}
	wall := s.nextWall(at.UTC().Add(before - time.Second))
	return Tick{At: at.UTC(), Date: wall.Format(time.DateOnly)}, wall.Before(at.Add(after))
}

// repeated reports whether the clock has shown this moment's wall time before.
func (s Schedule) repeated(at time.Time) bool {
	back := s.offset(at.Add(-24*time.Hour)) - s.offset(at)
	return back > 0 && s.offset(at.Add(-back)) == s.offset(at)+back
}

// OnlyOfItsDate reports whether no other tick has the same date.
func (s Schedule) OnlyOfItsDate(tick Tick) bool {
	if s.Next(tick.At).Date == tick.Date {
		return false
	}
	for other := s.Next(tick.At.Add(-26 * time.Hour)); other.At.Before(tick.At); other = s.Next(other.At) {
		if other.Date == tick.Date {
			return false
		}
	}
	return true
}
