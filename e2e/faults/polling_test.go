package faults_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
)

const pollingPause = 500 * time.Millisecond

// pollingReader reads a Delta or Iceberg table throughout a load: at a steady pace, and also just before each call with
// which a writer may change it.
type pollingReader struct {
	target *versionedTarget
	table  string
	// states are what the table holds before the load and after each of its statements.
	states []checksum

	steady conc.WaitGroup
	stop   context.CancelFunc
	ctx    context.Context

	mutex   sync.Mutex
	reached int // the last state that was seen
	problem error
}

// startPolling returns nil unless the load goes to such a table.
func (c *cluster) startPolling(ctx context.Context, l load) *pollingReader {
	target, isVersioned := c.target.(*versionedTarget)
	if !isVersioned {
		return nil
	}
	p := &pollingReader{target: target, table: c.table, states: []checksum{c.holds.checksum()}}
	statements := c.statements(l)
	if statements == nil {
		statements = []statement{{apply: c.written(l)}}
	}
	holds := c.holds
	for _, s := range statements {
		holds = s.apply(holds)
		p.states = append(p.states, holds.checksum())
	}
	p.ctx, p.stop = context.WithCancel(ctx)
	p.steady.Go(func() {
		for p.ctx.Err() == nil {
			p.read()
			select {
			case <-p.ctx.Done():
			case <-time.After(pollingPause):
			}
		}
	})
	return p
}

func (p *pollingReader) before(at point) {
	if p != nil && rank(at.stage) >= rank(contracts.Publish) && at.server.isTarget() && at.server != localFiles && !onlyReads.MatchString(at.what) {
		p.read()
	}
}

func (p *pollingReader) read() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// A read must not hold up a call for long while the store is down.
	ctx, cancel := context.WithTimeout(p.ctx, 2*downtime)
	defer cancel()
	got, err := p.target.checksum(ctx, p.table)
	ahead := slices.Index(p.states[p.reached:], got)
	switch {
	case errors.Is(err, errWrongRows):
		p.problem = err
	case err != nil:
	case ahead < 0:
		p.problem = fmt.Errorf("%w: a reader saw %s, which is none of %s", errWrongRows, got, p.states[p.reached:])
	default:
		p.reached += ahead
	}
}

// finish makes a last read. It fails if any saw other rows than those between two statements, or older ones than before.
func (p *pollingReader) finish() error {
	if p == nil {
		return nil
	}
	p.read()
	p.stop()
	p.steady.Wait()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.problem
}
