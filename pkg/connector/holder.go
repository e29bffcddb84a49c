package connector

import "context"

// Holder is a Sink whose target takes longer to open and close than most calls take.
type Holder interface {
	// Hold runs work, and keeps the target open between the calls to the sink and its sidecars that get work's context.
	// Those calls must not overlap. Each is as durable as it is without Hold. Other users of the target wait meanwhile.
	Hold(ctx context.Context, work func(context.Context) error) error
}

// Hold runs work that makes several calls to a sink, one after another.
func Hold(ctx context.Context, sink Sink, work func(context.Context) error) error {
	if holder, canHold := sink.(Holder); canHold {
		return holder.Hold(ctx, work)
	}
	return work(ctx)
}
