package main

import (
	"bufio"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/millrace-etl/millrace/cmd/millrace/internal/show"
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

func (b backend) monitor() api.Monitor {
	if b.local != nil {
		return b.local.Monitor
	}
	return b.Runs.(api.Monitor)
}

// holdsDataDir reports whether this command holds the data directory, so that no process can be at work on it.
func (b backend) holdsDataDir(c call) bool { return b.local != nil && c.settings.Embedded() }

// logFlags choose the lines of a log, and how they are printed.
type logFlags struct {
	query          contracts.LogQuery
	tail           int
	follow, asJSON bool
}

func (f *logFlags) addTo(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on printing lines as they come")
	flags.IntVar(&f.tail, "tail", 0, "start with the last `N` lines (default all)")
	flags.StringVar((*string)(&f.query.Level), "level", "", "only this level and above: info, warn or error")
	flags.StringVar(&f.query.Step, "step", "", "only lines about this step")
	flags.StringVar((*string)(&f.query.Role), "role", "", "only lines of this service")
	flags.StringVar(&f.query.Text, "search", "", "only lines that hold this text, in any case")
	flags.BoolVar(&f.asJSON, "json", false, "print each line as JSON")
	return command
}

func (f *logFlags) firstQuery() (contracts.LogQuery, error) {
	query := f.query
	query.Limit = contracts.MaxLogLines
	switch {
	case query.Level != "" && !slices.Contains(contracts.LogLevels, query.Level):
		return query, usageErrorf("--level takes one of %v", contracts.LogLevels)
	case query.Role != "" && !slices.Contains(contracts.Roles, query.Role):
		return query, usageErrorf("--role takes one of %v", contracts.Roles)
	case f.tail < 0 || f.tail > contracts.MaxLogLines:
		return query, usageErrorf("--tail takes a number up to %d", contracts.MaxLogLines)
	case f.tail > 0:
		query.Tail = true
		query.Limit = f.tail
	}
	return query, nil
}

type logSource func(ctx context.Context, id string, query contracts.LogQuery) (contracts.LogPage, error)

// print prints what is stored and, if it is to wait, all that follows until the log ends or the user interrupts.
func (f *logFlags) print(ctx context.Context, c call, source logSource, wait bool) error {
	query, err := f.firstQuery()
	if err != nil {
		return err
	}
	var seen time.Time // when the source last answered
	for {
		page, err := source(ctx, c.args[0], query)
		switch {
		case ctx.Err() != nil && f.follow:
			return nil
		case retryable.Is(err) && f.follow && time.Since(seen) < outageLimit: // the server may be restarting
			time.Sleep(time.Second / 2)
			continue
		case err != nil:
			return err
		}
		if err := f.printLines(c, page.Lines); err != nil || page.Done || !page.More && !wait {
			return err
		}
		seen = time.Now()
		query.After = page.Next
		query.Limit = contracts.MaxLogLines
		if wait {
			query.Wait = contracts.MaxLogWait / 2
		}
	}
}

func (f *logFlags) printLines(c call, lines []contracts.LogLine) error {
	out := bufio.NewWriter(c.OutOrStdout())
	for _, line := range lines {
		if f.asJSON {
			_ = json.NewEncoder(out).Encode(line) // Flush reports a failed write
		} else {
			_, _ = out.WriteString(show.LogLine(line, line.Run != c.args[0]))
		}
	}
	return out.Flush()
}

func newRunsLogs() *cobra.Command {
	var flags logFlags
	return flags.addTo(leaf("logs ID", "Print a run's log",
		withRuns(func(ctx context.Context, c call, b backend) error {
			run, err := b.Run(ctx, c.args[0])
			if err != nil {
				return err
			}
			ended := !run.Finished.IsZero() // its last lines may still be on their way
			if !ended && !run.Began() {
				c.notef("Run %s is queued; `millrace runs show %[1]s` says what it waits for", run.ID)
			}
			wait := ended || flags.follow && !b.holdsDataDir(c)
			if err := flags.print(ctx, c, b.monitor().RunLogs, wait); err != nil {
				return err
			}
			if !ended && run.Began() {
				b.noteIfInterrupted(c, run.ID)
			}
			return nil
		})))
}

// noteIfInterrupted says so if no process can be at work on a run that has begun and not ended.
func (b backend) noteIfInterrupted(c call, id string) {
	if b.holdsDataDir(c) {
		c.notef("Run %s was interrupted, and no process is at work on it; `millrace runs retry %[1]s` goes on with it",
			id)
	}
}

func newRunsUsage() *cobra.Command {
	var asJSON bool
	command := leaf("usage ID", "Print a run's time by stage, and its CPU and memory by worker",
		withRuns(func(ctx context.Context, c call, b backend) error {
			summary, err := b.Summary(ctx, c.args[0])
			if err != nil {
				return err
			}
			usage, err := b.monitor().Usage(ctx, c.args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return c.printJSON(usage)
			}
			return c.print(show.Usage(summary.Stages, usage))
		}))
	command.Flags().BoolVar(&asJSON, "json", false, "print every sample as JSON")
	return command
}

func newWorkers() *cobra.Command {
	command := newWorkersList("workers")
	var flags logFlags
	logs := leaf("logs ID", "Print a worker's log, also after it has gone",
		withRuns(func(ctx context.Context, c call, b backend) error {
			return flags.print(ctx, c, b.monitor().WorkerLogs, flags.follow && !b.holdsDataDir(c))
		}))
	command.AddCommand(newWorkersList("ls"), flags.addTo(logs))
	return command
}

func newWorkersList(name string) *cobra.Command {
	var asJSON bool
	command := leaf(name, "List the live workers with their load, and the queues",
		withRuns(func(ctx context.Context, c call, b backend) error {
			workers, err := b.monitor().Workers(ctx)
			if err != nil {
				return err
			}
			if asJSON {
				return c.printJSON(workers)
			}
			queues, err := b.monitor().Queues(ctx)
			if err != nil {
				return err
			}
			if len(workers) == 0 {
				c.notef("No worker is running; `millrace serve` starts one")
			}
			return c.print(show.Workers(workers, queues))
		}))
	command.Flags().BoolVar(&asJSON, "json", false, "print the workers as JSON")
	return command
}
