package reader

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/command"
	"github.com/millrace-etl/millrace/pkg/secret"
)

func (t task) runCommand(
	ctx context.Context,
) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	if !t.options.AllowCommands {
		return nil, options, nil, command.NotAllowed(contracts.ReaderRole)
	}
	return readProgram(ctx, t.request(), t.options.Secrets, t.Dir)
}

// readProgram runs a step's command and stores its output. It runs in dir, or else in an empty folder.
func readProgram(
	ctx context.Context, step connector.Request, stored secret.Store, dir string,
) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	options = step.Read.FileOptions
	options.Format = cmp.Or(options.Format, "jsonl")
	request := command.Request{
		Command: step.Read.Command, Env: step.Read.Env, Inherited: os.Environ(), Secrets: secret.NewKeeper(ctx, stored),
	}
	if request.Dir, err = command.Folder(dir, step.Scratch); err != nil {
		return nil, options, nil, err
	}
	run := func(out io.Writer) ([]string, error) { return command.Run(ctx, request, out) }
	files, notes, err = spool(ctx, step, "the output of "+request.Command[0], run)
	return files, options, notes, err
}
