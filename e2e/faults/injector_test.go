package faults_test

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
)

// moment is how far a call has come.
type moment string

const (
	before moment = "before" // the server does not have it
	during moment = "during" // the server has it, and may be acting on it
	after  moment = "after"  // the server has acted, and the caller does not know
)

// trigger is when something happens. The zero trigger is the run's end.
type trigger struct {
	moment moment
	point
}

func (c trigger) String() string {
	if c == (trigger{}) {
		return "the run has ended"
	}
	return fmt.Sprintf("%s [%s]", c.moment, c.point)
}

// stall is a fault that lasts until a trigger.
type stall struct {
	until trigger
	// alsoAt ends it at any call for which it is true.
	alsoAt func(point, *exchange) bool
	// lifted tells the fault to end, and over says that it has.
	lifted, over chan struct{}
}

// injector injects faults into one run as the run reaches their triggers.
type injector struct {
	*cluster
	otherClient *otherClient   // nil if the scenario has none
	polling     *pollingReader // likewise
	ctx         context.Context
	background  conc.WaitGroup
	injecting   sync.WaitGroup
	// closing is closed when a coordinator sets out to end the run.
	closing chan struct{}

	mutex sync.Mutex
	observer
	calls   int
	counts  map[operation]int
	passed  []point
	pending []fault
	fired   []fault
	stalls  []*stall
	ended   bool
}

func (c *cluster) newInjector(ctx context.Context, faults []fault) *injector {
	d := &injector{
		cluster: c, ctx: ctx, observer: newObserver(c.table), closing: make(chan struct{}),
		counts: map[operation]int{}, pending: slices.Clone(faults),
	}
	if folder := c.target.folder(c.table); folder != "" {
		d.watch(folder)
	}
	return d
}

// watch takes each file that comes or goes under the folder for a call.
func (d *injector) watch(folder string) {
	watcher := must(fsnotify.NewWatcher())
	context.AfterFunc(d.ctx, func() { _ = watcher.Close() })
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // a new table has no folder yet
		if err == nil && entry.IsDir() {
			check(watcher.Add(path))
		}
		return err
	})
	go func() {
		for event := range watcher.Events {
			if event.Has(fsnotify.Create | fsnotify.Remove) {
				d.handle(&exchange{server: localFiles})
			}
		}
	}()
}

func (d *injector) handle(e *exchange) {
	at, counts := d.note(e)
	if !counts {
		return
	}
	if d.onTargetCall != nil && e.server.isTarget() {
		d.onTargetCall()
	}
	d.otherClient.before(at)
	d.polling.before(at)
	for _, m := range []moment{before, during, after} {
		lifted, due := d.due(trigger{m, at}, e)
		if len(lifted) == 0 && due == nil {
			continue
		}
		if e.Call != nil && m == during {
			e.Begin()
		} else if e.Call != nil && m == after {
			e.Finish(d.ctx)
		}
		d.lift(lifted)
		if due != nil {
			time.Sleep(due.lag)
			d.timeline.Printf("FAULT %s", due)
			due.kind.inject(d, *due, e)
			d.injecting.Done()
			return
		}
	}
}

func (d *injector) note(e *exchange) (at point, counts bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	at.operation, counts = d.name(e)
	if !counts {
		return at, false
	}
	d.calls++
	d.counts[at.operation]++
	at.nth = d.counts[at.operation]
	if at.stage == ending && at.what == saveRun && at.nth == 1 {
		close(d.closing)
	}
	if at.certain() {
		d.passed = append(d.passed, at)
	}
	switch {
	case e.server == clickHouseServer, e.server == databaseServer:
		d.timeline.Printf("%s: %.200q", at, e.Body)
	case e.caller != nil && (at.what != readRun || at.nth == 1):
		d.timeline.Printf("%s (%s)", at, e.caller.name)
	case e.server == lakeBucket:
		d.timeline.Printf("%s: %s", at, e.Subject)
	case e.server == localFiles:
		d.timeline.Print(at)
	}
	return at, true
}

// due takes the stalls that end at the trigger, and the fault that begins there.
func (d *injector) due(now trigger, e *exchange) (lifted []*stall, due *fault) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.stalls = slices.DeleteFunc(d.stalls, func(s *stall) bool {
		ends := s.until == now || s.alsoAt != nil && s.alsoAt(now.point, e)
		if ends {
			lifted = append(lifted, s)
		}
		return ends
	})
	if i := slices.IndexFunc(d.pending, func(f fault) bool { return f.at == now }); i >= 0 && !d.ended {
		due = new(d.pending[i])
		d.injecting.Add(1)
		d.fired, d.pending = append(d.fired, *due), slices.Delete(d.pending, i, i+1)
	}
	return lifted, due
}

// lift returns once the stalls are over, so that a late call lands exactly at its trigger.
func (d *injector) lift(stalls []*stall) {
	for _, s := range stalls {
		d.timeline.Printf("LIFT what lasts until %s", s.until)
		close(s.lifted)
		<-s.over
	}
}

// stall begins a wait for a trigger, whose calls are counted from now. The result waits, and then runs end.
func (d *injector) stall(until trigger, alsoAt func(point, *exchange) bool) (await func(end func())) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	until.nth += d.counts[until.operation]
	s := &stall{until: until, alsoAt: alsoAt, lifted: make(chan struct{}), over: make(chan struct{})}
	if d.ended {
		close(s.lifted)
	} else {
		d.stalls = append(d.stalls, s)
	}
	return func(end func()) {
		defer close(s.over)
		<-s.lifted
		end()
	}
}

// finish lifts what still lasts and waits for the servers to be back. It returns the faults that fired, and the others.
func (d *injector) finish() (fired, missed []fault) {
	d.mutex.Lock()
	stalls := d.stalls
	d.stalls, d.ended = nil, true
	d.mutex.Unlock()
	d.lift(stalls)
	d.injecting.Wait()
	d.background.Wait()
	if slices.ContainsFunc(d.fired, func(f fault) bool { return f.kind.lasts }) {
		d.awaitQuiet()
	}
	return d.fired, d.pending
}

// awaitQuiet gives a service that has just woken the time to do harm.
func (d *injector) awaitQuiet() {
	for last, calls := -1, 0; calls != last && d.ctx.Err() == nil; {
		time.Sleep(time.Second)
		d.mutex.Lock()
		last, calls = calls, d.calls
		d.mutex.Unlock()
	}
}

func (d *injector) runID() string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.run
}

// callerOf finds the process behind a call. If that has just died, it is the last writer to claim a task.
func (d *injector) callerOf(e *exchange) *service {
	if e.caller != nil {
		return e.caller
	}
	for _, writer := range d.serving(contracts.WriterRole) {
		if e.Call != nil && writer.dialsFrom(e.ClientPort()) {
			e.caller = writer
		}
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return cmp.Or(e.caller, d.claimant)
}
