package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// runDate is fixed, so that a job that uses it gives the same rows on any day.
const runDate = "2024-01-31"

// trial is one workload under way. Every contender writes to the database, or below the folder "out", which is also
// Millrace's data directory.
type trial struct {
	*bench
	name, dir   string
	linked      []string                    // the files of its datasets
	environment []string                    // Millrace's variables
	serverPIDs  []int                       // the servers whose processor time counts
	database    *servers.ClickHouse         // nil unless the workload loads ClickHouse
	emptying    []string                    // the statements that put the database back as it was before any run
	restore     func(context.Context) error // does that for a database other than ClickHouse; may be nil
}

func (b *bench) runWorkload(ctx context.Context, w workload) error {
	log.Print(w.name)
	t := &trial{bench: b, name: w.name, dir: filepath.Join(b.folders, strings.ReplaceAll(w.name, "/", "-"))}
	t.environment = []string{"MILLRACE_DATA_DIR=" + t.path("out")}
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return err
	}
	err := w.run(ctx, t)
	// A table left in place would go on merging in the next workload's time.
	return errors.Join(err, t.reset(ctx))
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t *trial) write(name, text string) error {
	return os.WriteFile(t.path(name), []byte(text), 0o600)
}

func (t *trial) scaled(size int) int { return max(1, int(float64(size)*t.scale)) }

// reset removes what the last contender wrote.
func (t *trial) reset(ctx context.Context) error {
	if err := queryAll(ctx, t.started.clickHouse, t.emptying...); err != nil {
		return err
	}
	if t.restore != nil {
		if err := t.restore(ctx); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(t.path("out")); err != nil {
		return err
	}
	return os.MkdirAll(t.path("out/lake"), 0o700)
}

// job is the text of a job file with these steps.
func job(steps ...string) string {
	return "name: bench\nsteps:\n  - " + strings.Join(steps, "\n  - ") + "\n"
}

func readStep(name, keys string) string { return fmt.Sprintf("{name: %s, read: {%s}}", name, keys) }

func fileStep(name, file string) string { return readStep(name, fmt.Sprintf("file: %q", file)) }

func sqlStep(name, query string) string { return fmt.Sprintf("{name: %s, sql: %q}", name, query) }

// runJob returns a run of Millrace on the job's text. It leaves the job as NAME.yaml, and the command as NAME.sh.
func (t *trial) runJob(name, text string, variables ...string) runFunc {
	return func(ctx context.Context) (cost, error) {
		environment := slices.Concat(t.environment, variables)
		words := []string{t.millrace, "run", "--run-date", runDate, name + ".yaml"}
		if err := errors.Join(t.write(name+".yaml", text), t.writeScript(name, environment, words)); err != nil {
			return cost{}, err
		}
		return t.measure(ctx, environment, words...)
	}
}

// writeScript leaves a shell script that does what reset does and then runs the command. The script's arguments go
// before the command, so they can set variables or name a profiler.
func (t *trial) writeScript(name string, environment, words []string) error {
	lines := []string{"#!/bin/sh -e", "cd " + shellWords(t.dir), "rm -rf out", "mkdir -p -m 700 out out/lake"}
	for _, statement := range t.emptying {
		lines = append(lines, "curl -sS "+shellWords(httpAddress(t.started.clickHouse), "--data-binary", statement))
	}
	lines = append(lines,
		fmt.Sprintf(`exec env -i "PATH=$PATH" "HOME=$HOME" %s "$@" %s`, shellWords(environment...), shellWords(words...)))
	return os.WriteFile(t.path(name+".sh"), []byte(strings.Join(lines, "\n")+"\n"), 0o700)
}

func shellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// exampleJob is the text of a job in examples/.
func (t *trial) exampleJob(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(t.root, "examples", name, "job.yaml"))
	return string(text), err
}
