package command_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/command"
	"github.com/millrace-etl/millrace/pkg/secret"
)

func request(t *testing.T, words ...string) command.Request {
	inherited := []string{"PATH=" + os.Getenv("PATH"), "KEPT=1", "MILLRACE_SECRET_KEY=Zq7-key-Wx4", "MILLRACE_TOKEN=t", "AWS_SECRET_ACCESS_KEY=s", "PGPASSWORD=p"}
	return command.Request{Command: words, Inherited: inherited, Dir: t.TempDir(), Secrets: secret.FromEnvironment(inherited)}
}

func run(t *testing.T, r command.Request) (string, error) {
	var out strings.Builder
	_, err := command.Run(t.Context(), r, &out)
	return out.String(), err
}

func TestArgumentsMeetNoShell(t *testing.T) {
	if got, err := run(t, request(t, "printf", "%s|", "a b", "$HOME;*", "")); err != nil || got != "a b|$HOME;*||" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheProgramGetsOnlyTheCredentialsItIsGiven(t *testing.T) {
	r := request(t, "env")
	r.Env = map[string]string{"API_KEY": secret.Reference("key")}
	want := r.Inherited[0] + "\nKEPT=1\nPWD=" + r.Dir + "\nAPI_KEY=Zq7-key-Wx4\n"
	if got, err := run(t, r); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFailuresSayWhy(t *testing.T) {
	for want, words := range map[string][]string{
		"sh failed (exit status 3); its standard error:\nbad key [secret]": {"sh", "-c", `echo '{}'; echo "bad key $0" >&2; exit 3`, secret.Reference("key")},
		"\n200000": {"sh", "-c", "seq 200000 >&2; exit 1"},
		"(signal: terminated) and wrote nothing to standard error": {"sh", "-c", "kill $$"},
		"it must be installed where the step runs":                 {"./missing"},
		"set MILLRACE_SECRET_OTHER where the workers run":          {"echo", secret.Reference("other")},
	} {
		if _, err := run(t, request(t, words...)); err == nil || !strings.HasSuffix(err.Error(), want) || len(err.Error()) > 4000 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The program's child holds a named pipe open, so the pipe ends when the child does.
func TestNoChildOutlivesTheCommand(t *testing.T) {
	for ending, want := range map[string]string{"wait": "cancelled", "exit": ""} {
		r := request(t, "sh", "-c", "(echo started; : > ready; exec sleep 1000) > alive 2>&1 & cat ready; "+ending)
		if err := errors.Join(syscall.Mkfifo(filepath.Join(r.Dir, "alive"), 0o600), syscall.Mkfifo(filepath.Join(r.Dir, "ready"), 0o600)); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancelCause(t.Context())
		ended := make(chan error)
		go func() {
			_, err := command.Run(ctx, r, io.Discard)
			ended <- err
		}()
		alive, err := os.Open(filepath.Join(r.Dir, "alive"))
		if err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(alive); lines.Scan(); {
			if want != "" {
				cancel(errors.New(want))
			}
		}
		if err := errors.Join(<-ended, alive.Close()); (err == nil) != (want == "") || err != nil && err.Error() != want {
			t.Errorf("%s: got %v", ending, err)
		}
		cancel(nil)
	}
}

func TestAFailedWriteStopsTheProgram(t *testing.T) {
	closed, out := io.Pipe()
	_ = closed.CloseWithError(errors.New("disk full"))
	if _, err := command.Run(t.Context(), request(t, "yes"), out); err == nil || err.Error() != "disk full" {
		t.Errorf("got %v", err)
	}
}

func TestExecLogsBothStreamsWithoutSecrets(t *testing.T) {
	script := `echo "out $KEY"; echo err >&2; head -c 65530 /dev/zero | tr '\0' x; echo "$KEY"; seq 10000; printf last; exit 3`
	r := request(t, "sh", "-c", script)
	r.Env = map[string]string{"KEY": secret.Reference("key")}
	var lines []string
	err := command.Exec(t.Context(), r, func(line string) { lines = append(lines, line) })
	if err == nil || !strings.Contains(err.Error(), "exit status 3") || !strings.HasSuffix(err.Error(), "10000\nlast") {
		t.Errorf("got %v", err)
	}
	if len(lines) != 10001 || lines[0] != "out [secret]" || lines[1] != "err" || lines[3] != "1" || !strings.Contains(lines[10000], "4 more lines") {
		t.Fatalf("got %d lines: %.40q", len(lines), lines[:min(4, len(lines))])
	}
	if !strings.HasSuffix(lines[2], "x[secret]…") {
		t.Errorf("a long line ends in %q", lines[2][len(lines[2])-20:])
	}
}
