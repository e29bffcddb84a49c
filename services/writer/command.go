package writer

import (
	"context"
	"maps"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/command"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// programs runs the commands of exec steps.
type programs struct {
	env     worker.Env
	allowed bool
}

// run puts the program's output in the run's log.
func (p programs) run(ctx context.Context, attempt worker.Attempt) error {
	if !p.allowed {
		return command.NotAllowed(contracts.WriterRole)
	}
	folder, err := command.Folder(attempt.Dir, attempt.Scratch)
	if err != nil {
		return err
	}
	step := attempt.Job.Steps[attempt.Step()]
	variables := map[string]string{
		"MILLRACE_JOB": attempt.Record.Job, "MILLRACE_RUN_ID": attempt.Run, "MILLRACE_RUN_DATE": attempt.Record.RunDate,
	}
	maps.Copy(variables, step.Exec.Env)
	request := command.Request{
		Command: step.Exec.Command, Env: variables, Inherited: os.Environ(), Dir: folder,
		Secrets: secret.NewKeeper(ctx, p.env.Secrets).HideFor(attempt.Job),
	}
	log := p.env.Log.With("run", attempt.Run, "step", step.Name)
	return command.Exec(ctx, request, func(line string) { log.Info(line, "stream", "output") })
}
