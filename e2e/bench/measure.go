package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
)

const sampleEvery = 50 * time.Millisecond

// cost is what one contender took.
type cost struct {
	name    string
	elapsed time.Duration
	peak    int64 // bytes; 0 where no process of its own ran
}

// contender does a workload once, from nothing.
type contender struct {
	name string
	run  func(context.Context) (cost, error)
}

// race runs the contenders in turn, round after round, so that a slow spell of the machine falls on all
// of them. It returns each one's median time and highest peak.
func race(ctx context.Context, rounds int, contenders ...contender) ([]cost, error) {
	costs, times := make([]cost, len(contenders)), make([][]time.Duration, len(contenders))
	for range rounds {
		for i, c := range contenders {
			syscall.Sync() // or this one would wait for the disk to take what the last one wrote
			spent, err := c.run(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			log.Printf("%.2f s: %s", spent.elapsed.Seconds(), c.name)
			times[i] = append(times[i], spent.elapsed)
			slices.Sort(times[i])
			costs[i] = cost{name: c.name, elapsed: times[i][len(times[i])/2], peak: max(costs[i].peak, spent.peak)}
		}
	}
	return costs, nil
}

func command(ctx context.Context, dir string, environment []string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "MILLRACE_") { // a benchmark must not overwrite anyone's own table
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Dir, cmd.Env = dir, append(cmd.Env, environment...)
	return cmd
}

// measure runs a command to its end. Its peak memory is the sum of its processes' own peaks.
func measure(ctx context.Context, dir string, environment []string, words ...string) (cost, error) {
	var output bytes.Buffer
	cmd := command(ctx, dir, environment, words...)
	cmd.Stdout, cmd.Stderr = &output, &output
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return cost{}, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	var spent cost
	for ticks := time.Tick(sampleEvery); ; {
		select {
		case <-ticks:
			spent.peak = max(spent.peak, peakOf(fmt.Sprint(cmd.Process.Pid)))
		case err := <-ended:
			spent.elapsed = time.Since(started)
			if err != nil {
				return spent, fmt.Errorf("%s: %w\n%s", filepath.Base(words[0]), err, &output)
			}
			return spent, nil
		}
	}
}

// peakOf reads Linux's /proc. A process that has just ended counts as nothing.
func peakOf(pid string) (peak int64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(field, &peak)
	peak <<= 10
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			peak += peakOf(child)
		}
	}
	return peak
}

// report prints the costs, with each one's time relative to the first.
func report(title string, costs []cost) error {
	var text strings.Builder
	text.WriteString(title + "\tseconds\ttimes the first\tpeak MB\n")
	for _, c := range costs {
		peak := "-"
		if c.peak > 0 {
			peak = fmt.Sprint(c.peak / 1e6)
		}
		fmt.Fprintf(&text, "  %s\t%.2f\t%.2f\t%s\n", c.name, c.elapsed.Seconds(),
			float64(c.elapsed)/float64(costs[0].elapsed), peak)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	if _, err := fmt.Fprintln(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}
