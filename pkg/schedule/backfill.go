package schedule

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

const (
	defaultParallelism = 4
	maxParallelism     = 64
	maxParamBytes      = 16 << 10
)

// backfill is a backfill's record. Its id is JOB.REQUEST.SUFFIX, where REQUEST is a digest of what was asked.
type backfill struct {
	Format int `json:"format"`
	contracts.Backfill
	Version version `json:"version"`
	// Earlier are the job files that it had before it was resumed, which retries of its runs may read.
	Earlier []version `json:"earlier,omitempty"`
	Text    string    `json:"text"` // a digest
	By      string    `json:"by,omitempty"`
	// Turns are those of the dates that are going, by date. Each keeps the version that it began with.
	Turns map[string]turn `json:"turns,omitempty"`
	// Ordered means that no date may start before the earlier ones have succeeded.
	Ordered  bool `json:"ordered,omitempty"`
	Stopping bool `json:"stopping,omitempty"`
	// WaitDeadline is the deadline for waiting on another job. It is set only while all the remaining dates wait.
	WaitDeadline time.Time `json:"gives_up,omitzero"`
}

// Dates lists a range's dates, or says what is wrong with it.
func Dates(wanted contracts.BackfillRange) (dates []string, err error) {
	from, badFrom := time.Parse(time.DateOnly, wanted.From)
	to, badTo := time.Parse(time.DateOnly, wanted.To)
	switch {
	case badFrom != nil || badTo != nil:
		return nil, refusal.Invalidf("a backfill needs `from` and `to`, each a date as in 2024-01-31, not %q and %q",
			wanted.From, wanted.To)
	case to.Before(from):
		return nil, refusal.Invalidf("`from` (%s) is after `to` (%s); swap them", wanted.From, wanted.To)
	case !to.Before(from.AddDate(0, 0, contracts.MaxBackfillDates)):
		return nil, refusal.Invalidf("a backfill has at most %d dates; split the range", contracts.MaxBackfillDates)
	case wanted.Parallelism < 0 || wanted.Parallelism > maxParallelism:
		return nil, refusal.Invalidf("a backfill's parallelism is from 1 to %d", maxParallelism)
	case len(fmt.Sprintf("%q", wanted.Params)) > maxParamBytes:
		return nil, refusal.Invalidf("the parameters are too long for a backfill; make them the job's defaults")
	}
	for day := from; !day.After(to); day = day.AddDate(0, 0, 1) {
		dates = append(dates, day.Format(time.DateOnly))
	}
	return dates, nil
}

// BackfillJob implements api.Backfills.
func (s *Service) BackfillJob(
	ctx context.Context, name string, wanted contracts.BackfillRange,
) (contracts.Backfill, error) {
	j, c, err := s.latest(ctx, name)
	if err != nil {
		return contracts.Backfill{}, err
	}
	parsed, dates, err := s.checkBackfill(ctx, c, wanted)
	if err != nil {
		return contracts.Backfill{}, err
	}
	return s.begin(ctx, wanted, dates, parsed, j.Latest)
}

// BackfillFile implements api.Backfills.
func (s *Service) BackfillFile(
	ctx context.Context, wanted contracts.FileBackfill,
) (begun contracts.Backfill, err error) {
	c := content{FileName: wanted.FileName, Source: wanted.Source, Dir: wanted.Dir}
	parsed, dates, err := s.checkBackfill(ctx, c, wanted.BackfillRange)
	if err != nil {
		return begun, err
	}
	if c.Files, err = s.takeUploads(ctx, wanted.Files, nil); err != nil {
		return begun, errors.Join(err, s.dropFiles(ctx, c.Files, nil))
	}
	unnumbered, err := s.newVersion(ctx, c, parsed.Job)
	if err != nil {
		return begun, err
	}
	return s.begin(ctx, wanted.BackfillRange, dates, parsed, unnumbered)
}

func (s *Service) checkBackfill(
	ctx context.Context, c content, wanted contracts.BackfillRange,
) (*jobfile.File, []string, error) {
	dates, err := Dates(wanted)
	if err != nil {
		return nil, nil, err
	}
	parsed, err := c.check(ctx, wanted.Params, wanted.From)
	if err == nil && parsed.Job.Incremental() {
		err = refusal.Invalidf("an incremental job reads from its cursor, whatever the date, " +
			"so it cannot be backfilled; run it once, with --full-refresh to load everything again")
	}
	if err == nil {
		err = s.runs.CheckConnections(parsed)
	}
	if err == nil && !wanted.IgnoreAfter && len(parsed.Job.After) > 0 {
		err = s.checkAfter(ctx, parsed, parsed.Job.Name)
	}
	return parsed, dates, err
}

// inAnyOrder reports whether a job's dates leave the same result whichever of them ends last.
func inAnyOrder(job contracts.Job) bool {
	return !slices.ContainsFunc(job.Steps, func(step contracts.Step) bool {
		if step.Write == nil {
			return step.HasUnknownEffect()
		}
		mode := step.Write.Mode
		return mode != contracts.Append && mode != contracts.SCD2 && !mode.ReplacesSlice()
	})
}

func digest(values ...any) string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendf(nil, "%#v", values)))
}

// begin makes a backfill, or resumes one that asked for the same and has not succeeded.
func (s *Service) begin(
	ctx context.Context, wanted contracts.BackfillRange, dates []string, parsed *jobfile.File, v version,
) (contracts.Backfill, error) {
	if wanted.Parallelism == 0 {
		wanted.Parallelism = 1
		if inAnyOrder(parsed.Job) {
			wanted.Parallelism = defaultParallelism
		}
	}
	key, err := s.runs.State.JobKey(ctx, parsed.Job.Name)
	if err != nil {
		return contracts.Backfill{}, err
	}
	request := key + "." + digest(wanted.From, wanted.To, fmt.Sprintf("%q", wanted.Params), wanted.Again)
	like, err := s.backfillsOf(ctx, request+".*")
	if err != nil {
		return contracts.Backfill{}, err
	}
	// Two requests that come at once see the same earlier backfills, so they choose one id and make one backfill.
	id := request + "." + digest()[:6]
	if len(like) > 0 {
		id = like[0].ID
		if like[0].Status == contracts.Succeeded {
			id = request + "." + digest(like[0].ID, like[0].Started.UnixNano())[:6]
		}
	}
	b, err := s.backfills.Update(ctx, id, func(b *backfill) error {
		if b.ID == "" {
			b.Backfill = contracts.Backfill{ID: id, Started: s.Now()}
			for _, date := range dates {
				b.Dates = append(b.Dates, contracts.BackfillDate{Date: date})
			}
		} else if b.Version.Version == 0 {
			b.Earlier = append(b.Earlier, b.Version)
		}
		// An edited job does all its dates anew, which is safe because published appends are left out.
		// With Again they would not be, so there it does only the dates that have not been loaded.
		text := digest(parsed.Source)
		b.reopen(text != b.Text && !wanted.Again)
		b.Ordered = !inAnyOrder(parsed.Job) && wanted.Parallelism == 1
		b.Format = contracts.Format
		b.Job = parsed.Job.Name
		b.BackfillRange = wanted
		b.Version = v
		b.Text = text
		b.By = api.Caller(ctx).Name
		return nil
	})
	return b.Backfill, err
}

// reopen makes the dates that have not been loaded pending, or all that are not going.
func (b *backfill) reopen(all bool) {
	b.Status = contracts.Running
	b.Finished = time.Time{}
	b.Stopping = false
	b.WaitDeadline = time.Time{}
	for i, date := range b.Dates {
		if t, going := b.Turns[date.Date]; going {
			t.Resumed = true
			b.Turns[date.Date] = t
		} else if all || !loaded(date) {
			b.Dates[i] = contracts.BackfillDate{Date: date.Date, Status: contracts.DatePending}
		}
	}
}

func loaded(date contracts.BackfillDate) bool {
	return date.Status == contracts.Succeeded || date.Status == contracts.DateSkipped
}

// backfillsOf returns the backfills whose ids match a pattern, the newest first.
func (s *Service) backfillsOf(ctx context.Context, pattern string) (found []backfill, err error) {
	ids, err := s.backfills.Keys(ctx, pattern)
	for _, id := range ids {
		b, revision, err := s.backfills.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if revision != 0 {
			found = append(found, b)
		}
	}
	slices.SortFunc(found, func(a, b backfill) int {
		return cmp.Or(b.Started.Compare(a.Started), strings.Compare(a.ID, b.ID))
	})
	return found, err
}

// ListBackfills implements api.Backfills.
func (s *Service) ListBackfills(ctx context.Context, job string) ([]contracts.Backfill, error) {
	if !jobfile.IsName(job) {
		return nil, s.noJob(ctx, job)
	}
	key, err := s.runs.State.JobKey(ctx, job)
	if err != nil {
		return nil, err
	}
	found, err := s.backfillsOf(ctx, key+".>")
	listed := make([]contracts.Backfill, len(found))
	for i, b := range found {
		listed[i] = b.Backfill
	}
	if err != nil {
		return nil, err
	}
	return listed, s.showRetries(ctx, listed)
}

func noBackfill(id string) error { return refusal.NotFoundf("no backfill has the id %q", id) }

// Backfill implements api.Backfills.
func (s *Service) Backfill(ctx context.Context, id string) (contracts.Backfill, error) {
	b, revision, err := s.backfills.Get(ctx, id)
	if err != nil {
		return contracts.Backfill{}, err
	}
	if revision == 0 {
		return contracts.Backfill{}, noBackfill(id)
	}
	shown := []contracts.Backfill{b.Backfill}
	err = s.showRetries(ctx, shown)
	return shown[0], err
}

// CancelBackfill implements api.Backfills.
func (s *Service) CancelBackfill(ctx context.Context, id string) (contracts.Backfill, error) {
	b, err := s.backfills.Update(ctx, id, func(b *backfill) error {
		if b.ID == "" {
			return noBackfill(id)
		}
		b.Stopping = b.Status == contracts.Running
		return nil
	})
	if err != nil || !b.Stopping {
		return b.Backfill, err
	}
	return s.AdvanceBackfill(ctx, id)
}
