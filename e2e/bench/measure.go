package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	sampleEvery = 50 * time.Millisecond
	clockTick   = 10 * time.Millisecond // the unit of the times in /proc
)

// cost is what one run took.
type cost struct {
	elapsed         time.Duration
	client, servers time.Duration // processor time
	peak            int64         // the client's memory in bytes; 0 where no process of its own ran
}

func (c cost) processor() time.Duration { return c.client + c.servers }

// timed measures the time that work takes, on the clock and in the workload's servers.
func (t *trial) timed(work func() error) (cost, error) {
	syscall.Sync() // or this run would wait for the disk to take what the last one wrote
	before := usageOf(t.serverPIDs...)
	started := time.Now()
	err := work()
	return cost{elapsed: time.Since(started), servers: usageOf(t.serverPIDs...).processor - before.processor}, err
}

func (t *trial) command(ctx context.Context, environment []string, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	for _, variable := range os.Environ() {
		// A benchmark must not overwrite anyone's own table, or measure the collector's setting for their compiler.
		if !strings.HasPrefix(variable, "MILLRACE_") && !strings.HasPrefix(variable, "GOGC=") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Dir = t.dir
	cmd.Env = append(cmd.Env, environment...)
	return cmd
}

// measure runs a command to its end, in the workload's folder.
func (t *trial) measure(ctx context.Context, environment []string, words ...string) (cost, error) {
	var output bytes.Buffer
	cmd := t.command(ctx, environment, words...)
	cmd.Stdout, cmd.Stderr = &output, &output
	var used usage
	spent, err := t.timed(func() (err error) {
		used, err = watch(cmd)
		return err
	})
	if err != nil {
		return spent, fmt.Errorf("%s: %w\n%s", filepath.Base(words[0]), err, &output)
	}
	spent.client = used.processor
	spent.peak = used.peak
	return spent, nil
}

// usage is what processes have taken so far, with their descendants. The peak is the sum of their own peaks.
type usage struct {
	processor time.Duration
	peak      int64
}

// watch runs a command and samples its usage. The kernel's final count is exact, but leaves out a child that nobody
// waited for, such as Spark's JVM.
func watch(cmd *exec.Cmd) (used usage, err error) {
	if err := cmd.Start(); err != nil {
		return used, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for ticks := time.Tick(sampleEvery); ; {
		select {
		case <-ticks:
			sample := usageOf(cmd.Process.Pid)
			used.processor = max(used.processor, sample.processor)
			used.peak = max(used.peak, sample.peak)
		case err := <-ended:
			used.processor = max(used.processor, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
			return used, err
		}
	}
}

// usageOf reads Linux's /proc. A process that has just ended counts as nothing.
func usageOf(pids ...int) (total usage) {
	for _, pid := range pids {
		dir := fmt.Sprint("/proc/", pid)
		below := usageOf(childrenOf(dir)...)
		total.processor += below.processor + processorTimeOf(dir)
		total.peak += below.peak + peakOf(dir)
	}
	return total
}

func childrenOf(dir string) (pids []int) {
	lists, _ := filepath.Glob(dir + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			pids = append(pids, pid)
		}
	}
	return pids
}

// processorTimeOf includes the children that have ended, as PostgreSQL serves each connection in one.
func processorTimeOf(dir string) (total time.Duration) {
	const firstTime, pastTimes = 11, 15 // utime, stime, cutime and cstime, among the fields after the name
	stat, _ := os.ReadFile(dir + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < pastTimes {
		return 0
	}
	for _, field := range fields[firstTime:pastTimes] {
		ticks, _ := strconv.Atoi(field)
		total += time.Duration(ticks) * clockTick
	}
	return total
}

func peakOf(dir string) int64 {
	status, _ := os.ReadFile(dir + "/status")
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(field, &kibibytes)
	return kibibytes << 10
}
