package main

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/node"
	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
)

func addPagingFlags(command *cobra.Command, paging *contracts.Paging, limit int, asJSON *bool) {
	command.Flags().IntVar(&paging.Limit, "limit", limit, "how many to list")
	command.Flags().IntVar(&paging.Offset, "offset", 0, "how many to pass over first")
	command.Flags().BoolVar(asJSON, "json", false, "print the list as JSON")
}

func checkPaging(paging contracts.Paging) error {
	if paging.Limit < 1 || paging.Limit > contracts.MaxPage || paging.Offset < 0 {
		return usageErrorf("--limit takes a number from 1 to %d, and --offset one from 0", contracts.MaxPage)
	}
	return nil
}

// printPage prints a table whose first row has the titles, and says if there is more.
func (c call) printPage(rows [][]string, paging contracts.Paging, total int) error {
	err := c.print(show.Columns(rows))
	if next := paging.Offset + len(rows) - 1; next < total {
		c.notef("%s more; --offset %d lists the next", humanize.Comma(int64(total-next)), next)
	}
	return err
}

// parseMoment reads a date or a time in UTC, or how long ago something was.
func parseMoment(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, nil
		}
	}
	ago, err := node.ParseAge(text)
	if err != nil || ago < 0 {
		return time.Time{}, usageErrorf("--%s takes a date, a time such as 2024-01-31T10:00:00Z, "+
			"or an age such as 24h or 7d, not %q", flag, text)
	}
	return time.Now().Add(-ago), nil
}

func newRunsList() *cobra.Command {
	var query contracts.RunQuery
	var since, until string
	var asJSON bool
	command := leaf("ls", "List runs, the latest first",
		withRuns(func(ctx context.Context, c call, b backend) (err error) {
			var badSince, badUntil error
			query.Since, badSince = parseMoment("since", since)
			query.Until, badUntil = parseMoment("until", until)
			if err := cmp.Or(badSince, badUntil, checkPaging(query.Paging)); err != nil {
				return err
			}
			page, err := b.jobs().ListRuns(ctx, query)
			if err != nil {
				return err
			}
			if asJSON {
				return c.printJSON(page.Items)
			}
			rows := [][]string{{"ID", "JOB", "STATUS", "STARTED (UTC)", "TOOK", "RUN DATE", "TRIGGER", "ROWS"}}
			for _, run := range page.Items {
				rows = append(rows, []string{
					run.ID, run.Job, statusOf(c, b, run), timeOr(run.Started, ""), show.Took(run.Started, run.Finished),
					run.RunDate, run.Trigger, humanize.Comma(run.Rows),
				})
			}
			return c.printPage(rows, query.Paging, page.Total)
		}))
	addPagingFlags(command, &query.Paging, 20, &asJSON)
	flags := command.Flags()
	flags.StringVar(&query.Search, "search", "", "only runs with this `TEXT` in their id, job, run date or failure")
	flags.StringVar(&query.Job, "job", "", "only runs of this `JOB`")
	flags.StringVar(&query.Status, "status", "", "running, succeeded, failed or cancelled")
	flags.StringVar(&query.Trigger, "trigger", "", "manual, schedule, backfill or retry")
	flags.StringVar(&query.RunDate, "run-date", "", "only runs for this `DATE`")
	flags.StringVar(&since, "since", "", "only runs started since a date, a time, or an age such as 24h")
	flags.StringVar(&until, "until", "", "only runs started before then")
	flags.StringVar(&query.Sort, "sort", "-started",
		"started, finished, duration, job, status, run_date or rows; a - before it reverses")
	return command
}

func statusOf(c call, b backend, run contracts.RunLine) string {
	if run.Waits != "" {
		return "waiting"
	}
	if run.Status == contracts.Running && b.holdsDataDir(c) {
		return "interrupted"
	}
	return string(run.Status)
}

func newJobList() *cobra.Command {
	var query contracts.JobQuery
	var active, asJSON bool
	command := leaf("ls", "List the stored jobs", withRuns(func(ctx context.Context, c call, b backend) error {
		if err := checkPaging(query.Paging); err != nil {
			return err
		}
		if c.Flags().Changed("active") {
			query.Active = strconv.FormatBool(active)
		}
		page, err := b.jobs().ListJobs(ctx, query)
		if err != nil {
			return err
		}
		if asJSON {
			return c.printJSON(page.Items)
		}
		rows := [][]string{{"NAME", "VERSION", "STATE", "SCHEDULE", "NEXT (UTC)", "LAST RUN", "WAITS"}}
		for _, job := range page.Items {
			last := "-"
			if job.LastRun != nil {
				last = statusOf(c, b, *job.LastRun) + " " + timeOr(job.LastRun.Started, "")
			}
			rows = append(rows, []string{
				job.Name, strconv.Itoa(job.Version), show.State(job), show.Schedule(job), timeOr(job.NextTick, "-"),
				last, cmp.Or(job.Waits, "-"),
			})
		}
		return c.printPage(rows, query.Paging, page.Total)
	}))
	addPagingFlags(command, &query.Paging, contracts.MaxPage, &asJSON)
	flags := command.Flags()
	flags.StringVar(&query.Search, "search", "", "only jobs with this `TEXT` in their name or description")
	flags.BoolVar(&active, "active", false, "only active jobs, or with =false only the others")
	flags.StringVar(&query.Status, "status", "", "that of the latest run, or none, or waiting")
	flags.StringVar(&query.Sort, "sort", "name",
		"name, updated, last_run, next_tick, status or active; a - before it reverses")
	return command
}
