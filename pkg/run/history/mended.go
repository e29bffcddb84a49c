package history

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// SuccessfulRetries returns, for each run whose line of retries has ended in success, the retry that succeeded.
func (x *Index) SuccessfulRetries(ctx context.Context) (retries map[string]string, err error) {
	err = x.read(ctx, func(lines []contracts.RunLine) { retries = successfulRetries(lines) })
	return retries, err
}

func successfulRetries(lines []contracts.RunLine) map[string]string {
	retries := map[string]string{}
	for i := range lines {
		if lines[i].Status != contracts.Succeeded {
			continue
		}
		for earlier := lines[i].RetryOf; earlier != ""; {
			retries[earlier] = lines[i].ID
			at, found := position(lines, earlier)
			if !found {
				break
			}
			earlier = lines[at].RetryOf
		}
	}
	return retries
}

func fellShort(line contracts.RunLine) bool {
	return line.Status == contracts.Failed || line.Status == contracts.Cancelled
}

// markMended sets MendedBy on a page of runs. A later tick does not count, as it stands for another moment.
func markMended(page, lines []contracts.RunLine) {
	if !slices.ContainsFunc(page, fellShort) {
		return
	}
	type jobDate struct{ job, date string }
	repeats := map[jobDate]*contracts.RunLine{}
	for _, line := range page {
		repeats[jobDate{line.Job, line.RunDate}] = nil
	}
	for i := range lines {
		line := &lines[i]
		asked := line.Trigger == string(contracts.ManualTrigger) || line.Trigger == string(contracts.BackfillTrigger)
		if !asked || line.Status != contracts.Succeeded {
			continue
		}
		key := jobDate{line.Job, line.RunDate}
		if last, wanted := repeats[key]; wanted && (last == nil || byStart(last, line) < 0) {
			repeats[key] = line
		}
	}
	retries := successfulRetries(lines)
	for i, line := range page {
		repeat := repeats[jobDate{line.Job, line.RunDate}]
		switch {
		case !fellShort(line):
		case retries[line.ID] != "":
			page[i].MendedBy = retries[line.ID]
		case repeat != nil && repeat.Started.After(line.Started):
			page[i].MendedBy = repeat.ID
		}
	}
}
