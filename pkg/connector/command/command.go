// Package command runs a program, either for its output, which is a step's rows, or for its effect. No shell is
// involved, and no error from it holds a secret.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/secret"
)

const (
	shownErrorBytes = 3000
	keptErrorBytes  = 256 << 10 // far more than is shown, so that no secret is cut in two before it is masked
	// childrenTimeout is how long the program's children may hold its output open once it has ended.
	childrenTimeout = 5 * time.Second
)

// ownPrefixes start the variables with which Millrace reaches its stores, queue and collector.
var ownPrefixes = []string{
	"MILLRACE_", "AWS_", "MINIO_", "NATS_", "OTEL_", "PGPASSWORD=", "PGPASSFILE=", "PGSSLPASSWORD=",
}

// Request is one run of a program.
type Request struct {
	// Command and the values of Env may hold references to secrets.
	Command []string
	Env     map[string]string
	// Inherited is the worker's environment, which the program gets without Millrace's own variables.
	Inherited []string
	Dir       string
	Secrets   *secret.Keeper
}

// NotAllowed is the error of a service whose operator has not let jobs run programs.
func NotAllowed(role contracts.Role) error {
	return fmt.Errorf("this server does not run programs; "+
		"its operator can allow them with MILLRACE_ALLOW_COMMANDS=true where the %ss run", role)
}

// Folder is where a step's program runs: in the job file's folder, or without one in a new folder under scratch.
func Folder(jobFolder, scratch string) (string, error) {
	if jobFolder != "" {
		return jobFolder, nil
	}
	folder, err := os.MkdirTemp(scratch, "command-")
	if err != nil {
		return "", retryable.Mark(err)
	}
	return folder, nil
}

// Run writes the program's output to out, and returns remarks for the run's summary. When it returns, no
// process is left in the program's group.
func Run(ctx context.Context, request Request, out io.Writer) (notes []string, err error) {
	var stderr tail
	var echoes int
	err = watch(ctx, request, streams{
		stderr: &stderr,
		read: func(output io.Reader) (err error) {
			echoes, err = request.Secrets.CopyRows(out, output)
			return err
		},
		explain: func() string {
			return stderr.shown(request.Secrets, "; its standard error:", " and wrote nothing to standard error")
		},
	})
	if err != nil {
		return nil, err
	}
	return secret.EchoNotes(echoes), nil
}

// streams says what becomes of what a program writes.
type streams struct {
	// stderr gets the standard error. Without it, that joins the standard output.
	stderr *tail
	read   func(output io.Reader) error
	// explain ends the message of a program that has failed.
	explain func() string
}

func watch(ctx context.Context, request Request, to streams) error {
	peer := stall.Peer{
		Name:        "the program",
		LikelyCause: "it writes nothing and uses no processor time, so it may be waiting for a lock or a server",
	}
	return request.Secrets.Error(stall.Watch(ctx, peer, func(ctx context.Context) error {
		err := run(ctx, request, to)
		if to.stderr != nil {
			stall.Proceed(ctx) // The rows went to disk, but their scan takes memory.
		}
		return err
	}))
}

func run(ctx context.Context, request Request, to streams) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	program, err := prepare(ctx, request)
	if err != nil {
		return err
	}
	// Linux ends the program with the thread that started it, so no other goroutine may have that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	output, input := io.Pipe()
	program.Stdout = input
	program.Stderr = input
	if to.stderr != nil {
		to.stderr.written = func() { stall.Alive(ctx) }
		program.Stderr = to.stderr
	}
	if err := program.Start(); err != nil {
		return fmt.Errorf("cannot start %q: %w; it must be installed where the step runs",
			request.Command[0], cmp.Or(errors.Unwrap(err), err))
	}
	stall.AddProbe(ctx, func(ctx context.Context) stall.Activity { return groupActivity(ctx, program.Process.Pid) })
	ended := make(chan error, 1)
	go func() {
		err := program.Wait()
		_ = program.Cancel() // the group is usually gone already
		ended <- errors.Join(err, input.Close())
	}()
	if err := to.read(stall.Reader(ctx, output)); err != nil {
		stop(errors.Join(err, output.Close()))
	}
	switch err := <-ended; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		return fmt.Errorf("%s ended, but left a process that holds its output open; have it wait for its children",
			request.Command[0])
	case err != nil:
		return fmt.Errorf("%s failed (%w)%s", request.Command[0], err, to.explain())
	default:
		return nil
	}
}

func prepare(ctx context.Context, request Request) (*exec.Cmd, error) {
	words, env, err := request.Resolve()
	if err != nil {
		return nil, err
	}
	program := exec.CommandContext(ctx, words[0], words[1:]...)
	program.Dir = request.Dir
	program.WaitDelay = childrenTimeout
	program.SysProcAttr = ownGroup()
	program.Cancel = func() error {
		if syscall.Kill(-program.Process.Pid, syscall.SIGKILL) != nil {
			return os.ErrProcessDone
		}
		return nil
	}
	program.Env = env
	return program, nil
}

// Resolve returns the program's words and its whole environment, with the values of their secrets.
func (r Request) Resolve() (words, env []string, err error) {
	words = slices.Clone(r.Command)
	for i, word := range words {
		if words[i], err = r.Secrets.Resolve(word, secret.Verbatim); err != nil {
			return nil, nil, err
		}
	}
	env = slices.DeleteFunc(append(slices.Clone(r.Inherited), "PWD="+r.Dir), func(variable string) bool {
		return slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		value, err := r.Secrets.Resolve(r.Env[name], secret.Verbatim)
		if err != nil {
			return nil, nil, err
		}
		env = append(env, name+"="+value)
	}
	return words, env, nil
}

// tail keeps the end of what is written to it.
type tail struct {
	kept    []byte
	written func()
}

func (t *tail) Write(data []byte) (int, error) {
	t.written()
	t.keep(data)
	return len(data), nil
}

func (t *tail) keep(data []byte) {
	t.kept = append(t.kept, data...)
	if len(t.kept) > 2*keptErrorBytes {
		t.kept = slices.Clone(t.kept[len(t.kept)-keptErrorBytes:])
	}
}

// shown is the end of the text under a heading, or ifEmpty.
func (t *tail) shown(secrets *secret.Keeper, heading, ifEmpty string) string {
	text := strings.TrimSpace(secrets.Message(string(t.kept)))
	if text == "" {
		return ifEmpty
	}
	if len(text) > shownErrorBytes {
		text = "…" + text[len(text)-shownErrorBytes:]
	}
	return heading + "\n" + strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
