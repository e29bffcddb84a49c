package worker

import (
	"context"
	"slices"
	"sync"
	"time"
)

// longTask is how long a task must have held its slot before the overflow opens.
const longTask = 500 * time.Millisecond

// slotUsage tracks a worker's tasks, so that no run can starve another. A task is working, or idle while it waits
// for another system (see package stall). Once the regular slots are all held, the overflow admits further tasks:
//
//   - in the place of idle tasks, however many there are, for runs that have no idle task themselves;
//   - one beyond the size, if a task has worked for long, for a run that has no task at all.
//
// So at most size+1 tasks work at once, which is what bounds a worker's memory.
type slotUsage struct {
	size  int
	mutex sync.Mutex
	held  []*slot
	// freed is closed and replaced whenever a task stops working.
	freed chan struct{}
}

// slot is one task's place in a worker. Its fields are guarded by the usage's mutex.
type slot struct {
	usage    *slotUsage
	run      string
	since    time.Time
	overflow bool
	idle     bool
	// attempt is the ID of the task's attempt, once it has one.
	attempt string
}

func newSlotUsage(size int) *slotUsage { return &slotUsage{size: size, freed: make(chan struct{})} }

// count needs the mutex to be held.
func (u *slotUsage) count(matches func(*slot) bool) (count int) {
	for _, held := range u.held {
		if matches(held) {
			count++
		}
	}
	return count
}

func isWorking(s *slot) bool { return !s.idle }

// enter takes a regular slot. It waits while the overflow has used up the room, unless ctx ends.
func (u *slotUsage) enter(ctx context.Context, run string) *slot {
	entered := &slot{usage: u, run: run, since: time.Now()}
	u.whenRoom(ctx, func() { u.held = append(u.held, entered) })
	return entered
}

// whenRoom calls take, with the mutex held, once one more task may work or ctx has ended.
func (u *slotUsage) whenRoom(ctx context.Context, take func()) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	for u.count(isWorking) > u.size && ctx.Err() == nil {
		freed := u.freed
		u.mutex.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
		}
		u.mutex.Lock()
	}
	take()
}

// enterOverflow returns nil if the run's task is not admitted.
func (u *slotUsage) enterOverflow(run string) *slot {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if !u.hasRoomFor(run) {
		return nil
	}
	entered := &slot{usage: u, run: run, since: time.Now(), overflow: true}
	u.held = append(u.held, entered)
	return entered
}

// admits reports whether the overflow would take a task of the run now.
func (u *slotUsage) admits(run string) bool {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return u.hasRoomFor(run)
}

// hasRoomFor needs the mutex to be held.
func (u *slotUsage) hasRoomFor(run string) bool {
	if u.count(func(s *slot) bool { return !s.overflow }) < u.size {
		return false
	}
	working := u.count(isWorking)
	if working < u.size {
		return u.count(func(s *slot) bool { return s.run == run && s.idle }) == 0
	}
	long := u.count(func(s *slot) bool { return !s.idle && time.Since(s.since) > longTask })
	return working == u.size && long > 0 && u.count(func(s *slot) bool { return s.run == run }) == 0
}

func (u *slotUsage) has(matches func(*slot) bool) bool {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return slices.ContainsFunc(u.held, matches)
}

func (u *slotUsage) hasIdleTaskOf(run string) bool {
	return u.has(func(s *slot) bool { return s.run == run && s.idle })
}

// hasAttempt reports whether the attempt is going on in this worker.
func (u *slotUsage) hasAttempt(id string) bool {
	return id != "" && u.has(func(s *slot) bool { return s.attempt == id })
}

// free applies a change after which one task fewer may be working.
func (u *slotUsage) free(change func()) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	change()
	close(u.freed)
	u.freed = make(chan struct{})
}

func (s *slot) setAttempt(id string) {
	s.usage.mutex.Lock()
	defer s.usage.mutex.Unlock()
	s.attempt = id
}

func (s *slot) setIdle() { s.usage.free(func() { s.idle = true }) }

func (s *slot) resume(ctx context.Context) { s.usage.whenRoom(ctx, func() { s.idle = false }) }

func (s *slot) leave() {
	u := s.usage
	u.free(func() { u.held = slices.DeleteFunc(u.held, func(other *slot) bool { return other == s }) })
}
