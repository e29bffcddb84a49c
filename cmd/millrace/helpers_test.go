package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// workdir is a folder in which a user runs commands.
type workdir struct {
	failer
	dir string
	env []string
}

func newWorkdir(t *testing.T) workdir { return workdir{failer: t, dir: t.TempDir()} }

func (d workdir) with(variables ...string) workdir {
	d.env = slices.Concat(d.env, variables)
	return d
}

func (d workdir) write(name, content string) {
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o600); err != nil {
		d.Fatalf("%v", err)
	}
}

func (d workdir) command(args ...string) *exec.Cmd {
	command := exec.Command("millrace", args...)
	command.Dir = d.dir
	command.Env = append([]string{"PATH=" + os.Getenv("PATH")}, d.env...)
	return command
}

// try returns both outputs together, and the exit status.
func (d workdir) try(args ...string) (string, int) {
	command := d.command(args...)
	output, _ := command.CombinedOutput()
	return string(output), command.ProcessState.ExitCode()
}

func (d workdir) run(args ...string) string {
	d.Helper()
	var problems bytes.Buffer
	command := d.command(args...)
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		d.Fatalf("millrace %s: %v\n%s", strings.Join(args, " "), err, &problems)
	}
	return string(output)
}

func (d workdir) summary(output string) (summary contracts.Summary) {
	d.Helper()
	if err := json.Unmarshal([]byte(output), &summary); err != nil {
		d.Fatalf("%v in %q", err, output)
	}
	return summary
}

// ask returns the warehouse's answer as CSV, without the header.
func (d workdir) ask(query string) string {
	d.Helper()
	_, rows, _ := strings.Cut(d.run("sql", "--connection", "warehouse", "--format", "csv", query), "\n")
	return strings.TrimSuffix(rows, "\n")
}

// start runs a command until its standard error has a line with the text, and returns that line.
func (d workdir) start(t *testing.T, text string, args ...string) (command *exec.Cmd, output *bytes.Buffer, line string) {
	t.Helper()
	command = d.command(args...)
	output = new(bytes.Buffer)
	command.Stdout = output
	progress, err := command.StderrPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start millrace")
	}
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		t.Log(lines.Text())
		if strings.Contains(lines.Text(), text) {
			go func() { _, _ = io.Copy(io.Discard, progress) }()
			return command, output, lines.Text()
		}
	}
	t.Fatalf("millrace %s never said %q", args[0], text)
	return nil, nil, ""
}
