package monitor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

const (
	// Every write costs NATS an fsync, so a process writes at most once in flushEvery for each run.
	gatherFor  = 50 * time.Millisecond
	flushEvery = 400 * time.Millisecond
	// maxHeld bounds the memory of what cannot be stored yet. Items beyond it are dropped and counted.
	maxHeld   = 32 << 20
	closeWait = 3 * time.Second
)

// Masker returns a function that hides every secret known now. One goroutine at a time uses the result.
type Masker func(context.Context) func(string) string

// Recorder keeps a process's log, attempts and usage. It is safe for concurrent use.
type Recorder struct {
	// Worker names this process.
	Worker  string
	bus     *bus.Bus
	keep    bus.Retention
	masker  Masker
	console slog.Handler
	tasks   *activity
	counts  *counts

	mutex   sync.Mutex
	pending []item
	held    int // bytes, pending and unsent
	dropped int

	flushing sync.Mutex // guards the next three fields
	opened   bool
	unsent   []*batch
	sent     int

	wake    chan struct{}
	stop    context.CancelFunc
	running conc.WaitGroup
}

// NewRecorder starts recording. It asks nothing of NATS until there is something to store. Log lines
// also go to console, at that handler's level.
func NewRecorder(b *bus.Bus, keep bus.Retention, masker Masker, console slog.Handler) *Recorder {
	ctx, stop := context.WithCancel(context.Background())
	r := &Recorder{
		Worker: workerName(), bus: b, keep: keep, masker: masker, console: console,
		counts: newCounts(), wake: make(chan struct{}, 1), stop: stop,
	}
	r.tasks = newActivity(r.add)
	r.running.Go(func() { r.keepFlushing(ctx) })
	r.running.Go(func() { r.tasks.keepSampling(ctx) })
	return r
}

func workerName() string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	if !isToken(host) || len(host) > 64 {
		host = "worker"
	}
	return host + "-" + strings.ToLower(rand.Text()[:6])
}

func signal(sleeper chan struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

func (r *Recorder) add(i item) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.held+i.size() > maxHeld {
		r.dropped++
		r.counts.dropped.Inc()
	} else {
		r.held += i.size()
		r.pending = append(r.pending, i)
	}
	signal(r.wake)
}

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func (r *Recorder) keepFlushing(ctx context.Context) {
	failing := false
	for {
		select {
		case <-r.wake:
		case <-ctx.Done():
			return
		}
		if !pause(ctx, gatherFor) {
			return
		}
		err := r.store(ctx)
		if err != nil && ctx.Err() == nil {
			signal(r.wake)
			if !failing {
				r.warnOnConsole("cannot store the log; lines are held until that works again", err)
			}
		}
		failing = err != nil
		pause(ctx, flushEvery-gatherFor)
	}
}

func (r *Recorder) warnOnConsole(message string, err error) {
	slog.New(r.console).Warn(message, "error", err)
}

// Flush stores all that has been recorded, with a last sample for each run that has had work since its last.
func (r *Recorder) Flush(ctx context.Context) error {
	r.tasks.sample(true)
	return r.store(ctx)
}

func (r *Recorder) store(ctx context.Context) error {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	// What failed before goes first, so that during an outage new items gather into few batches.
	if err := r.send(ctx); err != nil {
		return err
	}
	r.packPending(ctx)
	return r.send(ctx)
}

func (r *Recorder) packPending(ctx context.Context) {
	r.mutex.Lock()
	items, dropped := r.pending, r.dropped
	r.pending = nil
	r.dropped = 0
	r.mutex.Unlock()
	// The masker is fetched only now, so that it knows every secret that these lines could hold.
	masker := sync.OnceValue(func() func(string) string { return r.masker(ctx) })
	mask := func(text string) string { return masker()(text) }
	change := 0
	for _, i := range items {
		change -= i.size()
	}
	r.unsent = pack(append(items, gapNotes(items, dropped)...), r.Worker, mask)
	for _, packed := range r.unsent {
		change += packed.size
	}
	r.hold(change)
}

// gapNotes tell each log that was being written that it may lack lines.
func gapNotes(items []item, dropped int) (notes []item) {
	if dropped == 0 {
		return nil
	}
	runs := map[string]bool{"": true}
	for _, i := range items {
		runs[i.run] = true
	}
	for run := range runs {
		message := fmt.Sprintf("this worker dropped %d log lines and measurements that it could not store in time", dropped)
		notes = append(notes, item{
			run: run, line: &contracts.LogLine{Time: time.Now().UTC(), Level: contracts.LogWarn, Message: message},
		})
	}
	return notes
}

func (r *Recorder) hold(bytes int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.held += bytes
}

func (r *Recorder) send(ctx context.Context) error {
	for len(r.unsent) > 0 {
		if !r.opened {
			if err := r.bus.OpenJournal(ctx, r.keep); err != nil {
				return err
			}
		}
		next := r.unsent[0]
		data, err := json.Marshal(next)
		if err == nil {
			err = r.bus.Append(ctx, cmp.Or(next.Run, noRun)+"."+r.Worker, fmt.Sprintf("%s.%d", r.Worker, r.sent), data)
		}
		r.opened = err == nil // After a failure the journal is opened again, in case its stream was deleted.
		if err != nil {
			return err
		}
		r.unsent = r.unsent[1:]
		r.sent++
		r.hold(-next.size)
	}
	return nil
}

// Close stores what is left, and gives up soon if NATS is down.
func (r *Recorder) Close() {
	r.stop()
	r.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	if err := r.Flush(ctx); err != nil {
		r.warnOnConsole("the last lines of the log were not stored", err)
	}
}
