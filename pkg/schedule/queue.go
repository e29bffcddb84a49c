package schedule

import (
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/job/cron"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

// These functions are the rules of a job's queue. They change only the record they are given.

const (
	// missedAfter is how old a tick may be when it is first seen, and not count as missed.
	missedAfter = time.Minute
	// maxQueue bounds the record. Later ticks stay beyond the cursor until there is room.
	maxQueue = 1000
	// maxTicksPerCheck bounds one look at a job whose schedule has been unattended for long.
	maxTicksPerCheck = 100_000
)

// order is a request for one run of a job: what makes that run differ from the job's others.
type order struct {
	RunDate string            `json:"run_date"`
	Params  map[string]string `json:"params,omitempty"`
	Trigger contracts.Trigger `json:"trigger"`
}

// queueEntry is an order that has not started, or a series of ticks of one date from Trigger.Tick to Last.
type queueEntry struct {
	order
	// Run is the id of a run that a user asked for. It is empty for a tick.
	Run         string    `json:"run,omitempty"`
	Asked       time.Time `json:"asked,omitzero"`
	IgnoreAfter bool      `json:"ignore_after,omitempty"`
	Waits       string    `json:"waits,omitempty"`
	// WaitDeadline is the deadline for waiting on another job. It is zero until the entry has had to wait.
	WaitDeadline time.Time `json:"gives_up,omitzero"`

	Count    int       `json:"count"`
	Last     time.Time `json:"last,omitzero"`
	Cron     string    `json:"cron,omitempty"`
	Timezone string    `json:"timezone,omitempty"`
}

func (d queueEntry) since() time.Time {
	if d.Asked.IsZero() {
		return d.Trigger.Tick
	}
	return d.Asked
}

// id is that of the entry's next run. A tick has one once it has waited for another job, so that it can be listed.
func (d queueEntry) id(job string) string {
	if d.Run != "" || d.WaitDeadline.IsZero() {
		return d.Run
	}
	return api.RunID(d.Trigger.Tick, job)
}

// turn is an order whose time has come. It has its run's id, and lasts until that run and its retries have ended.
type turn struct {
	order
	Run     string    `json:"run"`
	Version version   `json:"version"`
	Due     time.Time `json:"due,omitzero"`
	Waits   string    `json:"waits,omitempty"`
	// Resumed marks a date that was going when its backfill was asked for again. Unless it succeeds, it is done anew.
	Resumed bool `json:"resumed,omitempty"`
}

func scheduleOf(line, timezone string) cron.Schedule {
	zone, _ := jobfile.Zone(timezone) // both were checked when the job was saved
	schedule, _ := cron.Parse(line, zone)
	return schedule
}

// arm sets the job's next tick, which is the first after now. It counts from the cursor instead if the clock has gone
// back, or if ticks are waiting for room in the queue, so that no tick is repeated or lost.
func (j *job) arm(now time.Time) {
	behind := j.tickIsDue(now)
	j.NextTick = time.Time{}
	if !j.Active || j.Schedule == nil {
		return
	}
	if now.After(j.Cursor) && !behind {
		j.Cursor = now
	}
	j.NextTick = scheduleOf(j.Schedule.Cron, j.Timezone).Next(j.Cursor).At
}

func (j *job) tickIsDue(now time.Time) bool { return !j.NextTick.IsZero() && !j.NextTick.After(now) }

// queueTicks moves the cursor over the ticks that have come. Those before missedBefore follow catch_up.
func (j *job) queueTicks(now, missedBefore time.Time) {
	if !j.tickIsDue(now) {
		return
	}
	schedule := scheduleOf(j.Schedule.Cron, j.Timezone)
	tick := schedule.Next(j.Cursor)
	for n := 0; n < maxTicksPerCheck && !tick.At.After(now) && len(j.Queue) < maxQueue; n++ {
		next := schedule.Next(tick.At)
		passedOver := j.Schedule.CatchUp == contracts.CatchUpNone ||
			j.Schedule.CatchUp == contracts.CatchUpLatest && !next.At.After(now)
		if !passedOver || !tick.At.Before(missedBefore) {
			j.queueTick(tick)
		}
		j.Cursor = tick.At
		tick = next
	}
	j.NextTick = tick.At
}

func (j *job) queueTick(tick cron.Tick) {
	if n := len(j.Queue); n > 0 {
		series := &j.Queue[n-1]
		sameSchedule := series.Cron == j.Schedule.Cron && series.Timezone == j.Timezone
		if sameSchedule && series.Last.Equal(j.Cursor) && series.RunDate == tick.Date {
			series.Last = tick.At
			series.Count++
			return
		}
	}
	j.Queue = append(j.Queue, queueEntry{
		order: order{RunDate: tick.Date, Trigger: contracts.Trigger{Kind: contracts.ScheduleTrigger, Tick: tick.At}},
		Count: 1, Last: tick.At, Cron: j.Schedule.Cron, Timezone: j.Timezone,
	})
}

// take removes one order from the queue.
func (j *job) take(at int) queueEntry {
	taken := j.Queue[at]
	if rest := &j.Queue[at]; rest.Count > 1 {
		rest.Count--
		rest.Trigger.Tick = scheduleOf(rest.Cron, rest.Timezone).Next(rest.Trigger.Tick).At
		if !rest.WaitDeadline.IsZero() { // Each tick may wait as long as the first.
			rest.WaitDeadline = rest.WaitDeadline.Add(rest.Trigger.Tick.Sub(taken.Trigger.Tick))
		}
	} else {
		j.Queue = slices.Delete(j.Queue, at, at+1)
	}
	return taken
}
