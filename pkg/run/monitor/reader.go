package monitor

import (
	"context"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// settleTime is how long after a run's end other processes may still be storing its lines.
const settleTime = 3 * flushEvery

// Reader implements api.Monitor. It is safe for concurrent use.
type Reader struct {
	bus      *bus.Bus
	state    *records.State
	find     Finder
	sole     *Recorder
	views    *lru.Cache[string, *view]
	batches  *batches
	released chan struct{}
	// Release ends every wait for lines, now and later, so that a server can stop.
	Release func()
}

// Finder returns a run, also one that is queued.
type Finder func(ctx context.Context, id string) (contracts.Run, error)

// NewReader makes a Reader. With embedded NATS, sole is the recorder of the only process that writes. Otherwise it
// is nil.
func NewReader(b *bus.Bus, records *records.State, find Finder, sole *Recorder) *Reader {
	views, _ := lru.New[string, *view](32) // it fails only on a size below 1
	r := &Reader{
		bus: b, state: records, find: find, sole: sole, views: views, batches: newBatches(), released: make(chan struct{}),
	}
	r.Release = sync.OnceFunc(func() { close(r.released) })
	return r
}

func unreachable(err error) error {
	if err == nil {
		return nil
	}
	return retryable.Mark(fmt.Errorf("read from NATS: %w", err))
}

// open returns the view of a pattern of topics, up to date and locked.
func (r *Reader) open(ctx context.Context, pattern string, take func(*view, uint64, []byte) error) (*view, error) {
	v, found := r.views.Get(pattern)
	if !found {
		v = &view{}
		r.views.Add(pattern, v)
	}
	v.mutex.Lock()
	journal, err := r.bus.Journal(ctx)
	if err == nil {
		err = v.catchUp(ctx, journal, pattern, func(number uint64, data []byte) error { return take(v, number, data) })
	}
	if err != nil {
		v.mutex.Unlock()
		return nil, unreachable(err)
	}
	return v, nil
}

// runView is a run's view, which the caller unlocks.
type runView struct {
	*view
	run contracts.Run
	// whole means that the run has ended and the view has all that was recorded of it.
	whole bool
}

func (r *Reader) openRun(ctx context.Context, id string) (opened runView, err error) {
	if opened.run, err = r.find(ctx, id); err != nil {
		return opened, err
	}
	if ended := opened.run.Finished; !ended.IsZero() {
		opened.whole = time.Since(ended) > settleTime || r.sole != nil && r.sole.Flush(ctx) == nil
	}
	opened.view, err = r.open(ctx, opened.run.ID+".*", func(v *view, number uint64, data []byte) error {
		b, err := r.batches.decode(v.journal, number, data)
		if err == nil {
			v.take(number, b)
		}
		return err
	})
	return opened, err
}

func (r *Reader) openWorker(ctx context.Context, id string) (*view, error) {
	unknown := refusal.NotFoundf("no log of a worker %q is kept; `millrace workers` lists the live ones", id)
	if !isToken(id) {
		return nil, unknown
	}
	v, err := r.open(ctx, "*."+id, func(v *view, number uint64, _ []byte) error {
		v.logged = append(v.logged, number)
		return nil
	})
	if err != nil || len(v.logged) > 0 {
		return v, err
	}
	if live, err := r.isLive(ctx, id); err != nil || !live {
		v.mutex.Unlock()
		if err == nil {
			err = unknown
		}
		return nil, err
	}
	return v, nil
}
