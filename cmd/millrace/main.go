// Millrace runs batch data jobs: on a laptop in one process, or as separate services.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/node"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/client"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// The exit statuses other than success.
const (
	exitFailed    = 1
	exitWrongCall = 2
)

// version is set when an archive is built.
var version string

// wrongCall is the fault of the command line or the job file.
type wrongCall struct{ error }

func (e wrongCall) Unwrap() error { return e.error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

// failed is a failure that is no wrong call, whatever error it holds.
type failed struct{ error }

func main() {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore) // a second signal ends the process at once
	command, err := newRoot().ExecuteContextC(ctx)
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "millrace:", render.VisibleLines(err.Error()))
	if !command.SilenceUsage { // cobra refused the call before the command began
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", command.CommandPath())
		os.Exit(exitWrongCall)
	}
	if isWrongCall(err) {
		os.Exit(exitWrongCall)
	}
	os.Exit(exitFailed)
}

func isWrongCall(err error) bool {
	return errors.As(err, new(wrongCall)) || jobfile.IsInvalid(err) || client.IsInvalid(err) ||
		errors.Is(err, sandbox.ErrInvalid) || errors.Is(err, registry.ErrUnknown) || refusal.Status(err) == http.StatusUnprocessableEntity
}

func newRoot() *cobra.Command {
	root := group("millrace", "Load files, databases and APIs into ClickHouse or a lake with Spark SQL, every row exactly once",
		newInit(), newRun(), newJob(), newBackfill(), newValidate(), newExplain(), newSQL(), newRuns(), newSandbox(), newConnection(), newSecret(), newUser(), newToken(), newServe(), newWorkers(),
	)
	root.SilenceErrors, root.SilenceUsage = true, true
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, build.Main.Version)
	}
	addHelp(root)
	return root
}

// group is a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs}
	parent.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return command.Help()
		}
		names := make([]string, len(commands))
		for i, known := range commands {
			names[i] = known.Name()
		}
		return wrongCallf("unknown command %q%s", args[0], suggest.Hint(args[0], names))
	}
	parent.AddCommand(commands...)
	return parent
}

// call is one use of a command.
type call struct {
	*cobra.Command
	args     []string
	settings node.Settings
}

// leaf is a command that does something. It takes the arguments that use names: those in brackets are
// optional, and the last may end in "...".
func leaf(use, short string, do func(context.Context, call) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(command *cobra.Command, args []string) error {
			named := strings.Fields(use)[1:]
			if len(args) < len(named)-strings.Count(use, "[") || len(args) > len(named) && !strings.HasSuffix(use, "...") {
				return fmt.Errorf("wrong number of arguments; the call is `%s`", command.UseLine())
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			command.SilenceUsage = true
			settings, err := node.ReadSettings()
			if err != nil {
				return wrongCall{err}
			}
			// Whoever can open the data directory, or NATS, is an admin. A server makes its own finding.
			ctx := api.WithCaller(command.Context(), contracts.Caller{Name: cmp.Or(os.Getenv("USER"), "local"), Role: contracts.Admin})
			return do(ctx, call{Command: command, args: args, settings: settings})
		},
	}
}

// print writes a result.
func (c call) print(text string) error {
	_, err := io.WriteString(c.OutOrStdout(), text)
	return err
}

// notef tells the user something that is no part of the result.
func (c call) notef(format string, args ...any) {
	c.PrintErrln(render.VisibleLines(fmt.Sprintf(format, args...)))
}

// pairs reads the values of a flag that takes NAME=VALUE.
func pairs(flag string, values []string) (map[string]string, error) {
	named := map[string]string{}
	for _, pair := range values {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return nil, wrongCallf("--%s takes NAME=VALUE, not %q", flag, pair)
		}
		if _, repeated := named[name]; repeated {
			return nil, wrongCallf("--%s names %q twice; give it once", flag, name)
		}
		named[name] = value
	}
	return named, nil
}
