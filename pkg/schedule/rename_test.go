package schedule_test

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func (r *rig) rename(from, to, text string) error {
	_, err := r.SaveJob(r.Context(), to, contracts.JobSave{Source: "name: " + to + "\n" + text, RenameFrom: from})
	return err
}

func TestARenamedJobKeepsItsScheduleRunsAndDates(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	const nightly = "schedule: {cron: '0 2 * * *'}" + appends
	r.activate("old", nightly)
	r.save("child", "after: [old]"+selects)
	r.at("2026-06-01 02:00:00")
	r.refused(r.rename("old", "a", nightly), "has a run going")
	r.finish(r.going().ID, contracts.Succeeded)
	r.at("2026-06-02 02:00:00")
	failed := r.going().ID
	r.finish(failed, contracts.Failed, "clear", "load")

	r.must(r.rename("old", "between", nightly))
	r.must(r.rename("between", "a", nightly))
	r.must(r.rename("between", "a", nightly))
	job, err := r.Job(r.Context(), "a")
	r.must(err)
	versions, err := r.JobVersions(r.Context(), "a")
	r.must(err)
	r.want(fmt.Sprint(job.Active, len(versions), job.LastRun.ID == failed), "true 3 true")
	_, err = r.Job(r.Context(), "old")
	r.refused(err, "renamed to a")

	retry, err := r.runs.Retry(r.Context(), failed, contracts.Retry{})
	r.must(err)
	r.want(retry.Job+" "+effects(retry), "a copy")
	r.finish(retry.ID, contracts.Succeeded)
	r.want(r.dates(r.backfill(june("01", "02", 1))), "skipped skipped")
	r.at("2026-06-03 02:00:00")
	r.want(r.drain(), "03T02:00=03")
	for _, run := range r.all("") {
		r.want(run.Job, "a")
	}

	// A job that names it by its old name goes on waiting for it, and for dates loaded under the new one.
	started, err := r.TriggerJob(r.Context(), "child", contracts.JobTrigger{RunDate: "2026-06-03"})
	r.must(err)
	r.want(started.Run, r.going().ID)
	r.refused(r.RemoveJob(r.Context(), "a"), "child waits for a")
	r.refused(r.rename("a", "b", "after: [child]"+selects), "wait for each other")
}

func TestNoTwoJobsShareAName(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	for _, name := range []string{"a", "other", "gone"} {
		r.save(name, selects)
	}
	r.refused(r.rename("a", "other", selects), "another job is named other")
	r.refused(r.rename("none", "b", selects), "no stored job")
	r.must(r.RemoveJob(r.Context(), "gone"))
	r.must(r.rename("a", "gone", selects))
	r.refused(r.rename("", "a", selects), "former name of the job gone")
	r.refused(r.rename("other", "a", selects), "former name of the job gone")
	r.must(r.rename("gone", "a", selects))
	r.must(r.rename("a", "b", selects))
	r.must(r.RemoveJob(r.Context(), "b"))
	r.save("a", selects)
	page, err := r.ListJobs(r.Context(), contracts.JobQuery{Paging: contracts.Paging{Limit: 10}})
	r.must(err)
	r.want(fmt.Sprintf("%d %s %d", page.Total, page.Items[0].Name, page.Items[0].Version), "2 a 5")
}
