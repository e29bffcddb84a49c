package sqlsink

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

// keepIdle is how long a connection waits for another call. A load makes a dozen, and connecting takes the server
// longer than most of them. Between runs, Millrace holds no connection.
const keepIdle = 2 * time.Second

// pool keeps the connections that calls have ended with.
type pool struct {
	mutex sync.Mutex
	idle  []*connection
}

type connection struct {
	session  Session
	timezone string
	relay    *stall.Relay
	expiry   *time.Timer // while it is idle
}

// take returns an idle connection that still answers, or else a new one.
func (p *pool) take(ctx context.Context, dialect Dialect, timezone string) (*connection, error) {
	if c := p.remove(func(c *connection) bool { return c.timezone == timezone }); c != nil {
		c.relay.Serve(ctx)
		if c.session.Run(ctx, rdbms.Plain("SELECT 1"), nil) == nil {
			return c, nil
		}
		c.session.Close()
	}
	relayed, relay := stall.NewRelay(ctx)
	session, err := dialect.OpenSession(relayed, timezone)
	return &connection{session: session, timezone: timezone, relay: relay}, err
}

// put takes back a connection that has no transaction.
func (p *pool) put(c *connection) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, c)
	c.expiry = time.AfterFunc(keepIdle, func() {
		if p.remove(func(other *connection) bool { return other == c }) != nil {
			c.session.Close()
		}
	})
}

// remove takes the wanted connection that was used last out of the pool. It returns nil if there is none.
func (p *pool) remove(isWanted func(*connection) bool) *connection {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for i, c := range slices.Backward(p.idle) {
		if isWanted(c) {
			c.expiry.Stop()
			p.idle = slices.Delete(p.idle, i, i+1)
			return c
		}
	}
	return nil
}

func (p *pool) close() {
	all := func(*connection) bool { return true }
	for c := p.remove(all); c != nil; c = p.remove(all) {
		c.session.Close()
	}
}
