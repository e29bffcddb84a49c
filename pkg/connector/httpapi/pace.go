package httpapi

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// pace spaces all the requests of one step, however many clients make them.
type pace struct {
	gap time.Duration
	// shared says that several clients make requests.
	shared bool

	// turn is held by the client whose request is the next to be sent. It guards lastSent.
	turn     sync.Mutex
	lastSent time.Time

	holdMutex sync.Mutex
	heldUntil time.Time

	// answered says that the API has replied at least once.
	answered atomic.Bool
}

// takeTurn waits until a request is due. Unless it fails, no other client gets a turn before the caller ends this one.
func (p *pace) takeTurn(ctx context.Context, sleep sleeper) (end func(), err error) {
	p.turn.Lock()
	// A reply that comes during the wait may ask for a longer one.
	for waitedFor := (time.Time{}); p.due().After(waitedFor); {
		waitedFor = p.due()
		pause := time.Until(waitedFor)
		if pause <= 0 {
			break
		}
		if err := sleep(ctx, pause); err != nil {
			p.turn.Unlock()
			return nil, err
		}
	}
	return sync.OnceFunc(p.turn.Unlock), nil
}

func (p *pace) due() time.Time {
	p.holdMutex.Lock()
	defer p.holdMutex.Unlock()
	due := p.lastSent.Add(p.gap)
	if p.heldUntil.After(due) {
		return p.heldUntil
	}
	return due
}

// holdBackOthers makes all clients keep a pause that one of them was asked for.
func (p *pace) holdBackOthers(pause time.Duration) {
	p.holdMutex.Lock()
	defer p.holdMutex.Unlock()
	until := time.Now().Add(pause)
	if p.shared && until.After(p.heldUntil) {
		p.heldUntil = until
	}
}
