package schedule_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/run/published"
)

func writes(mode string) string {
	return "\nsteps: [{name: rows, sql: 'SELECT :run_date AS d'}, {name: load, write: {from: rows, connection: w, table: t, mode: " + mode + "}}]"
}

// publish does what a coordinator would with a run's writes and execs, and reports whether the run was let do them.
func (r *rig) publish(id string, partitions ...string) bool {
	r.Helper()
	run, err := r.runs.State.UpdateRun(r.Context(), id, func(run *contracts.Run) {
		run.Steps[len(run.Steps)-1].Destination = &contracts.Destination{System: "clickhouse", Address: "clickhouse://h/db", Table: "t"}
	})
	r.must(err)
	definition, err := r.runs.Data.Definition(r.Context(), &run)
	r.must(err)
	file, err := jobfile.Reopen(definition)
	r.must(err)
	for i, step := range run.Steps {
		if !step.Kind.HasEffect() {
			continue
		}
		err := published.New(r.runs.State, r.runs.Data).Admit(r.Context(), file, &run, i, contracts.Extent{Partitions: partitions})
		if errors.As(err, new(published.Overtaken)) {
			_, err = r.runs.State.UpdateRun(r.Context(), id, func(run *contracts.Run) { run.Failure = &contracts.Failure{Overtaken: true} })
			r.must(err)
			r.finish(id, contracts.Failed)
			return false
		}
		r.must(err)
	}
	r.finish(id, contracts.Succeeded)
	return true
}

func (r *rig) trigger(job, date string) string {
	r.Helper()
	started, err := r.TriggerJob(r.Context(), job, contracts.JobTrigger{RunDate: date})
	r.must(err)
	return started.Ticket
}

func TestWhichLaterLoadsStopAnAutomaticRetry(t *testing.T) {
	const partitions = "overwrite_partitions, partition_by: d"
	emptied := strings.Replace(writes("append"), "{name: load", "{name: clear, exec: {connection: w, sql: TRUNCATE t}}, {name: load", 1)
	cleared := strings.Replace(emptied, "TRUNCATE t", "'DELETE FROM t WHERE d = :run_date'", 1)
	for name, c := range map[string]struct {
		old, later     string
		laterPartition string
		goesOn         bool
	}{
		"overwrite after append":       {old: writes("overwrite"), later: writes("append")},
		"upsert after upsert":          {old: writes("upsert, key: d"), later: writes("upsert, key: d")},
		"latest_by after upsert":       {old: writes("upsert, key: d, latest_by: d"), later: writes("upsert, key: d"), goesOn: true},
		"latest_by after overwrite":    {old: writes("upsert, key: d, latest_by: d"), later: writes("overwrite")},
		"partitions after overwrite":   {old: writes(partitions), later: writes("overwrite")},
		"the same partition":           {old: writes(partitions), later: writes(partitions), laterPartition: "p1"},
		"another partition":            {old: writes(partitions), later: writes(partitions), laterPartition: "p2", goesOn: true},
		"append after another's":       {old: writes("append"), later: writes("append"), goesOn: true},
		"truncate and append":          {old: emptied, later: writes("append")},
		"delete of a date, and append": {old: cleared, later: writes("append"), goesOn: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "2026-06-01 12:00:00")
			r.save("old", "retries: 3"+c.old)
			r.save("later", c.later)
			r.finish(r.trigger("old", ""), contracts.Failed)
			r.publish(r.trigger("later", ""), c.laterPartition)
			r.at("2026-06-01 13:00:00")
			if r.publish(r.going().ID, "p1") != c.goesOn {
				t.Errorf("it went on: %t", !c.goesOn)
			}
			r.at("2026-06-01 14:00:00")
			r.want(r.drain()+r.waits("old"), "")
		})
	}
}

func TestARetryIsRefusedAfterANewRunOfTheSameRowsOnly(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.save("a", writes("append"))
	r.publish(r.trigger("a", "2026-06-01"))
	failed := map[string]string{}
	for _, date := range []string{"2026-06-01", "2026-06-02"} {
		failed[date] = r.trigger("a", date)
		r.finish(failed[date], contracts.Failed)
	}
	r.publish(r.trigger("a", "2026-06-02"))
	_, err := r.runs.Retry(t.Context(), failed["2026-06-02"], contracts.Retry{})
	r.refused(err, "has since appended the same rows")
	for date, force := range map[string]bool{"2026-06-01": false, "2026-06-02": true} {
		retry, err := r.runs.Retry(t.Context(), failed[date], contracts.Retry{Force: force})
		r.must(err)
		if !r.publish(retry.ID) {
			t.Errorf("the retry of %s was stopped", date)
		}
	}
}

func TestARetryAndAnotherRunOfItsJobTakeTurns(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.save("a", selects)
	failed := r.trigger("a", "2026-06-01")
	r.finish(failed, contracts.Failed)
	other := r.trigger("a", "2026-06-02")
	_, err := r.runs.Retry(t.Context(), failed, contracts.Retry{Force: true})
	r.refused(err, "run "+other+" has not ended")
	r.finish(other, contracts.Succeeded)
	retry, err := r.runs.Retry(t.Context(), failed, contracts.Retry{})
	r.must(err)
	next := r.trigger("a", "2026-06-03")
	r.want(r.going().ID+" "+r.waits("a"), retry.ID+" the job's run "+retry.ID+" has not ended")
	r.finish(retry.ID, contracts.Succeeded)
	r.want(r.going().ID, next)
}

func TestATickThatWaitedDoesNotOverwriteALaterOne(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.save("up", selects)
	r.activate("down", "after: up\nschedule: {cron: '0 2 * * *'}"+writes("overwrite"))
	r.at("2026-06-03 02:00:00")
	r.finish(r.trigger("up", "2026-06-03"), contracts.Succeeded)
	newer := r.publish(r.going().ID)
	r.finish(r.trigger("up", "2026-06-02"), contracts.Succeeded)
	r.want(fmt.Sprint(newer, r.publish(r.going().ID)), "true false")
}

func TestActivatingDoesNotRepeatAVersionThatHasSucceeded(t *testing.T) {
	r := newRig(t, "2026-06-01 12:00:00")
	r.save("a", appends)
	id := r.trigger("a", "")
	for _, status := range []contracts.Status{contracts.Succeeded, contracts.Failed} {
		r.want(r.activate("a", appends).Ticket, "")
		r.finish(id, status)
		_, err := r.DeactivateJob(t.Context(), "a")
		r.must(err)
		r.want(r.activate("a", appends).Ticket, "")
		id = r.trigger("a", "")
	}
}

func TestARunThatWaitsIsListedAndFailsAtItsTimeout(t *testing.T) {
	for name, c := range map[string]struct{ timeout, before, after string }{
		"timeout": {"timeout: 45m\n", "2026-06-02 02:44:59", "2026-06-02 02:45:00"},
		"none":    {"", "2026-06-03 01:59:59", "2026-06-03 02:00:00"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "2026-06-01 12:00:00")
			r.save("up", selects)
			r.activate("a", c.timeout+"after: up\nschedule: {cron: '0 2 2 * *'}"+selects)
			r.set("2026-06-02 02:00:00")
			backfill := r.backfill(june("05", "06", 0))
			r.look()
			r.at(c.before)
			page, err := r.ListRuns(t.Context(), contracts.RunQuery{Job: "a", Paging: contracts.Paging{Limit: 9}})
			r.must(err)
			if len(page.Items) != 1 || page.Items[0].Waits != "up has not succeeded for 2026-06-02" {
				t.Fatalf("got %+v", page.Items)
			}
			r.want(r.dates(backfill), "pending pending")
			r.at(c.after)
			r.want(r.dates(backfill)+r.waits("a"), "failed failed")
			run, err := r.runs.Run(t.Context(), page.Items[0].ID)
			r.must(err)
			// The coordinator calls the webhook for each failed run that is still active.
			active, err := r.runs.State.ActiveRuns(t.Context())
			r.must(err)
			r.want(fmt.Sprint(run.Status, run.Failure.TimedOut, len(active), len(r.all(contracts.Failed))), "failedtrue 2 2")
		})
	}
}
