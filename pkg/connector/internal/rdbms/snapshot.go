package rdbms

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

// Mirrored is the part of a System that makes it the source of a copy step.
type Mirrored interface {
	// ListingQuery is as in connector.Lister.
	ListingQuery(allSchemas bool) string
	// Hold starts one snapshot of the tables in from 1 to count sessions, which it opens with connect. An obstacle says
	// why there are fewer than would help.
	Hold(ctx context.Context, tables []Source, count int, connect Connect) ([]HeldSession, Obstacle, error)
}

// Connect opens a session of the system.
type Connect func(context.Context) (Session, error)

// HeldSession is a Session that stays in one snapshot, and reads one table after another. Only the end of a call's
// context makes it drop its connection.
type HeldSession interface {
	Session
	// Enter takes the place of Begin. It fails with a retryable error if the snapshot cannot show the table any more.
	Enter(ctx context.Context, source Source) error
	// Leave undoes what any failure since Enter has done to the transaction. It fails if the session is lost.
	Leave(ctx context.Context) error
}

var (
	_ connector.Lister      = (*DB)(nil)
	_ connector.Snapshotter = (*DB)(nil)
)

// ListingQuery implements connector.Lister.
func (d *DB) ListingQuery(allSchemas bool) string { return d.system.ListingQuery(allSchemas) }

// Snapshot implements connector.Snapshotter. It reads through a pool of held sessions, with the code of any other read.
func (d *DB) Snapshot(ctx context.Context, request connector.SnapshotRequest) (taken connector.Snapshot, err error) {
	tables := make([]Source, len(request.Tables))
	for i, table := range request.Tables {
		tables[i], err = d.system.Syntax().source(connector.Request{Read: contracts.Read{Table: table}})
		if err != nil {
			return taken, err
		}
	}
	lines := map[Session]stall.Line{}
	connect := func(dialling context.Context) (Session, error) {
		dialling, line := stall.NewLine(dialling)
		session, err := d.system.Connect(dialling, request.Timezone)
		if err == nil {
			line.Serve(ctx)
			lines[session] = line
		}
		return session, err
	}
	held, obstacle, err := d.system.Hold(ctx, tables, min(request.Connections, maxSessions), connect)
	if err != nil {
		return taken, err
	}
	pool := &sessionPool{System: d.system, idle: make(chan pooled, len(held))}
	pool.left.Store(int64(len(held)))
	for _, session := range held {
		pool.idle <- pooled{session, lines[session]}
	}
	note := fmt.Sprintf("read from one snapshot, over %d connections", len(held))
	if len(held) == 1 {
		note = "read from one snapshot, over one connection"
	}
	if obstacle != "" {
		note += ", because " + string(obstacle)
	}
	return connector.Snapshot{Source: &DB{system: pool}, Note: note, Close: pool.close}, nil
}

// sessionPool is the System whose Connect lends a held session.
type sessionPool struct {
	System
	idle chan pooled
	// left counts the sessions that have not been lost. The last one closes idle.
	left atomic.Int64
}

func (p *sessionPool) close() {
	for len(p.idle) > 0 {
		(<-p.idle).Close()
	}
}

type pooled struct {
	HeldSession
	line stall.Line
}

func (p *sessionPool) Connect(ctx context.Context, _ string) (Session, error) {
	beats := time.Tick(250 * time.Millisecond)
	for {
		select {
		case session, open := <-p.idle:
			if !open {
				return nil, connector.ErrSnapshotLost
			}
			return p.lend(ctx, session), nil
		case <-beats: // To wait for another table's read is no stall.
			stall.Alive(ctx)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (p *sessionPool) lend(ctx context.Context, session pooled) *lent {
	session.line.Serve(ctx)
	return &lent{HeldSession: session.HeldSession, pool: p, giveBack: sync.OnceFunc(func() {
		leaving, cancel := context.WithTimeout(context.Background(), StopTimeout)
		defer cancel()
		session.line.Serve(leaving)
		if session.Leave(leaving) == nil {
			p.idle <- session
			return
		}
		session.Close()
		if p.left.Add(-1) == 0 {
			close(p.idle)
		}
	})}
}

// lent is a held session for the length of one call.
type lent struct {
	HeldSession
	pool     *sessionPool
	giveBack func()
	source   Source
}

func (l *lent) Survey(ctx context.Context, source Source) (Survey, error) {
	l.source = source
	return l.HeldSession.Survey(ctx, source)
}

func (l *lent) Begin(ctx context.Context) error { return l.Enter(ctx, l.source) }

// Share takes the sessions that no other table is using.
func (l *lent) Share(ctx context.Context, source Source, _ Survey, count int) (others []Session, err error) {
	for err == nil && len(others) < count {
		other := l.pool.takeIdle(ctx)
		if other == nil {
			break
		}
		others = append(others, other)
		err = other.Enter(ctx, source)
	}
	switch {
	case err != nil:
		return others, err
	case len(others) == 0:
		return nil, Obstacle("the snapshot's other connections were busy")
	default:
		return others, l.Begin(ctx)
	}
}

// takeIdle returns nil if no session is idle.
func (p *sessionPool) takeIdle(ctx context.Context) *lent {
	select {
	case session := <-p.idle: // It is not closed, since the caller has a session.
		return p.lend(ctx, session)
	default:
		return nil
	}
}

// bare returns the system's own session, which may have further methods, such as a Sizer's.
func bare(session Session) Session {
	if borrowed, is := session.(*lent); is {
		return borrowed.HeldSession
	}
	return session
}

func (l *lent) Close() { l.giveBack() }
