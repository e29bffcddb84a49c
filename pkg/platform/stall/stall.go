// Package stall notices when a task waits for another system, such as a database that holds a lock against it.
//
// A worker puts a Task into the context, and code that calls another system runs under Watch. From then on, silence
// frees the task's slot, then warns, and in the end may stop the work. Silence is broken by data (see Alive), or by a
// Probe which finds that the system is working on the request. So a slow query is not a stalled one.
package stall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"
)

const (
	checkEvery       = 100 * time.Millisecond
	defaultIdleAfter = time.Second
	defaultWarnAfter = 30 * time.Second
	// probeEvery spaces the probes, since each may open a connection.
	probeEvery   = 10 * time.Second
	probeTimeout = 3 * time.Second
)

// Task is what a worker does about a wait.
type Task struct {
	// Timeout is the job's `stall_timeout`. A warning comes after half of it at the latest.
	Timeout time.Duration
	// Stoppable says that the work is stopped at the timeout.
	Stoppable bool
	// Idle says that the task no longer needs its slot.
	Idle func()
	// Resume takes the slot back. It waits for room unless ctx has ended.
	Resume func(ctx context.Context)
	// Warn is given the rest of a sentence that starts with the step's name.
	Warn func(ctx context.Context, text string)
}

// Peer is the system that is waited for.
type Peer struct {
	Name string
	// LikelyCause is told when no probe has found the cause.
	LikelyCause string
	// IdleAfter and WarnAfter, unless 0, replace the defaults for work in which long silences are usual.
	IdleAfter, WarnAfter time.Duration
}

// Activity is what a system says it is doing about a request. The zero Activity means that it is not known.
type Activity struct {
	Working bool
	// Cause, unless "", says what the request waits for.
	Cause string
}

// Probe asks a system about a request that has gone silent.
type Probe func(ctx context.Context) Activity

type (
	taskKey  struct{}
	watchKey struct{}
)

// WithTask returns a context under which Watch reports to the task.
func WithTask(ctx context.Context, task Task) context.Context {
	return context.WithValue(ctx, taskKey{}, task)
}

type watch struct {
	task  Task
	peer  Peer
	ctx   context.Context // of the work
	heard atomic.Bool     // since the last check

	// slot is held while idle changes, which includes the wait for room.
	slot sync.Mutex
	idle atomic.Bool

	probesMutex sync.Mutex
	probes      []Probe

	// served is set in the watch of a Line, which only passes signs of life on to it.
	served atomic.Pointer[watch]
}

// Watch runs work, which waits for the peer. Outside a task, or inside another Watch, it only runs it.
func Watch(ctx context.Context, peer Peer, work func(context.Context) error) error {
	task, inTask := ctx.Value(taskKey{}).(Task)
	if !inTask || watchOf(ctx) != nil {
		return work(ctx)
	}
	watched, stop := context.WithCancelCause(ctx)
	w := &watch{task: task, peer: peer, ctx: watched}
	var stalled error
	var checker conc.WaitGroup
	checker.Go(func() {
		stalled = w.awaitStall()
		stop(stalled)
	})
	end := sync.OnceFunc(func() {
		stop(nil)
		checker.Wait()
		w.resume()
	})
	defer end() // in case work panics
	err := work(context.WithValue(watched, watchKey{}, w))
	end()
	if err != nil && stalled != nil {
		return stalled
	}
	return err
}

func watchOf(ctx context.Context) *watch {
	w, _ := ctx.Value(watchKey{}).(*watch)
	return w
}

// Alive notes that the peer has sent something. It never waits.
func Alive(ctx context.Context) { watchOf(ctx).alive() }

// Proceed is Alive for work that is about to take memory. If the task has given up its slot, Proceed waits for one,
// so that many tasks that wake together do not all work at once.
func Proceed(ctx context.Context) { watchOf(ctx).proceed() }

func (w *watch) alive() {
	if w != nil {
		w.heard.Store(true)
	}
}

func (w *watch) proceed() {
	if w != nil {
		w = cmp.Or(w.served.Load(), w)
	}
	w.alive()
	if w != nil && w.idle.Load() {
		w.resume()
	}
}

func (w *watch) resume() {
	w.slot.Lock()
	defer w.slot.Unlock()
	if w.idle.Load() {
		w.task.Resume(w.ctx)
		w.idle.Store(false)
		w.heard.Store(true)
	}
}

// AddProbe adds a way to ask the peer. The work counts as alive if any of its probes finds the peer working.
func AddProbe(ctx context.Context, probe Probe) {
	relay := relayOf(ctx)
	relay.probes = append(relay.probes, probe)
	if w := watchOf(ctx); w != nil {
		w.probesMutex.Lock()
		defer w.probesMutex.Unlock()
		w.probes = append(w.probes, probe)
	}
}

// probe gives the probes a context without the watch, so that their own traffic is no sign of life and their
// connections add no probes.
func (w *watch) probe() (found Activity) {
	ctx, cancel := context.WithTimeout(w.ctx, probeTimeout)
	defer cancel()
	w.probesMutex.Lock()
	probes := slices.Clone(w.probes)
	w.probesMutex.Unlock()
	for _, probe := range probes {
		activity := probe(ctx)
		if activity.Working {
			return activity
		}
		found.Cause = cmp.Or(found.Cause, activity.Cause)
	}
	return found
}

// awaitStall returns the error that is to stop the work, or nil once the work has ended.
func (w *watch) awaitStall() error {
	idleAfter := cmp.Or(w.peer.IdleAfter, defaultIdleAfter)
	warnAfter := min(cmp.Or(w.peer.WarnAfter, defaultWarnAfter), w.task.Timeout/2)
	probeAfter := min(idleAfter, warnAfter)
	findingLasts := min(probeEvery, warnAfter/2)
	lastSign := time.Now()
	var probed time.Time
	var activity Activity
	warned := false
	checks := time.Tick(checkEvery)
	for {
		select {
		case <-checks:
		case <-w.ctx.Done():
			return nil
		}
		if time.Since(probed) >= findingLasts {
			activity = Activity{}
			if time.Since(lastSign) >= probeAfter && !w.heard.Load() {
				activity = w.probe()
				probed = time.Now()
			}
		}
		if !w.staysSilent(activity, time.Since(lastSign) >= idleAfter) {
			lastSign = time.Now()
			continue
		}
		silence := time.Since(lastSign)
		cause := cmp.Or(activity.Cause, w.peer.LikelyCause)
		if silence >= warnAfter && !warned && w.ctx.Err() == nil {
			warned = true
			w.task.Warn(w.ctx, w.warning(warnAfter, cause))
		}
		if silence >= w.task.Timeout && w.task.Stoppable {
			return fmt.Errorf("%s sent nothing for %s, which is the job's `stall_timeout`: %s; "+
				"if such a wait is expected, raise `stall_timeout`", w.peer.Name, spell(w.task.Timeout), cause)
		}
	}
}

// staysSilent reports whether there was no sign of life since the last check. If so, it may free the slot.
func (w *watch) staysSilent(activity Activity, longEnoughToIdle bool) bool {
	w.slot.Lock()
	defer w.slot.Unlock()
	if w.heard.Swap(false) || activity.Working {
		return false
	}
	if longEnoughToIdle && !w.idle.Swap(true) {
		w.task.Idle()
	}
	return true
}

func (w *watch) warning(silence time.Duration, cause string) string {
	text := fmt.Sprintf("has waited %s for %s: %s", spell(silence), w.peer.Name, cause)
	if w.task.Stoppable {
		text += fmt.Sprintf("; it fails after a wait of %s (`stall_timeout`)", spell(w.task.Timeout))
	}
	return text
}

// spell writes 1h for 1h0m0s.
func spell(length time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(length.String())
}
