package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// maxQueueBytes bounds the bytes of a queue to which a user may add, which leaves room in the record for ticks.
const maxQueueBytes = 256 << 10

// ActivateJob implements api.Jobs. A second call for a job without a schedule starts nothing while
// the same version is going or has succeeded, so that a repeated click or deployment appends once.
func (s *Service) ActivateJob(ctx context.Context, name string) (contracts.JobStarted, error) {
	_, c, err := s.latest(ctx, name)
	if err != nil {
		return contracts.JobStarted{}, err
	}
	asked, err := s.newQueueEntry(ctx, c, contracts.JobTrigger{})
	if err != nil {
		return contracts.JobStarted{}, err
	}
	var ticket string
	j, err := s.change(ctx, name, func(j *job) error {
		wasActive := j.Active
		j.Active = true
		ticket = ""
		if j.Schedule != nil {
			if !wasActive {
				j.arm(s.Now())
			}
			return nil
		}
		if started, err := s.latestHasStarted(ctx, j); err != nil || started {
			return err
		}
		j.Activated = j.Latest.Version
		ticket = asked.Run
		return s.enqueue(ctx, j, asked)
	})
	return s.started(ctx, j, ticket, err)
}

// latestHasStarted reports whether a run of a job's latest version has succeeded, is going, or is to come.
func (s *Service) latestHasStarted(ctx context.Context, j *job) (bool, error) {
	number := j.Latest.Version
	queued := len(j.Queue) > 0 && (j.Activated == number || !s.Serverless)
	if queued || j.Succeeded == number {
		return true, nil
	}
	if j.Current != nil && j.Current.Version.Version == number {
		run, _, err := s.runs.State.LastRetry(ctx, j.Current.Run, "")
		if errors.Is(err, records.ErrNoRun) {
			return true, nil
		}
		if err != nil || !s.autoRetry(j.Current.Version).DueAt(&run).IsZero() {
			return true, err
		}
	}
	for _, status := range []contracts.Status{contracts.Running, contracts.Succeeded} {
		runs, err := s.history.ListRuns(ctx, contracts.RunQuery{
			Job: j.Name, Status: string(status), Paging: contracts.Paging{Limit: contracts.MaxPage},
		})
		isOfLatest := func(run contracts.RunLine) bool { return run.Version == number }
		if err != nil || slices.ContainsFunc(runs.Items, isOfLatest) {
			return true, err
		}
	}
	return false, nil
}

// DeactivateJob implements api.Jobs.
func (s *Service) DeactivateJob(ctx context.Context, name string) (contracts.StoredJob, error) {
	j, err := s.change(ctx, name, func(j *job) error {
		j.Active = false
		j.Queue = nil
		j.NextTick = time.Time{}
		if j.Current != nil {
			j.Current.Version.Retries = 0
			j.Current.Waits = ""
		}
		return nil
	})
	if err != nil {
		return contracts.StoredJob{}, err
	}
	return s.describeOne(ctx, j)
}

// TriggerJob implements api.Jobs.
func (s *Service) TriggerJob(
	ctx context.Context, name string, trigger contracts.JobTrigger,
) (contracts.JobStarted, error) {
	_, c, err := s.latest(ctx, name)
	if err != nil {
		return contracts.JobStarted{}, err
	}
	asked, err := s.newQueueEntry(ctx, c, trigger)
	if err != nil {
		return contracts.JobStarted{}, err
	}
	if killed, err := s.takeUp(ctx, name, c, asked, trigger.Awaited); err != nil || killed.Ticket != "" {
		return killed, err
	}
	j, err := s.change(ctx, name, func(j *job) error {
		if known, err := s.hasRun(ctx, j, asked.Run); err != nil || known {
			return err
		}
		if s.Serverless && !asked.IgnoreAfter {
			waits, err := s.awaited(ctx, j.Latest.After, asked.RunDate)
			if err != nil {
				return err
			}
			if waits != "" {
				return refusal.Conflictf("%s; trigger that job first, or use --ignore-after", waits)
			}
		}
		return s.enqueue(ctx, j, asked)
	})
	return s.started(ctx, j, asked.Run, err)
}

// takeUp applies launch.RunService.TakeUp to a trigger. If a new run is to start, the reply has no ticket.
func (s *Service) takeUp(
	ctx context.Context, name string, c content, asked queueEntry, awaited bool,
) (reply contracts.JobStarted, err error) {
	submission, err := s.submission(ctx, c, asked.Params, asked.RunDate)
	if err != nil {
		return reply, err
	}
	submission.FullRefresh = asked.Trigger.FullRefresh
	submission.Tables = asked.Trigger.Tables
	submission.RunID = asked.Run
	submission.Awaited = awaited
	run, found, err := s.runs.TakeUp(ctx, submission)
	if err != nil || !found {
		return reply, err
	}
	j, err := s.job(ctx, name)
	if err != nil {
		return reply, err
	}
	reply.Ticket = run.ID
	if run.Began() {
		reply.Run = run.ID
	}
	reply.StoredJob, err = s.describeOne(ctx, j)
	if at := j.queuePosition(run.ID); at >= 0 {
		reply.Waits = j.waits(at)
	}
	return reply, err
}

// hasRun reports whether a run of this id has been asked for. It is then in the job's record, or has one of its own.
func (s *Service) hasRun(ctx context.Context, j *job, id string) (bool, error) {
	if j.queuePosition(id) >= 0 || j.Current != nil && j.Current.Run == id {
		return true, nil
	}
	run, _, err := s.runs.State.Run(ctx, id)
	switch {
	case errors.Is(err, records.ErrNoRun):
		return false, nil
	case err == nil && run.Job != j.Name:
		return true, refusal.Conflictf("the id %s belongs to a run of %s; give another", id, run.Job)
	default:
		return true, err
	}
}

func (s *Service) newQueueEntry(ctx context.Context, c content, trigger contracts.JobTrigger) (queueEntry, error) {
	parsed, err := c.parse(trigger.Params, trigger.RunDate)
	if err == nil {
		err = cmp.Or(parsed.CheckRefresh(trigger.FullRefresh), parsed.CheckTables(trigger.Tables))
	}
	if err != nil {
		return queueEntry{}, err
	}
	zone, _ := jobfile.Zone(parsed.Job.Timezone) // Parse has checked it
	date := cmp.Or(trigger.RunDate, s.Now().In(zone).Format(time.DateOnly))
	by := contracts.Trigger{
		Kind: contracts.ManualTrigger, By: api.Caller(ctx).Name, FullRefresh: trigger.FullRefresh, Tables: trigger.Tables,
	}
	return queueEntry{
		order: order{RunDate: date, Params: trigger.Params, Trigger: by},
		Run:   cmp.Or(trigger.RunID, s.newRunID()), Asked: s.Now(), IgnoreAfter: trigger.IgnoreAfter, Count: 1,
	}, nil
}

func (s *Service) newRunID() string { return api.RunID(s.Now(), rand.Text()) }

func (s *Service) enqueue(ctx context.Context, j *job, asked queueEntry) error {
	// An earlier process left this turn. Carrying it on unasked would load the rows twice, so it is dropped.
	if s.Serverless && j.Current != nil {
		last, _, err := s.runs.State.LastRetry(ctx, j.Current.Run, "")
		if err != nil && !errors.Is(err, records.ErrNoRun) {
			return err
		}
		if last.Status == contracts.Running && !last.Paused {
			return refusal.Conflictf("run %s of this job has not ended; "+
				"wait for it, or end it with `millrace runs cancel %[1]s`", last.ID)
		}
		j.Current = nil
	}
	j.Queue = append(j.Queue, asked)
	if encoded, _ := json.Marshal(j.Queue); len(encoded) > maxQueueBytes {
		return refusal.TooManyf("the queue of %s is full, or the parameters are too long; "+
			"wait for it, or empty it by deactivating the job", j.Name)
	}
	return nil
}

// started tries to start the run that a user asked for at once, and tells how that went.
func (s *Service) started(ctx context.Context, j job, ticket string, err error) (reply contracts.JobStarted, _ error) {
	if err != nil {
		return reply, err
	}
	reply.Ticket = ticket
	if ticket != "" {
		// The request has been saved, so failing now would invite a second one.
		if advanced, err := s.advance(ctx, j.Name, ticket, time.Time{}); err != nil {
			s.runs.Log.Warn("cannot start a job's run yet", "job", j.Name, "error", err)
		} else {
			j = advanced
		}
		if _, _, err := s.runs.State.Run(ctx, ticket); err == nil {
			reply.Run = ticket
		}
	}
	reply.StoredJob, err = s.describeOne(ctx, j)
	if at := j.queuePosition(ticket); ticket != "" && at >= 0 {
		reply.Waits = j.waits(at)
	}
	return reply, err
}

// advance takes a job as far as it can go now. With a ticket it starts that request alone, and queues no tick.
func (s *Service) advance(ctx context.Context, name, ticket string, missedBefore time.Time) (j job, err error) {
	for taken := true; taken && err == nil; {
		var stuck error
		j, err = s.change(ctx, name, func(j *job) error {
			taken = false
			stuck = nil
			if ticket == "" {
				j.queueTicks(s.Now(), missedBefore)
			}
			if j.Current != nil {
				// Trouble with a run must not keep ticks from being queued, or they would count as missed.
				var now turnState
				now, stuck = s.follow(ctx, name, *j.Current)
				if stuck == nil && now.status == contracts.Succeeded {
					j.Succeeded = j.Current.Version.Version
				}
				if stuck == nil && now.status != contracts.Running {
					j.Current = nil
				} else {
					j.Current.Waits = now.note
				}
			}
			if err := s.noteWaits(ctx, j, ticket); err != nil {
				return err
			}
			if j.Current == nil {
				taken = s.takeReady(j, ticket)
			}
			return nil
		})
		err = cmp.Or(err, stuck)
	}
	return j, err
}

// takeReady gives the oldest order that waits for no other job its turn.
func (s *Service) takeReady(j *job, ticket string) (taken bool) {
	at := slices.IndexFunc(j.Queue, func(entry queueEntry) bool {
		return entry.Waits == "" && (ticket == "" || entry.Run == ticket)
	})
	if at < 0 {
		return false
	}
	ready := j.take(at)
	j.Current = &turn{
		order: ready.order, Run: cmp.Or(ready.id(j.Name), s.newRunID()), Version: j.Latest, Due: ready.since(),
	}
	if s.Serverless {
		j.Current.Version.Retries = 0
	}
	return true
}
