package schedule_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// backfill is of the job a.
func (r *rig) backfill(wanted contracts.BackfillRange) string {
	r.Helper()
	begun, err := r.BackfillJob(r.Context(), "a", wanted)
	r.must(err)
	r.look()
	return begun.ID
}

func (r *rig) dates(id string) string {
	backfill, err := r.Backfill(r.Context(), id)
	r.must(err)
	var statuses []string
	for _, date := range backfill.Dates {
		statuses = append(statuses, string(date.Status))
	}
	return strings.Join(statuses, " ")
}

func june(from, to string, parallelism int) contracts.BackfillRange {
	return contracts.BackfillRange{From: "2026-06-" + from, To: "2026-06-" + to, Parallelism: parallelism}
}

func TestOverlappingBackfillsLoadEachDateOnce(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	r.save("a", appends)
	one := r.backfill(june("01", "04", 2))
	other := r.backfill(june("02", "06", 2))
	for going := r.all(contracts.Running); len(going) > 0; going = r.all(contracts.Running) {
		if len(going) > 4 {
			t.Fatalf("%d runs at once", len(going))
		}
		r.end(going[0].ID, contracts.Succeeded) // and its coordinator dies before it tells the ledger
		r.look()
		r.look()
	}
	loads := map[string]int{}
	for _, run := range r.all("") {
		loads[run.RunDate]++
	}
	both := r.dates(one) + " " + r.dates(other)
	if len(loads) != 6 || len(r.all("")) != 6 || strings.Count(both, "succeeded") != 6 || strings.Count(both, "skipped") != 3 {
		t.Errorf("runs by date %v, dates %s", loads, both)
	}
}

func TestAScheduleAndABackfillKnowOfEachOther(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.activate("a", "schedule: {cron: '0 2 * * *'}"+appends)
	r.at("2026-06-01 02:00:00")
	r.drain()
	id := r.backfill(june("01", "02", 1))
	r.drain()
	r.want(r.dates(id), "skipped succeeded")
	r.at("2026-06-02 02:00:00")
	tick := r.going()
	r.want(effects(tick), "")
	if len(tick.Warnings) != 1 || !strings.Contains(tick.Warnings[0], "already published") {
		t.Errorf("got %q", tick.Warnings)
	}
}

func TestARunThatFailedAfterPublishingIsFinishedByTheMendedJob(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.activate("a", "schedule: {cron: '0 2 * * *'}"+appends)
	r.at("2026-06-01 02:00:00")
	failed := r.going().ID
	r.finish(failed, contracts.Failed, "clear", "load")

	// The exec, were it repeated under its new name, would delete the rows for good.
	r.save("a", strings.NewReplacer("name: load", "name: renamed", "name: clear", "name: wipe", "SELECT 1", "SELECT 2").Replace(appends))
	r.backfill(june("01", "01", 0))
	r.want(effects(r.going()), "copy")
	_, err := r.runs.Retry(t.Context(), failed, contracts.Retry{InDoubt: contracts.RepeatStep})
	if err == nil {
		t.Error("a retry started beside the backfill")
	}
}

func TestARetryIsRefusedOnceAnotherRunHasAppended(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.activate("a", "retries: 1\nschedule: {cron: '0 2 * * *'}"+appends)
	r.at("2026-06-01 02:00:00")
	failed := r.going().ID
	r.finish(failed, contracts.Failed, "clear")
	r.backfill(june("01", "01", 0))
	r.want(effects(r.going()), "clear load copy")
	r.at("2026-06-01 03:00:00")
	r.want(r.waits("a"), "run "+r.going().ID+" is loading the same date")
	r.finish(r.going().ID, contracts.Succeeded)
	r.want(r.drain()+r.waits("a"), "")
	_, err := r.runs.Retry(t.Context(), failed, contracts.Retry{})
	r.refused(err, "has since appended")
}

func TestAnAppendInDoubtFailsItsDateUntilARetrySettlesIt(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	r.save("a", appends)
	id := r.backfill(june("01", "02", 0))
	doubted := r.going().ID
	r.finish(doubted, contracts.Failed, "clear", "load?")
	r.want(r.dates(id), "failed pending")
	r.want(r.backfill(june("01", "02", 0)), id)
	r.look()
	r.want(r.dates(id)+r.drain(), "failed pending")
	retry, err := r.runs.Retry(t.Context(), doubted, contracts.Retry{InDoubt: contracts.RepeatStep})
	r.must(err)
	r.finish(retry.ID, contracts.Succeeded)
	r.backfill(june("01", "02", 0))
	r.drain()
	r.want(r.dates(id), "skipped succeeded")
}

func TestAgainAppendsOnceMoreAlsoWhenResumed(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	r.save("a", appends)
	wanted := june("01", "02", 1)
	r.backfill(wanted)
	r.drain()
	wanted.Again = true
	id := r.backfill(wanted)
	r.want(effects(r.going()), "clear load copy")
	r.finish(r.going().ID, contracts.Succeeded)
	r.finish(r.going().ID, contracts.Failed, "clear", "load")
	r.save("a", appends+"\ndescription: mended")
	r.backfill(wanted)
	r.want(r.going().RunDate+" "+effects(r.going()), "2026-06-02 copy")
	r.drain()
	r.want(r.dates(id), "succeeded succeeded")
}

func TestOnlyParametersBehindAnAppendMakeAnotherLoad(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	text := "params: {region: emea, least: 1}" + strings.Replace(appends, "SELECT 1", "SELECT :region", 1) +
		"\n  - {name: enough, check: {from: rows, condition: ':least > 0'}}"
	r.save("a", text)
	load := func(params map[string]string) string {
		wanted := june("01", "01", 0)
		wanted.Params = params
		id := r.backfill(wanted)
		r.drain()
		return r.dates(id)
	}
	r.want(load(nil), "succeeded")
	r.want(load(map[string]string{"least": "0", "region": "emea"}), "skipped")
	r.want(load(map[string]string{"region": "apac"}), "succeeded")
	r.save("a", strings.Replace(text, "emea", "amer", 1))
	r.want(load(map[string]string{"region": "emea"})+" "+load(nil), "skipped skipped")
}

func TestACancelledBackfillStartsNoMoreDates(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	r.save("a", selects)
	id := r.backfill(june("01", "03", 1))
	r.refused(r.RemoveJob(t.Context(), "a"), "being backfilled")
	_, err := r.CancelBackfill(t.Context(), id)
	r.must(err)
	if !r.going().CancelAsked {
		t.Error("its run was not cancelled")
	}
	r.finish(r.going().ID, contracts.Cancelled)
	r.want(r.dates(id)+r.drain(), "cancelled pending pending")
}

func TestACheckThatFailedAfterTheLastAppendIsRunAgain(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	r.save("a", appends+"\n  - {name: enough, check: {from: rows, min_rows: 1}}")
	r.backfill(june("01", "01", 0))
	r.finish(r.going().ID, contracts.Failed, "clear", "load", "copy")
	r.backfill(june("01", "01", 0))
	r.want(effects(r.going()), "enough")
	r.drain()
	r.want(r.dates(r.backfill(june("01", "01", 0))), "skipped")
}

func TestASkippedDateLetsAWaitingJobGo(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.save("a", appends)
	r.activate("b", "after: a"+selects)
	plain, err := r.runs.Submit(t.Context(), contracts.Submission{Source: "name: a" + appends, RunDate: "2026-06-01"})
	r.must(err)
	r.finish(plain.ID, contracts.Succeeded)
	r.want(r.dates(r.backfill(june("01", "01", 0))), "skipped")
	r.look()
	r.want(r.going().Job, "b")
}

func TestABackfillWaitsForWhatAUsersRunPublishes(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.save("a", appends)
	plain, err := r.runs.Submit(t.Context(), contracts.Submission{Source: "name: a" + appends, RunDate: "2026-06-01"})
	r.must(err)
	r.backfill(june("01", "01", 0))
	r.want(r.going().ID, plain.ID)
	r.end(plain.ID, contracts.Failed, "clear", "load")
	r.look()
	r.want(effects(r.going()), "copy")
}

func TestARunThatClaimedADateAndNeverBeganCannotBeginLater(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	r.save("a", appends)
	stale := json.RawMessage(`{"format": 1, "holder": "stalled", "claimed": "2020-01-01T00:00:00Z"}`)
	r.must(records.KeptTable[json.RawMessage](r.runs.State, "date.").Put(t.Context(), "a.2026-06-01", stale, 0))
	r.backfill(june("01", "01", 0))
	r.want(effects(r.going()), "clear load copy")
	if err := r.runs.State.CreateRun(t.Context(), contracts.Run{ID: "stalled"}); !errors.Is(err, records.ErrConflict) {
		t.Errorf("got %v", err)
	}
}
