package monitor

import (
	"errors"
	"log/slog"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// Observe is a worker.Observer.
func (r *Recorder) Observe(attempt worker.Attempt) (ended func(contracts.TaskResult, error)) {
	run := attempt.Record
	kind := attempt.Kind()
	started := time.Now()
	begun := contracts.AttemptSpan{
		ID: attempt.ID, Stage: attempt.Stage, Chunk: attempt.Index, Attempt: attempt.Number, Role: kind.Role(),
		Started: started.UTC(), Outcome: contracts.AttemptRunning,
	}
	r.add(item{run: run.ID, attempt: &begun})
	task := contracts.WorkerTask{
		Run:     run.ID,
		Job:     run.Job,
		Stage:   run.Title(attempt.Stage),
		Chunk:   attempt.Index,
		Role:    begun.Role,
		Started: begun.Started,
	}
	leave := r.tasks.begin(attempt.ID, task, run.Started)
	return func(result contracts.TaskResult, err error) {
		leave()
		span := begun
		took := time.Since(started)
		span.Ended = begun.Started.Add(took)
		span.Outcome = attemptOutcome(err)
		if err == nil && len(result.Rows) > 0 {
			span.Rows = result.Rows[len(result.Rows)-1]
		}
		r.add(item{run: run.ID, attempt: &span})
		r.counts.attemptEnded(kind, span)
		log := r.Log().With("role", span.Role, "run", run.ID, "step", run.StepNames(span.Stage), "stage", kind, "chunk",
			span.Chunk)
		if span.Attempt > 1 {
			log = log.With("attempt", span.Attempt)
		}
		took = took.Round(time.Millisecond)
		switch span.Outcome {
		case contracts.AttemptDone:
			if len(result.Rows) > 0 {
				log = log.With("rows", span.Rows)
			}
			log.Log(runEvent, slog.LevelInfo, "task done", "took", took)
		case contracts.AttemptStopped:
			log.Log(runEvent, slog.LevelInfo, "task stopped", "reason", err, "took", took)
		default:
			log.Log(runEvent, slog.LevelWarn, "task failed", "error", err, "took", took)
		}
	}
}

func attemptOutcome(err error) contracts.AttemptOutcome {
	switch {
	case err == nil:
		return contracts.AttemptDone
	case errors.Is(err, worker.ErrRunStopped), errors.Is(err, worker.ErrSuperseded), errors.Is(err, worker.ErrShutdown):
		return contracts.AttemptStopped
	default:
		return contracts.AttemptFailed
	}
}

// Changed logs and counts a change of a run's record. Only the coordinator that saved it calls this, so
// each change is logged once.
func (r *Recorder) Changed(before, after *contracts.Run) {
	logChanges(r.Log().With("role", contracts.CoordinatorRole), before, after)
	r.counts.runChanged(before, after)
}
