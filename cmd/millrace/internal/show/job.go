package show

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
)

// State says whether a job is active.
func State(job contracts.StoredJob) string {
	if job.Active {
		return "active"
	}
	return "inactive"
}

// Schedule is a job's cron line with its zone, or a dash.
func Schedule(job contracts.StoredJob) string {
	if job.Schedule == nil {
		return "-"
	}
	return job.Schedule.Cron + " (" + job.Timezone + ")"
}

func moment(at time.Time) string { return at.UTC().Format(time.DateTime) + " UTC" }

// Job tells where a stored job stands, and gives the text of one version.
func Job(job contracts.JobDetail, shown contracts.JobVersionDetail) string {
	saved := fmt.Sprintf("%d of %d, saved %s", shown.Version, job.Version, moment(shown.Saved))
	if shown.SavedBy != "" {
		saved += " by " + shown.SavedBy
	}
	rows := [][]string{{"Job", job.Name}, {"Version", saved}, {"State", State(job.StoredJob)}}
	if job.Schedule != nil {
		rows = append(rows, []string{"Schedule", Schedule(job.StoredJob)})
	}
	if !job.NextTick.IsZero() {
		rows = append(rows, []string{"Next tick", moment(job.NextTick)})
	}
	if last := job.LastRun; last != nil {
		rows = append(rows, []string{"Last run", fmt.Sprintf("%s for %s: %s", last.ID, last.RunDate, last.Status)})
	}
	for _, queued := range job.Queue {
		rows = append(rows, []string{
			"Waiting", fmt.Sprintf("%s for %s (%s): %s",
				Count(int64(queued.Count), "run"), queued.RunDate, queued.Trigger, queued.Waits),
		})
	}
	for _, file := range shown.Files {
		rows = append(rows, []string{"File", file.Name + " (" + humanize.IBytes(uint64(file.Size)) + ")"})
	}
	text := strings.ReplaceAll(strings.TrimPrefix(shown.Source, "\uFEFF"), "\r\n", "\n")
	return Columns(rows) + "\n" + render.VisibleLines(strings.TrimSuffix(text, "\n")) + "\n"
}

// Backfill lists a backfill's dates, and counts them by status.
func Backfill(backfill contracts.Backfill) string {
	rows := [][]string{{"DATE", "STATUS", "RUN", "NOTE"}}
	counts := map[contracts.Status]int{}
	for _, date := range backfill.Dates {
		rows = append(rows, []string{date.Date, string(date.Status), cmp.Or(date.Run, "-"), cmp.Or(date.Note, "-")})
		counts[date.Status]++
	}
	var counted []string
	statuses := []contracts.Status{
		contracts.Succeeded, contracts.DateSkipped, contracts.Failed, contracts.Cancelled, contracts.Running,
		contracts.DatePending,
	}
	for _, status := range statuses {
		if counts[status] > 0 {
			counted = append(counted, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return fmt.Sprintf("%sBackfill of %s, %s: %s\n", Columns(rows), backfill.Job,
		Count(int64(len(backfill.Dates)), "date"), strings.Join(counted, ", "))
}
