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
	relay := relayOf(ctx)
	return context.WithValue(ctx, relayKey{}, relay), relay
}

// relayOf returns the relay of a context from NewRelay. For any other it returns one that stays with that work.
func relayOf(ctx context.Context) *Relay {
	relay, found := ctx.Value(relayKey{}).(*Relay)
	if !found {
		relay = &Relay{}
		relay.current.Store(watchOf(ctx))
	}
	return relay
}

// Serve turns to the work of ctx.
func (r *Relay) Serve(ctx context.Context) {
	if r.current.Swap(watchOf(ctx)) == watchOf(ctx) {
		return
	}
	for _, probe := range r.probes {
		AddProbe(ctx, probe)
	}
}
