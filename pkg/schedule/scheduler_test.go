package schedule_test

import (
	"errors"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const nightly = "timezone: Europe/Berlin\nschedule: {cron: '30 0 * * *'}"

func TestATickFiresOnceAcrossRestartsAndAClockGoingBack(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.activate("a", nightly+selects)
	r.at("2026-06-01 22:29:59")
	r.want(r.drain(), "")
	r.at("2026-06-01 22:30:00")
	r.restart("2026-06-01 22:30:01")
	r.look()
	r.want(r.drain(), "01T22:30=02")

	r.at("2026-06-01 22:00:00")
	_, err := r.DeactivateJob(t.Context(), "a")
	r.must(err)
	r.activate("a", nightly+selects+"\ndescription: edited")
	r.at("2026-06-01 22:30:00")
	r.want(r.drain(), "")
	r.at("2026-06-02 22:30:00")
	r.want(r.drain(), "02T22:30=03")
}

func TestMissedTicksFollowCatchUp(t *testing.T) {
	for policy, want := range map[string]string{"all": "02T02:00=02 03T02:00=03 04T02:00=04", "latest": "04T02:00=04", "none": ""} {
		t.Run(policy, func(t *testing.T) {
			r := newRig(t, "2026-06-01 12:00:00")
			r.activate("a", "schedule: {cron: '0 2 * * *', catch_up: "+policy+"}"+selects)
			r.restart("2026-06-04 02:00:10")
			r.look()
			r.want(r.drain(), want)
			r.at("2026-06-05 02:00:30")
			r.want(r.drain(), "05T02:00=05")
		})
	}
}

func TestTicksOfAnInactiveJobAreNotMissed(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.activate("a", nightly+selects)
	_, err := r.DeactivateJob(t.Context(), "a")
	r.must(err)
	r.at("2026-06-05 12:00:00")
	r.activate("a", nightly+selects)
	r.look()
	r.want(r.drain(), "")
}

func TestOverlappingTicksQueueAndEachAppends(t *testing.T) {
	r := newRig(t, "2026-06-01 21:30:00")
	r.activate("a", "schedule: {cron: '0 * * * *', catch_up: none}"+appends)
	for _, now := range []string{"2026-06-01 22:00:00", "2026-06-01 23:00:00", "2026-06-02 00:00:00", "2026-06-02 01:00:00"} {
		r.at(now)
	}
	r.want(r.waits("a"), "the job's run "+r.going().ID+" has not ended")
	r.restart("2026-06-02 01:30:00")
	r.want(r.drain(), "01T22:00=01 01T23:00=01 02T00:00=02 02T01:00=02")
	for _, run := range r.all("") {
		r.want(effects(run), "clear load copy")
	}
}

func TestAJobWaitsForAnothersSuccessOnItsDate(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.save("up", selects)
	r.activate("down", "after: up\nschedule: {cron: '0 2 * * *'}"+selects)
	r.at("2026-06-03 02:00:00")
	r.want(r.waits("down"), "up has not succeeded for 2026-06-02")
	for _, c := range []struct {
		date   string
		status contracts.Status
		want   string
	}{{"2026-06-02", contracts.Failed, ""}, {"2026-06-03", contracts.Succeeded, "03T02:00=03"}, {"2026-06-02", contracts.Succeeded, "02T02:00=02"}} {
		started, err := r.TriggerJob(t.Context(), "up", contracts.JobTrigger{RunDate: c.date})
		r.must(err)
		r.finish(started.Run, c.status)
		r.want(r.drain(), c.want)
	}
	r.want(r.waits("down"), "")
}

func TestRetriesWaitLongerEachTimeAndRepeatNoWrite(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	first := r.activate("a", "retries: 2\nretry_delay: 1m\ntimeout: 90s"+appends).Run
	r.finish(first, contracts.Failed, "clear")
	r.at("2026-06-01 12:00:59")
	r.want(r.waits("a"), "run "+first+" failed, and is retried at 2026-06-01 12:01:00 UTC")
	r.at("2026-06-01 12:01:00")
	second := r.going()
	r.want(effects(second)+" "+second.Deadline.Sub(second.Started).String(), "load copy 1m30s")
	r.finish(second.ID, contracts.Failed)
	r.want(r.waits("a"), "run "+second.ID+" failed, and is retried at 2026-06-01 12:03:00 UTC")
	r.at("2026-06-01 12:03:00")
	r.finish(r.going().ID, contracts.Failed)
	r.at("2026-06-02 12:00:00")
	if runs := r.all(""); len(runs) != 3 || r.waits("a") != "" {
		t.Errorf("%d runs, waiting for %q", len(runs), r.waits("a"))
	}
}

func TestAStepInDoubtIsNotRetried(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.finish(r.activate("a", "retries: 2"+appends).Run, contracts.Failed, "clear?")
	r.at("2026-06-02 12:00:00")
	r.want(r.drain()+r.waits("a"), "")
}

func TestActivatingTwiceStartsOnceUnlessThatFailed(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	first := r.activate("a", selects).Run
	r.want(r.activate("a", selects).Ticket, "")
	r.finish(first, contracts.Failed)
	r.activate("a", selects)
	r.finish(r.going().ID, contracts.Succeeded)
	r.want(r.activate("a", selects).Ticket, "")
	r.activate("a", selects+"\ndescription: new")
	if r.going().Version != 2 {
		t.Error("the run is not of the new version")
	}
}

func TestATickThatCannotStartIsAFailedRun(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.activate("a", nightly+selects)
	r.must(r.runs.Data.Objects.Own.DeleteFolder(t.Context(), "job-files"))
	r.at("2026-06-01 22:30:00")
	failed := r.all(contracts.Failed)
	if len(failed) != 1 || failed[0].RunDate != "2026-06-02" {
		t.Fatalf("got %+v", failed)
	}
	_, err := r.runs.Retry(t.Context(), failed[0].ID, contracts.Retry{})
	r.refused(err, "never began")
}

func TestRetentionSparesWhatIsStillNeeded(t *testing.T) {
	r := newRig(t, "2026-06-01 01:00:00")
	r.activate("a", "schedule: {cron: '0 2 * * *'}"+appends)
	r.at("2026-06-04 02:00:00")
	r.finish(r.going().ID, contracts.Succeeded)
	r.finish(r.going().ID, contracts.Failed)
	r.finish(r.going().ID, contracts.Failed)
	r.drain()
	runs := r.all("")
	gone, held, retried, latest := runs[0], runs[1], runs[2], runs[3]
	r.must(r.runs.State.Hold(t.Context(), held.ID))
	_, err := r.DeactivateJob(t.Context(), "a")
	r.must(err)
	r.set("2026-06-20 00:00:00")
	retry, err := r.runs.Retry(t.Context(), retried.ID, contracts.Retry{})
	r.must(err)
	r.finish(retry.ID, contracts.Succeeded)
	r.finish(r.activate("b", selects).Run, contracts.Succeeded)

	deleted, err := r.process().Expire(t.Context(), 24*time.Hour)
	r.must(err)
	if deleted != 2 || len(r.all("")) != 4 {
		t.Errorf("%d runs were deleted, and another process lists %d", deleted, len(r.all("")))
	}
	for _, run := range []contracts.Run{gone, latest} {
		_, _, noRecord := r.runs.State.Run(t.Context(), run.ID)
		if _, noObject := r.runs.Data.Objects.Own.Stat(t.Context(), run.Definition.Key); !errors.Is(noRecord, records.ErrNoRun) ||
			!errors.Is(noObject, objectstore.ErrNotFound) {
			t.Errorf("%v, %v", noRecord, noObject)
		}
	}
	r.set("2027-01-01 00:00:00")
	deleted, err = r.Expire(t.Context(), 24*time.Hour)
	if err != nil || deleted != 0 {
		t.Errorf("%d of the jobs' latest runs were deleted: %v", deleted, err)
	}
	r.want(r.dates(r.backfill(contracts.BackfillRange{From: gone.RunDate, To: gone.RunDate})), "skipped")
}
