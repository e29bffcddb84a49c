package monitor

import (
	"context"
	"maps"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	// A run is sampled at a twentieth of its age, between these bounds: a short one gets a curve, and a
	// long one few writes.
	shortestGap = 50 * time.Millisecond
	longestGap  = 5 * time.Second
	// idleGap is how soon the last sample follows a worker's last task of a run.
	idleGap     = 250 * time.Millisecond
	forgetAfter = 30 * time.Second
)

// reading is a snapshot of the process's counters.
type reading struct {
	contracts.UsageSample
	cpuSeconds float64
}

// read takes a snapshot. A counter that the system does not report stays zero.
func read() (now reading) {
	self := process.Process{Pid: int32(os.Getpid())}
	now.Time = time.Now().UTC()
	if times, err := self.Times(); err == nil {
		now.cpuSeconds = times.User + times.System
	}
	if memory, err := self.MemoryInfo(); err == nil {
		now.Memory = int64(memory.RSS)
	}
	if threads, err := self.NumThreads(); err == nil {
		now.Threads = int(threads)
	}
	return now
}

func (now reading) since(before reading) contracts.UsageSample {
	if passed := now.Time.Sub(before.Time); !before.Time.IsZero() && passed > 0 {
		// The system counts in ticks, which over a short time can come to more than the cores.
		cores := min((now.cpuSeconds-before.cpuSeconds)/passed.Seconds(), float64(runtime.NumCPU()))
		now.CPU = math.Round(cores*100) / 100
	}
	return now.UsageSample
}

// activity knows the tasks that the process is on, and samples its usage for their runs.
type activity struct {
	record func(item)
	wake   chan struct{}

	sampling sync.Mutex
	mutex    sync.Mutex
	tasks    map[string]contracts.WorkerTask // by attempt
	runs     map[string]*runActivity
}

type runActivity struct {
	started   time.Time
	tasks     int
	unsampled bool // There has been work since the last sample.
	last      reading
}

func newActivity(record func(item)) *activity {
	return &activity{
		record: record,
		wake:   make(chan struct{}, 1),
		tasks:  map[string]contracts.WorkerTask{},
		runs:   map[string]*runActivity{},
	}
}

func (a *activity) begin(attempt string, task contracts.WorkerTask, runStarted time.Time) (end func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	run := a.runs[task.Run]
	if run == nil {
		run = &runActivity{started: runStarted}
		a.runs[task.Run] = run
	}
	a.tasks[attempt] = task
	run.tasks++
	run.unsampled = true
	signal(a.wake)
	return func() {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		delete(a.tasks, attempt)
		run.tasks--
	}
}

func (a *activity) current() []contracts.WorkerTask {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	tasks := slices.AppendSeq([]contracts.WorkerTask{}, maps.Values(a.tasks))
	slices.SortFunc(tasks, func(x, y contracts.WorkerTask) int { return x.Started.Compare(y.Started) })
	return tasks
}

func (a *activity) keepSampling(ctx context.Context) {
	for {
		select {
		case <-a.wake:
		case <-ctx.Done():
			return
		}
		for a.sample(false) && pause(ctx, shortestGap) {
			continue
		}
	}
}

// sample records the samples that are due, or at once those of runs with no task left. It reports
// whether more will be due.
func (a *activity) sample(atOnce bool) bool {
	a.sampling.Lock()
	defer a.sampling.Unlock()
	due, more := a.due(atOnce)
	if len(due) == 0 {
		return more
	}
	now := read() // This is slow, so the mutex that tasks need is not held.
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for id, run := range due {
		a.record(item{run: id, sample: new(now.since(run.last))})
		// A first sample has no CPU figure, so another always follows.
		run.last, run.unsampled = now, run.tasks > 0 || run.last.Time.IsZero()
	}
	return true
}

func (a *activity) due(atOnce bool) (due map[string]*runActivity, more bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	due = map[string]*runActivity{}
	for id, run := range a.runs {
		gap := min(max(time.Since(run.started)/20, shortestGap), longestGap)
		if run.tasks == 0 {
			gap = min(gap, idleGap)
		}
		passed := time.Since(run.last.Time)
		switch {
		case run.unsampled && (passed >= gap || atOnce && run.tasks == 0):
			due[id] = run
		case run.unsampled:
			more = true
		case passed > forgetAfter:
			delete(a.runs, id)
		}
	}
	return due, more
}
