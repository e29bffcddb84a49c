package command

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

const (
	// A program is computing if it takes leastBusy of processor time, or more, within sampleTime.
	sampleTime = 300 * time.Millisecond
	leastBusy  = 25 * time.Millisecond
)

// groupActivity is a stall.Probe. It tells a program that computes in silence from one that waits.
func groupActivity(ctx context.Context, group int) stall.Activity {
	before, runningBefore := groupUsage(ctx, group)
	select {
	case <-time.After(sampleTime):
	case <-ctx.Done():
	}
	after, runningAfter := groupUsage(ctx, group)
	// On a crowded machine a busy program gets little time, but it is always ready to run.
	return stall.Activity{Working: after-before >= leastBusy || runningBefore && runningAfter}
}

// groupUsage returns the processor time of a group's processes, and whether any of them is ready to run.
// A process that cannot be asked has just ended.
func groupUsage(ctx context.Context, group int) (used time.Duration, running bool) {
	ids, _ := process.PidsWithContext(ctx)
	for _, id := range ids {
		if itsGroup, err := syscall.Getpgid(int(id)); err != nil || itsGroup != group {
			continue
		}
		member := process.Process{Pid: id}
		if times, err := member.TimesWithContext(ctx); err == nil {
			used += time.Duration((times.User + times.System) * float64(time.Second))
		}
		states, _ := member.StatusWithContext(ctx)
		running = running || slices.Contains(states, process.Running)
	}
	return used, running
}
