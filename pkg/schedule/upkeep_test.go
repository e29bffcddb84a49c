package schedule_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/schedule"
)

// atOnce has every scheduler make the same call at one moment.
func (r *rig) atOnce(call func(*schedule.Service) error) {
	var calls sync.WaitGroup
	for _, service := range r.schedulers {
		calls.Go(func() {
			if err := call(service); err != nil {
				r.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestARepeatedRequestStartsOneRunOrBackfill(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	r.save("a", selects)
	r.save("b", selects)
	asked := contracts.JobTrigger{RunID: "20260701-000000-aaaaaaaa"}
	trigger := func(service *schedule.Service) error {
		_, err := service.TriggerJob(r.Context(), "a", asked)
		return err
	}
	r.atOnce(trigger)
	r.finish(r.going().ID, contracts.Succeeded)
	r.atOnce(trigger)
	r.look()
	r.want(fmt.Sprint(len(r.all("")), r.waits("a")), "1")
	_, err := r.TriggerJob(r.Context(), "b", asked)
	r.refused(err, "belongs to a run of a")

	r.atOnce(func(service *schedule.Service) error {
		_, err := service.BackfillJob(r.Context(), "a", june("01", "01", 1))
		return err
	})
	backfills, err := r.ListBackfills(r.Context(), "a")
	r.must(err)
	r.want(fmt.Sprint(len(backfills)), "1")
}

func (r *rig) mendedBy(id string) string {
	page, err := r.ListRuns(r.Context(), contracts.RunQuery{Search: "BROKEN failed " + id, Paging: contracts.Paging{Limit: 1}})
	r.must(err)
	return page.Items[0].MendedBy
}

func TestAFailureIsMendedByItsRetryOrByARunOfItsDate(t *testing.T) {
	r := newRig(t, "2026-07-01 00:00:00")
	r.save("a", selects)
	backfill := r.backfill(june("01", "01", 1))
	first := r.going().ID
	r.finish(first, contracts.Failed)
	for _, status := range []contracts.Status{contracts.Failed, contracts.Succeeded} {
		r.want(r.dates(backfill)+r.mendedBy(first), "failed")
		retry, err := r.runs.Retry(r.Context(), first, contracts.Retry{})
		r.must(err)
		r.finish(retry.ID, status)
	}
	shown, err := r.Backfill(r.Context(), backfill)
	r.must(err)
	r.want(r.dates(backfill)+" "+string(shown.Status), "succeeded succeeded")
	r.want(r.mendedBy(first), shown.Dates[0].Run)

	run := func(date string, status contracts.Status) string {
		started, err := r.TriggerJob(r.Context(), "a", contracts.JobTrigger{RunDate: date})
		r.must(err)
		r.finish(started.Run, status)
		return started.Run
	}
	failed := run("2026-06-01", contracts.Failed)
	run("2026-06-02", contracts.Succeeded)
	r.want(r.mendedBy(failed), "")
	again := run("2026-06-01", contracts.Succeeded)
	r.want(r.mendedBy(failed), again)
}

func TestQueuedTicksCanBeSkipped(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.activate("a", "schedule: {cron: '0 2 * * *'}"+selects)
	r.at("2026-06-04 02:00:00")
	job, err := r.Job(r.Context(), "a")
	r.must(err)
	r.must(r.SkipTicks(r.Context(), "a", job.Queue[0].Due))
	r.refused(r.SkipTicks(r.Context(), "a", job.Queue[0].Due), "may have started")
	r.want(r.drain(), "02T02:00=02 04T02:00=04")
}

func TestARestoredVersionHasItsOwnFiles(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	const source = "name: a\nsteps: [{name: rows, read: {file: a.csv}}]"
	for _, content := range []string{"n\n1\n", "n\n1\n2\n"} {
		upload, err := r.runs.Upload(r.Context(), strings.NewReader(content), int64(len(content)))
		r.must(err)
		_, err = r.SaveJob(r.Context(), "a", contracts.JobSave{Source: source, Files: []contracts.NamedObject{{Name: "a.csv", Object: upload}}})
		r.must(err)
	}
	_, err := r.SaveJob(r.Context(), "a", contracts.JobSave{Source: source, FilesOf: 1, BaseVersion: new(1)})
	r.refused(err, "meanwhile")
	saved, err := r.SaveJob(r.Context(), "a", contracts.JobSave{Source: source, FilesOf: 1})
	r.must(err)
	_, find, err := r.Source(r.Context(), "a", 0)
	r.must(err)
	files, err := find("a.csv")
	r.must(err)
	r.want(fmt.Sprint(saved.Version, files[0].Object.Size), "3 4")
}

func TestUsesFollowGlobsDatesAndSpellings(t *testing.T) {
	r := newRig(t, "2026-06-01 00:00:00")
	sandboxes := sandbox.Sandboxes{Store: r.runs.Data.Objects.Own}
	_, err := sandboxes.CreateSandbox(r.Context(), contracts.NewSandbox{Name: "In Box"})
	r.must(err)
	for _, file := range []string{"2026-01-01.csv", "b.csv", "_notes.csv"} {
		_, err := sandboxes.PutSandboxFile(r.Context(), "In Box", file, strings.NewReader(""), 0)
		r.must(err)
	}
	r.save("all", `steps:
  - {name: new, read: {sandbox: "In Box/*.csv", incremental: true}}
  - {name: load, write: {from: new, connection: My-DB, table: t, mode: append}}`)
	r.save("daily", `steps: [{name: day, read: {sandbox: "In Box/${run_date}.csv"}}]`)
	r.save("feed", `steps: [{name: api, read: {http: {url: "http://h/", auth: {type: bearer, token: "${secrets.api_key}"}}}}]`)
	for query, want := range map[contracts.UseQuery]string{
		{Sandbox: "In Box", File: "2026-01-01.csv"}: "[{all false new read false 1 files [append]} {daily false day read true 0  []}]",
		{Sandbox: "In Box", File: "b.csv"}:          "[{all false new read false 1 files [append]}]",
		{Sandbox: "In Box", File: "_notes.csv"}:     "[]",
		{Sandbox: "In Box"}:                         "[{all false new read false 0  []} {daily false day read false 0  []}]",
		{Connection: "my_db"}:                       "[{all false load write false 0  []}]",
		{Secret: "API-KEY"}:                         "[{feed false api read false 0  []}]",
	} {
		uses, err := r.Uses(r.Context(), query)
		r.must(err)
		r.want(fmt.Sprint(uses), want)
	}
	_, err = r.Uses(r.Context(), contracts.UseQuery{Connection: "a", Secret: "b"})
	r.refused(err, "name one")
}
