package clickhouse

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Loads that share no NATS still must not publish into one table at once, so they take a lock on the server. A lock
// is an empty table, and a load holds the target from Seal to the end of Publish if its lock is the only one. A lock
// that is not renewed is broken, after its load has been made unable to start a statement.
const (
	lockLifetime = 15 * time.Second
	lockRenewal  = 3 * time.Second
	lockPoll     = 200 * time.Millisecond
)

type lock struct {
	load  string
	stale bool
}

func (s *destination) lockSuffix() string {
	return fmt.Sprintf("__turn_%.8x", sha256.Sum256([]byte(s.target.name)))
}

func (s *destination) lockTable(load string) string { return stagingPrefix + load + s.lockSuffix() }

// withLock does the work under the lock, and keeps the lock afterwards unless the work failed for good.
func (s *destination) withLock(ctx context.Context, work func() error) error {
	if err := s.acquireLock(ctx); err != nil {
		return err
	}
	var renewing conc.WaitGroup
	ended := make(chan struct{})
	renew := "ALTER TABLE " + s.qualified(s.lockTable(s.load.ID)) + " MODIFY COMMENT "
	renewing.Go(func() {
		for ticks := time.Tick(lockRenewal); ; {
			select {
			case now := <-ticks:
				_ = s.exec(ctx, renew+literal(now.String())) // a load that loses its lock finds out when it publishes
			case <-ended:
				return
			}
		}
	})
	err := work()
	close(ended)
	renewing.Wait()
	if err != nil && !retryable.Is(err) && ctx.Err() == nil {
		_ = s.releaseLock(ctx) // Discard tries again
	}
	return err
}

func (s *destination) releaseLock(ctx context.Context) error {
	return s.drop(ctx, s.lockTable(s.load.ID))
}

func (s *destination) acquireLock(ctx context.Context) error {
	justCreated := false
	for first := true; ; first = false {
		mine, others, err := s.locks(ctx)
		switch {
		case err != nil || mine && len(others) == 0 && first:
			return err
		case mine && len(others) == 0:
			return s.refreshTarget(ctx)
		case slices.ContainsFunc(others, func(c lock) bool { return !c.stale }):
			if justCreated { // two loads came at once, so both step back
				justCreated = false
				err = s.releaseLock(ctx)
			}
			time.Sleep(lockPoll + rand.N(lockPoll))
		case !mine:
			justCreated = true
			table := s.qualified(s.lockTable(s.load.ID))
			err = s.exec(ctx, "CREATE TABLE IF NOT EXISTS "+table+" (unused UInt8) ENGINE = Memory")
		default:
			err = s.breakLock(ctx, others[0].load)
		}
		if err != nil {
			return err
		}
	}
}

func (s *destination) locks(ctx context.Context) (mine bool, others []lock, err error) {
	query := fmt.Sprintf("SELECT name, toBool(metadata_modification_time < now() - %d) FROM system.tables "+
		"WHERE database = %s AND startsWith(name, %s) AND endsWith(name, %s)",
		int(lockLifetime.Seconds()), literal(s.database), literal(stagingPrefix), literal(s.lockSuffix()))
	err = s.eachRow(ctx, query, func(rows driver.Rows) error {
		var c lock
		err := rows.Scan(&c.load, &c.stale)
		c.load = strings.TrimSuffix(strings.TrimPrefix(c.load, stagingPrefix), s.lockSuffix())
		if c.load == s.load.ID {
			mine = true
		} else {
			others = append(others, c)
		}
		return err
	})
	return mine, others, err
}

// breakLock removes the lock of a load that has stopped renewing it. If that load was publishing, this first takes
// its gathered table as a later attempt of its own would, and waits for its statement. It then records the outcome,
// because the next load overwrites the marker in the target's comment.
func (s *destination) breakLock(ctx context.Context, load string) error {
	other := *s
	other.load.ID = load
	gathered, err := other.stagingTables(ctx, "all")
	if err != nil {
		return err
	}
	if err := other.finishAbandoned(ctx, gathered); err != nil {
		return err
	}
	return s.drop(ctx, s.lockTable(load))
}

// isBeingPublished reports whether a staging table is a gathered table whose publishing has begun and not ended.
func (s *destination) isBeingPublished(t table) bool {
	rest, isGathered := strings.CutPrefix(t.name, s.stagingName("all"))
	_, phase, _ := strings.Cut(rest, "_")
	return isGathered && strings.HasPrefix(phase, begun)
}

// finishAbandoned takes over the load's publishing, as a later attempt would. It publishes nothing itself, but if the
// rows show, it finishes what follows from that and records it.
func (s *destination) finishAbandoned(ctx context.Context, staging []table) error {
	for _, t := range staging {
		if !s.isBeingPublished(t) {
			continue
		}
		seal, _, _ := strings.Cut(strings.TrimPrefix(t.name, s.stagingName("all")), "_")
		p := publisher{destination: s, sealed: sealed{Attempt: seal}, source: t.name}
		// The load's own next attempt reports rows that were kept aside.
		if err := p.recordOutcome(ctx); err != nil && !errors.Is(err, errRowsKeptAside) {
			return retryIfTakenOver(err)
		}
	}
	return nil
}

func (p *publisher) recordOutcome(ctx context.Context) error {
	if err := p.enterPhase(ctx, begun+p.load.Attempt); err != nil {
		return err
	}
	if err := p.waitForEarlierAttempts(ctx); err != nil || !p.published() {
		return err
	}
	if err := p.carryOver(ctx, true); err != nil {
		return err
	}
	if err := p.enterPhase(ctx, done); err != nil {
		return err
	}
	return p.unmark(ctx)
}
