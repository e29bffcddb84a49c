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
	// lookupWait is how long after its start a lookup may hold up a validation. It then goes on for later ones.
	lookupWait    = 2 * time.Second
	lookupTimeout = 30 * time.Second
	// schemaTTL is how long a source's columns are cached, and failureTTL how long an error is.
	schemaTTL  = 30 * time.Second
	failureTTL = 3 * time.Second
)

// schemaLookup is one request to a reader for a source's columns. The fields below done are set before it is closed.
type schemaLookup struct {
	began   time.Time
	done    chan struct{}
	expires time.Time
	schema  contracts.Schema
	partial bool
	err     error
}

// schemaCache remembers the columns of sources. An editor validates at every keystroke, and would otherwise open
// each source every time.
type schemaCache struct {
	mutex   sync.Mutex
	lookups *lru.Cache[[sha256.Size]byte, *schemaLookup]
}

func newSchemaCache() *schemaCache {
	lookups, _ := lru.New[[sha256.Size]byte, *schemaLookup](1024) // it fails only on a size below 1
	return &schemaCache{lookups: lookups}
}

// get returns a recent lookup of a step's source, or starts one.
func (g *schemaCache) get(ctx context.Context, c RunService, definition contracts.Definition, step int) *schemaLookup {
	job := definition.Job
	described, _ := json.Marshal(contracts.Definition{ // it holds nothing that cannot be encoded
		Job: contracts.Job{
			Params: job.Params, Timezone: job.Timezone, Steps: []contracts.Step{{Read: job.Steps[step].Read}},
		},
		Files: map[string][]contracts.NamedObject{"": definition.Files[job.Steps[step].Name]},
	})
	key := sha256.Sum256(described)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if held, found := g.lookups.Get(key); found && (!held.ended() || time.Now().Before(held.expires)) {
		return held
	}
	begun := &schemaLookup{began: time.Now(), done: make(chan struct{})}
	g.lookups.Add(key, begun)
	go func() {
		defer close(begun.done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
		defer cancel()
		begun.err = c.asPreview(ctx, definition, func(subject preview.Subject) error {
			return begun.fetch(ctx, c, subject, step)
		})
		ttl := schemaTTL
		if begun.err != nil {
			ttl = failureTTL
		}
		begun.expires = time.Now().Add(ttl)
	}()
	return begun
}

func (g *schemaLookup) fetch(ctx context.Context, c RunService, subject preview.Subject, step int) error {
	part, err := preview.Fetch.Ask(ctx, c.Env, subject, step, preview.Read{Limit: preview.FirstRows})
	if err != nil {
		return err
	}
	rows, err := artifacts.Load[contracts.Manifest](ctx, c.Data, part.Manifest)
	g.schema = rows.Schema
	g.partial = part.Partial
	return err
}

func (g *schemaLookup) ended() bool {
	select {
	case <-g.done:
		return true
	default:
		return false
	}
}

// await reports whether the lookup has ended in time.
func (g *schemaLookup) await(ctx context.Context) bool {
	select {
	case <-g.done:
	case <-ctx.Done():
	case <-time.After(time.Until(g.began.Add(lookupWait))):
	}
	return g.ended()
}
