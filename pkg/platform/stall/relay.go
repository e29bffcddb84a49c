package stall

import (
	"context"
	"sync/atomic"
)

// Relay lets a connection serve one piece of work after another. Its traffic and its probes count for the current one.
type Relay struct {
	current atomic.Pointer[watch]
	probes  []Probe
}

type relayKey struct{}

// NewRelay returns the context in which to open the connection. The relay starts with the work of ctx.
func NewRelay(ctx context.Context) (context.Context, *Relay) {
	relay := &Relay{}
	relay.Serve(ctx)
	return context.WithValue(ctx, relayKey{}, relay), relay
}

// Serve turns to the work of ctx.
func (r *Relay) Serve(ctx context.Context) {
	r.current.Store(watchOf(ctx))
	for _, probe := range r.probes {
		AddProbe(ctx, probe)
	}
}
