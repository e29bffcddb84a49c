package connector

import (
	"context"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Routed is a Sink that finds out for each call which other sink has the load's target. Those need no closing.
type Routed func(ctx context.Context, load Load) (Sink, error)

var _ Sink = Routed(nil)

// Prepare implements Sink.
func (r Routed) Prepare(ctx context.Context, load Load) (State, error) {
	sink, err := r(ctx, load)
	if err != nil {
		return nil, err
	}
	return sink.Prepare(ctx, load)
}

// Stage implements Sink.
func (r Routed) Stage(ctx context.Context, load Load, prepared State, part Part) error {
	sink, err := r(ctx, load)
	if err != nil {
		return err
	}
	return sink.Stage(ctx, load, prepared, part)
}

// Seal implements Sink.
func (r Routed) Seal(ctx context.Context, load Load, prepared State, parts []Part) (State, error) {
	sink, err := r(ctx, load)
	if err != nil {
		return nil, err
	}
	return sink.Seal(ctx, load, prepared, parts)
}

// Publish implements Sink.
func (r Routed) Publish(ctx context.Context, load Load, sealed State, parts []Part) (contracts.WriteOutcome, error) {
	sink, err := r(ctx, load)
	if err != nil {
		return contracts.WriteOutcome{}, err
	}
	return sink.Publish(ctx, load, sealed, parts)
}

// Discard implements Sink.
func (r Routed) Discard(ctx context.Context, load Load) error {
	sink, err := r(ctx, load)
	switch {
	case err == nil:
		return sink.Discard(ctx, load)
	case retryable.Is(err) || ctx.Err() != nil:
		return err
	default:
		return nil // No phase has staged anything for a target that no sink has.
	}
}

// Sidecar implements Sink.
func (r Routed) Sidecar(load Load) Sidecar { return &routedSidecar{route: r, load: load} }

// Close implements Sink.
func (Routed) Close() error { return nil }

// routedSidecar chooses its sink when it is first used.
type routedSidecar struct {
	route Routed
	load  Load

	mutex  sync.Mutex
	chosen Sidecar
}

func (s *routedSidecar) get(ctx context.Context) (Sidecar, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.chosen == nil {
		sink, err := s.route(ctx, s.load)
		if err != nil {
			return nil, err
		}
		s.chosen = sink.Sidecar(s.load)
	}
	return s.chosen, nil
}

func (s *routedSidecar) Read(ctx context.Context, prefixes []string, found func(Entry) error) error {
	sidecar, err := s.get(ctx)
	if err != nil {
		return err
	}
	return sidecar.Read(ctx, prefixes, found)
}

func (s *routedSidecar) Write(ctx context.Context, entries ...Entry) error {
	sidecar, err := s.get(ctx)
	if err != nil {
		return err
	}
	return sidecar.Write(ctx, entries...)
}

func (s *routedSidecar) Delete(ctx context.Context, names ...string) error {
	sidecar, err := s.get(ctx)
	if err != nil {
		return err
	}
	return sidecar.Delete(ctx, names...)
}

func (s *routedSidecar) Contents(ctx context.Context) (Contents, error) {
	sidecar, err := s.get(ctx)
	if err != nil {
		return Contents{}, err
	}
	return sidecar.Contents(ctx)
}

func (s *routedSidecar) Published(ctx context.Context, load string) (Publication, error) {
	sidecar, err := s.get(ctx)
	if err != nil {
		return InDoubt, err
	}
	return sidecar.Published(ctx, load)
}

func (s *routedSidecar) Mark(ctx context.Context, cursor string) (Marks, error) {
	sidecar, err := s.get(ctx)
	if err != nil {
		return nil, err
	}
	return sidecar.Mark(ctx, cursor)
}

func (s *routedSidecar) Holds(ctx context.Context, marks Marks) (bool, error) {
	sidecar, err := s.get(ctx)
	if err != nil {
		return false, err
	}
	return sidecar.Holds(ctx, marks)
}
