package clickhouse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Loads that share no NATS take turns on the server. A load has the target from Seal to the end of Publish if its
// claim, an empty table, is the only one. A claim that is not renewed is removed, once its load can start no statement.
const (
	claimLife    = 15 * time.Second
	claimRenewal = 3 * time.Second
	claimPoll    = 200 * time.Millisecond
)

type claim struct {
	load  string
	stale bool
}

func (s *site) claimSuffix() string {
	return fmt.Sprintf("__turn_%.8x", sha256.Sum256([]byte(s.target.name)))
}

func (s *site) claimOf(load string) string { return stagingPrefix + load + s.claimSuffix() }

// inTurn does the work while the load has the target, and keeps it afterwards unless the work failed for good.
func (s *site) inTurn(ctx context.Context, work func() error) error {
	if err := s.awaitTurn(ctx); err != nil {
		return err
	}
	var renewing conc.WaitGroup
	ended := make(chan struct{})
	renew := "ALTER TABLE " + s.sql(s.claimOf(s.load.ID)) + " MODIFY COMMENT "
	renewing.Go(func() {
		for ticks := time.Tick(claimRenewal); ; {
			select {
			case now := <-ticks:
				_ = s.exec(ctx, renew+literal(now.String())) // a load that loses its turn finds out when it publishes
			case <-ended:
				return
			}
		}
	})
	err := work()
	close(ended)
	renewing.Wait()
	if err != nil && !retryable.Is(err) && ctx.Err() == nil {
		_ = s.endTurn(ctx) // Discard tries again
	}
	return err
}

func (s *site) endTurn(ctx context.Context) error { return s.drop(ctx, s.claimOf(s.load.ID)) }

func (s *site) awaitTurn(ctx context.Context) error {
	for first, newcomer := true, false; ; first = false {
		mine, others, err := s.claims(ctx)
		switch {
		case err != nil || mine && len(others) == 0 && first:
			return err
		case mine && len(others) == 0:
			return s.lookAgain(ctx)
		case slices.ContainsFunc(others, func(c claim) bool { return !c.stale }):
			if newcomer { // two came at once
				newcomer, err = false, s.endTurn(ctx)
			}
			time.Sleep(claimPoll + rand.N(claimPoll))
		case !mine:
			newcomer, err = true, s.exec(ctx, "CREATE TABLE IF NOT EXISTS "+s.sql(s.claimOf(s.load.ID))+" (unused UInt8) ENGINE = Memory")
		default:
			err = s.evict(ctx, others[0].load)
		}
		if err != nil {
			return err
		}
	}
}

func (s *site) claims(ctx context.Context) (mine bool, others []claim, err error) {
	query := fmt.Sprintf("SELECT name, toBool(metadata_modification_time < now() - %d) FROM system.tables WHERE database = %s AND startsWith(name, %s) AND endsWith(name, %s)",
		int(claimLife.Seconds()), literal(s.database), literal(stagingPrefix), literal(s.claimSuffix()))
	err = s.each(ctx, query, func(rows driver.Rows) error {
		var c claim
		err := rows.Scan(&c.load, &c.stale)
		if c.load = strings.TrimSuffix(strings.TrimPrefix(c.load, stagingPrefix), s.claimSuffix()); c.load == s.load.ID {
			mine = true
		} else {
			others = append(others, c)
		}
		return err
	})
	return mine, others, err
}

// evict ends a silent load's turn. If that one was publishing, this takes its gathered table as a later attempt of its
// own would, waits for its statement, and records the outcome before the marker in the target's comment is lost.
func (s *site) evict(ctx context.Context, load string) error {
	other := *s
	other.load.ID = load
	gathered, err := other.ownTables(ctx, "all")
	if err != nil {
		return err
	}
	for _, t := range gathered {
		seal, phase, _ := strings.Cut(strings.TrimPrefix(t.name, other.own("all")), "_")
		if !strings.HasPrefix(phase, begun) {
			continue
		}
		p := publication{site: &other, sealed: sealed{Attempt: seal}, source: t.name}
		if err := p.settle(ctx); err != nil {
			return takenOver(err)
		}
	}
	return s.drop(ctx, s.claimOf(load))
}

func (p *publication) settle(ctx context.Context) error {
	if err := p.enter(ctx, begun+p.load.Attempt); err != nil {
		return err
	}
	if err := p.outlastEarlierAttempts(ctx); err != nil || !p.marked() {
		return err
	}
	if err := p.enter(ctx, done); err != nil {
		return err
	}
	return p.unmark(ctx)
}
