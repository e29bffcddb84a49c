package launch

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
)

const (
	// glanceWait is how long after it began a glance holds up a validation. It then goes on for later ones.
	glanceWait  = 2 * time.Second
	glanceLimit = 30 * time.Second
	// glanceLife is how long columns are remembered, and failureLife why there are none.
	glanceLife  = 30 * time.Second
	failureLife = 3 * time.Second
)

// glance is a reader's look at a source's columns. The fields below done are set before it is closed.
type glance struct {
	began   time.Time
	done    chan struct{}
	expires time.Time
	schema  contracts.Schema
	partial bool
	err     error
}

// glances keeps typing from opening a source at every key.
type glances struct {
	mutex sync.Mutex
	held  *lru.Cache[[sha256.Size]byte, *glance]
}

func newGlances() *glances {
	held, _ := lru.New[[sha256.Size]byte, *glance](1024) // it fails only on a size below 1
	return &glances{held: held}
}

// take returns a recent glance at a step's source, or starts one.
func (g *glances) take(ctx context.Context, c RunService, definition contracts.Definition, step int) *glance {
	job := definition.Job
	described, _ := json.Marshal(contracts.Definition{ // it holds nothing that cannot be encoded
		Job:   contracts.Job{Params: job.Params, Timezone: job.Timezone, Steps: []contracts.Step{{Read: job.Steps[step].Read}}},
		Files: map[string][]contracts.NamedObject{"": definition.Files[job.Steps[step].Name]},
	})
	key := sha256.Sum256(described)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if held, found := g.held.Get(key); found && (!held.ended() || time.Now().Before(held.expires)) {
		return held
	}
	begun := &glance{began: time.Now(), done: make(chan struct{})}
	g.held.Add(key, begun)
	go func() {
		defer close(begun.done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), glanceLimit)
		defer cancel()
		begun.err = c.asPreview(ctx, definition, func(subject preview.Subject) error { return begun.look(ctx, c, subject, step) })
		if begun.expires = time.Now().Add(glanceLife); begun.err != nil {
			begun.expires = time.Now().Add(failureLife)
		}
	}()
	return begun
}

func (g *glance) look(ctx context.Context, c RunService, subject preview.Subject, step int) error {
	part, err := preview.Fetch.Ask(ctx, c.Env, subject, step, preview.Read{Limit: preview.FirstRows})
	if err != nil {
		return err
	}
	rows, err := artifacts.Load[contracts.Manifest](ctx, c.Data, part.Manifest)
	g.schema, g.partial = rows.Schema, part.Partial
	return err
}

func (g *glance) ended() bool {
	select {
	case <-g.done:
		return true
	default:
		return false
	}
}

// await reports whether the glance has ended in time.
func (g *glance) await(ctx context.Context) bool {
	select {
	case <-g.done:
	case <-ctx.Done():
	case <-time.After(time.Until(g.began.Add(glanceWait))):
	}
	return g.ended()
}
