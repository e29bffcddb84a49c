package reader

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/command"
	"github.com/millrace-etl/millrace/pkg/fault"
	"github.com/millrace-etl/millrace/pkg/secret"
)

var errCommandsOff = errors.New("this server does not run programs; its operator can allow them with MILLRACE_ALLOW_COMMANDS=true where the readers run")

func (t task) runCommand(ctx context.Context) (files []contracts.NamedObject, options contracts.FileOptions, notes []string, err error) {
	if !t.options.AllowCommands {
		return nil, options, nil, errCommandsOff
	}
	options = t.read.FileOptions
	options.Format = cmp.Or(options.Format, "jsonl")
	request := command.Request{
		Command: t.read.Command, Env: t.read.Env, Inherited: os.Environ(), Dir: t.Dir, Format: options.Format,
		Secrets: secret.FromEnvironment(os.Environ()),
	}
	if request.Dir == "" {
		if request.Dir, err = os.MkdirTemp(t.Scratch, "command-"); err != nil {
			return nil, options, nil, fault.Passing(err)
		}
	}
	files, notes, err = t.spool(ctx, "the output of "+request.Command[0], func(out io.Writer) ([]string, error) { return command.Run(ctx, request, out) })
	return files, options, notes, err
}
