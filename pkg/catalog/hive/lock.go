package hive

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Iceberg's writers take the metastore's lock on a table, read where its metadata is, and then alter it with no
// condition. So Millrace takes that lock too. It also sends the condition, for the writers that rely on that alone.
//
// Where the metastore checks the condition, a request that arrives late changes nothing. It then needs no place in the
// journal, and the lock of a Millrace process that has died can be removed. Elsewhere, the journal keeps Millrace's
// writers from committing while a request is unanswered, and its lock is left to expire, which keeps the others away.

const (
	// lockAgent marks Millrace's locks.
	lockAgent = "Millrace"
	// lockWait is how long Iceberg's writers wait for a lock.
	lockWait = 3 * time.Minute
	// abandonedAfter is how long a lock goes without a heartbeat before its owner can no longer send a request.
	abandonedAfter = 2 * sendWithin
	longestPause   = time.Second
	// lockProperty is false in a table whose writers take no lock.
	lockProperty = "engine.hive.lock-enabled"
)

// exclusively makes a call while no other writer can commit to an Iceberg table.
func (m *Metastore) exclusively(
	ctx context.Context, table contracts.CatalogTable, call func(context.Context, *session) error,
) error {
	conditional, err := m.checksConditions(ctx, table.TableName)
	if err != nil {
		return err
	}
	held := &lock{metastore: m, table: table.TableName, mayBreak: conditional}
	if !conditional || !strings.EqualFold(table.Properties[lockProperty], "false") {
		err := held.acquire(ctx)
		lockless := held.id == 0 && isInternalError(err) && m.keepsNoLocks(ctx)
		if lockless && !conditional {
			return fmt.Errorf("the Hive metastore at %s neither keeps locks nor checks conditions, so a commit to %s "+
				"could undo another; give it its transaction tables with Hive's schematool", m.name(), table)
		}
		if err != nil && !lockless {
			held.release(ctx)
			return err
		}
	}
	unanswered := false
	err = m.do(ctx, func(s *session) error {
		if conditional {
			s.own = nil
		}
		guarded := catalog.WithGuard(ctx, func(context.Context) error { return held.confirm(ctx, s) })
		err := call(guarded, s)
		unanswered = unanswered || s.unanswered
		return err
	})
	if conditional || !unanswered {
		held.release(ctx)
	}
	return err
}

// isInternalError reports whether the metastore has failed in a way for which its protocol has no exception.
func isInternalError(err error) bool {
	var exception thrift.TApplicationException
	return errors.As(err, &exception) && exception.TypeId() == thrift.INTERNAL_ERROR
}

// keepsNoLocks reports whether the metastore answers, but cannot list its locks. Its database then lacks their tables,
// as it does if Spark has set it up, and no writer can rely on a lock.
func (m *Metastore) keepsNoLocks(ctx context.Context) bool {
	if _, err := m.Databases(ctx); err != nil {
		return false
	}
	return isInternalError(m.do(ctx, func(s *session) error {
		_, err := s.client.ShowLocks(ctx, &hms.ShowLocksRequest{Dbname: new(contracts.DefaultDatabase)})
		return err
	}))
}

// checksConditions finds out whether the metastore checks the condition of a request to alter a table. It sends one
// that every metastore refuses, as it has a new partition column, and looks at the reason.
func (m *Metastore) checksConditions(ctx context.Context, name contracts.TableName) (bool, error) {
	if known := m.conditional.Load(); known != nil {
		return *known, nil
	}
	return ask(ctx, m, func(s *session) (bool, error) {
		stored, err := s.fetchTable(ctx, name)
		if stored == nil {
			return false, err
		}
		probe := withParameters(stored)
		probe.PartitionKeys = append(probe.PartitionKeys, &hms.FieldSchema{Name: "millrace_probe", Type: "string"})
		err = s.client.AlterTableWithEnvironmentContext(ctx, name.Database, name.Name, probe, expecting(metadataKey, "?"))
		reason := refusalIn(err)
		if reason == "" {
			return false, err
		}
		checks := strings.Contains(reason, "The table has been modified")
		if checks || strings.Contains(reason, "partition keys") {
			m.conditional.Store(&checks)
		}
		return checks, nil
	})
}

// lock is the metastore's lock on one table. It belongs to no connection.
type lock struct {
	metastore *Metastore
	table     contracts.TableName
	// id is 0 until the lock has been asked for.
	id int64
	// mayBreak lets it remove the locks that other Millrace processes have abandoned.
	mayBreak bool
	// seen has the time at which each heartbeat of such a lock was first seen. No clocks are compared.
	seen map[heartbeat]time.Time
}

type heartbeat struct{ lock, at int64 }

func (l *lock) acquire(ctx context.Context) error {
	l.seen = map[heartbeat]time.Time{}
	deadline := time.Now().Add(lockWait)
	for pause := 10 * time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, longestPause) {
		acquired, err := ask(ctx, l.metastore, func(s *session) (bool, error) { return l.try(ctx, s) })
		if acquired || err != nil {
			return err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return retryable.Mark(fmt.Errorf("another writer has held the metastore's lock on %s for %s; "+
		"if it has died, wait for the lock to expire, or remove it", l.table, lockWait))
}

// try asks for the lock, or how the request stands. Asking counts as a heartbeat.
func (l *lock) try(ctx context.Context, s *session) (acquired bool, err error) {
	var reply *hms.LockResponse
	if l.id == 0 {
		reply, err = s.client.Lock(ctx, l.request(s.user))
	} else {
		reply, err = s.client.CheckLock(ctx, &hms.CheckLockRequest{Lockid: l.id})
	}
	if isLockGone(err) {
		l.id = 0
		return false, nil
	}
	if err != nil {
		return false, err
	}
	l.id = reply.Lockid
	if reply.State == hms.LockState_ACQUIRED || !l.mayBreak {
		return reply.State == hms.LockState_ACQUIRED, nil
	}
	return false, l.breakAbandoned(ctx, s)
}

func (l *lock) request(user string) *hms.LockRequest {
	host, err := os.Hostname()
	if err != nil {
		host = "unknown"
	}
	component := hms.NewLockComponent()
	component.Type = hms.LockType_EXCLUSIVE
	component.Level = hms.LockLevel_TABLE
	component.Dbname = l.table.Database
	component.Tablename = &l.table.Name
	return &hms.LockRequest{Component: []*hms.LockComponent{component}, User: user, Hostname: host, AgentInfo: lockAgent}
}

func isLockGone(err error) bool { return errors.As(err, new(*hms.NoSuchLockException)) }

func (l *lock) breakAbandoned(ctx context.Context, s *session) error {
	shown, err := s.client.ShowLocks(ctx, &hms.ShowLocksRequest{Dbname: &l.table.Database, Tablename: &l.table.Name})
	if err != nil {
		return err
	}
	for _, other := range shown.Locks {
		if other.Lockid == l.id || other.GetAgentInfo() != lockAgent {
			continue
		}
		beat := heartbeat{lock: other.Lockid, at: other.Lastheartbeat}
		if l.seen[beat].IsZero() {
			l.seen[beat] = time.Now()
		}
		if time.Since(l.seen[beat]) < abandonedAfter {
			continue
		}
		if err := s.client.Unlock(ctx, &hms.UnlockRequest{Lockid: other.Lockid}); err != nil && !isLockGone(err) {
			return err
		}
	}
	return nil
}

// confirm fails unless the caller still counts, and still has the lock.
func (l *lock) confirm(ctx context.Context, s *session) error {
	if err := catalog.Confirm(ctx); err != nil || l.id == 0 {
		return err
	}
	err := s.client.Heartbeat(ctx, &hms.HeartbeatRequest{Lockid: &l.id})
	if isLockGone(err) {
		return retryable.Mark(fmt.Errorf("the metastore's lock on %s has expired, as the process was held up", l.table))
	}
	return err
}

// release gives the lock up. One that stays because this fails is as if its owner had died.
func (l *lock) release(ctx context.Context) {
	if l.id == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendWithin)
	defer cancel()
	_ = l.metastore.do(ctx, func(s *session) error {
		if err := s.client.Unlock(ctx, &hms.UnlockRequest{Lockid: l.id}); !isLockGone(err) {
			return err
		}
		return nil
	})
}
