package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

const (
	shownFailures = 50
	shownJobs     = 10
)

// Overview counts the runs that ended in a period. It leaves out what only the stored jobs can tell.
func (x *Index) Overview(
	ctx context.Context, query contracts.OverviewQuery, now time.Time,
) (overview contracts.Overview, err error) {
	zone, err := jobfile.Zone(cmp.Or(query.Timezone, "UTC"))
	if err != nil {
		return overview, refusal.Invalidf("%w", err)
	}
	first := dayNumber(now, zone) - query.Days + 1
	dayAgo := now.Add(-24 * time.Hour)
	overview.Days = make([]contracts.DayTally, query.Days)
	byJob := map[string]*contracts.JobTally{}
	readErr := x.read(ctx, func(lines []contracts.RunLine) {
		var failures []*contracts.RunLine
		for i := range lines {
			line := &lines[i]
			if line.Status == contracts.Running {
				overview.Running++
				continue
			}
			if line.Status == contracts.Failed && line.Finished.After(dayAgo) {
				failures = append(failures, line)
			}
			if day := min(dayNumber(line.Finished, zone)-first, query.Days-1); day >= 0 {
				if byJob[line.Job] == nil {
					byJob[line.Job] = &contracts.JobTally{Job: line.Job}
				}
				count(line.Status, &overview.Tally, &overview.Days[day].Tally, &byJob[line.Job].Tally)
			}
		}
		overview.Failed24h = len(failures)
		latestFirst := func(a, b *contracts.RunLine) int { return byFinish(b, a) }
		overview.RecentFailures, err = Page(failures, latestFirst, contracts.Paging{Limit: shownFailures})
		markMended(overview.RecentFailures, lines)
	})
	for i := range overview.Days {
		overview.Days[i].Date = time.Unix(int64(first+i)*secondsOfDay, 0).UTC().Format(time.DateOnly)
		rate(&overview.Days[i].Tally)
	}
	rate(&overview.Tally)
	overview.FailingJobs = failingMost(byJob)
	return overview, cmp.Or(readErr, err)
}

const secondsOfDay = 24 * 60 * 60

func dayNumber(moment time.Time, zone *time.Location) int {
	_, offset := moment.In(zone).Zone()
	return int((moment.Unix() + int64(offset)) / secondsOfDay)
}

func count(status contracts.Status, tallies ...*contracts.Tally) {
	for _, tally := range tallies {
		switch status {
		case contracts.Succeeded:
			tally.Succeeded++
		case contracts.Failed:
			tally.Failed++
		default:
			tally.Cancelled++
		}
	}
}

func rate(tally *contracts.Tally) {
	if judged := tally.Succeeded + tally.Failed; judged > 0 {
		tally.SuccessRate = new(float64(tally.Succeeded) / float64(judged))
	}
}

func failingMost(byJob map[string]*contracts.JobTally) []contracts.JobTally {
	failing := []contracts.JobTally{}
	for _, job := range byJob {
		rate(&job.Tally)
		if job.Failed > 0 {
			failing = append(failing, *job)
		}
	}
	slices.SortFunc(failing, func(a, b contracts.JobTally) int {
		return cmp.Or(b.Failed-a.Failed, strings.Compare(a.Job, b.Job))
	})
	return failing[:min(shownJobs, len(failing))]
}
