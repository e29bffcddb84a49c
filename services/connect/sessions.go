package connect

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/program"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// sessionNameLength is that of the random name by which the steps of a run's later sessions differ from the first's.
const sessionNameLength = 6

// sessionOptions are those of the sessions of an attempt, apart from their Runner. Of the attempt it needs only the
// task, the job and the folders.
func sessionOptions(
	ctx context.Context, env worker.Env, options Options, attempt worker.Attempt, step contracts.Step,
) program.Options {
	session := program.Options{
		World: attempt.World(env.Data, options.Connections, options.ChunkSize), Store: storeIn(env.Data, attempt.Run),
		Dir: attempt.Dir, Timezone: attempt.Job.Timezone, ANSI: *attempt.Job.ANSI,
	}
	if env.Python.Allowed {
		session.Python = new(env.Functions(ctx, attempt.Run, step))
	}
	return session
}

// programSessions opens the sessions of one attempt at a program. They share its run and its journal.
type programSessions struct {
	options program.Options
	// again says that an earlier attempt has begun in this run.
	again  bool
	opened atomic.Int64
}

func newProgramSessions(ctx context.Context, batches *runner) (*programSessions, error) {
	attempt := batches.attempt
	step := attempt.Job.Steps[attempt.Step()]
	p := &programSessions{options: sessionOptions(ctx, batches.env, batches.options, attempt, step), again: batches.again}
	p.options.User = attempt.Record.Trigger.By
	if len(attempt.Record.JobSteps()) > 1 { // No step of a job file has a dot in its name.
		p.options.Prefix = step.Name + "."
	}
	progress := batches.record.Steps[attempt.Step()].Script
	options := program.JournalOptions{
		Runner: batches, Request: p.options.World.Request, Finished: progress.Finished, Lenient: progress.Lenient,
		Written: progress.Written, Diverged: batches.diverged,
	}
	if progress.Batch.Key != "" {
		last, err := batches.env.Data.Extension(ctx, progress.Batch)
		if err != nil {
			return nil, err
		}
		options.State = last.Session
	}
	journal, err := program.OpenJournal(ctx, options)
	p.options.Journal = journal
	p.options.Runner = journal
	return p, err
}

// open is an Opener.
func (p *programSessions) open(context.Context, string) (*program.Session, error) {
	options := p.options
	if p.opened.Add(1) > 1 || p.again { // The names of steps are unique in a run.
		options.Prefix += strings.ToLower(rand.Text()[:sessionNameLength]) + "."
	}
	return program.Open(options), nil
}

// storeIn saves manifests with a run's chunks.
func storeIn(data *artifacts.Data, run string) func(context.Context, contracts.Manifest) (contracts.Object, error) {
	return func(ctx context.Context, manifest contracts.Manifest) (contracts.Object, error) {
		stored, err := artifacts.Save(ctx, data, artifacts.Work(run), manifest)
		if err != nil {
			return contracts.Object{}, err
		}
		return *stored, nil
	}
}
