package stall

import (
	"context"
	"slices"
)

// Line stands for a connection that serves one Watch after another, as in a pool.
type Line struct{ watch *watch }

// NewLine returns the context under which to open the connections.
func NewLine(ctx context.Context) (context.Context, Line) {
	line := Line{&watch{}}
	return context.WithValue(ctx, watchKey{}, line.watch), line
}

// Serve reports the line's traffic to the Watch of ctx from now on, and gives it the line's probes.
func (l Line) Serve(ctx context.Context) {
	l.watch.served.Store(watchOf(ctx))
	l.watch.probesMutex.Lock()
	probes := slices.Clone(l.watch.probes)
	l.watch.probesMutex.Unlock()
	for _, probe := range probes {
		AddProbe(ctx, probe)
	}
}
