package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

const shortLockWaits = "SET lock_wait_timeout = " + rdbms.LockSeconds + ", innodb_lock_wait_timeout = " +
	rdbms.LockSeconds

const (
	repeatableRead = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
	startSnapshot  = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"
)

func (s *session) Begin(ctx context.Context) error {
	return s.exec(ctx, repeatableRead, "START TRANSACTION READ ONLY")
}

// Share aligns snapshots, since MySQL cannot pass one on: while a further session holds the tables'
// read locks, no write to them is under way, so all snapshots started then see the same rows.
func (s *session) Share(
	ctx context.Context, _ rdbms.Source, survey rdbms.Survey, count int,
) ([]rdbms.Session, error) {
	return s.shareWith(ctx, survey, count, func(ctx context.Context) (rdbms.Session, error) { return s.connect(ctx) })
}

func (s *session) shareWith(
	ctx context.Context, survey rdbms.Survey, count int, connect rdbms.Connect,
) (others []rdbms.Session, err error) {
	opened := s.connectToSameMachine(ctx, count+1, connect)
	if len(opened) < 2 {
		err = rdbms.Obstacle("the server gave too few further connections")
	} else {
		err = opened[0].align(ctx, survey.Tables, slices.Concat(opened[1:], []*session{s}))
	}
	for i, other := range opened {
		if err == nil && i > 0 {
			others = append(others, other)
		} else {
			other.Close()
		}
	}
	if obstacle := lockObstacle(err); obstacle != "" {
		err = s.exec(ctx, "ROLLBACK", "SET lock_wait_timeout = DEFAULT, innodb_lock_wait_timeout = DEFAULT")
		if err == nil {
			err = obstacle
		}
	}
	return others, err
}

// connectToSameMachine opens up to count sessions on the same machine: behind one address there may be several.
func (s *session) connectToSameMachine(ctx context.Context, count int, connect rdbms.Connect) (opened []*session) {
	for range count {
		other, err := connect(ctx)
		switch {
		case err != nil:
			return opened
		case other.(*session).machine == s.machine:
			opened = append(opened, other.(*session))
		default:
			other.Close()
		}
	}
	return opened
}

// align holds the lock while the readers start. Each also opens the tables, which keeps ALTER and RENAME
// waiting from then on. UNLOCK succeeds only if the session, and so its lock, lasted.
func (s *session) align(ctx context.Context, tables []string, readers []*session) error {
	// InnoDB takes a table lock of its own only outside autocommit.
	err := s.exec(ctx, shortLockWaits+", autocommit = 0, innodb_table_locks = 1",
		"LOCK TABLES "+strings.Join(tables, " READ, ")+" READ")
	if err != nil {
		return err
	}
	statements := []string{shortLockWaits, repeatableRead, startSnapshot}
	for _, table := range tables {
		statements = append(statements, "SELECT 1 FROM "+table+" LIMIT 0")
	}
	starting := pool.New().WithErrors().WithFirstError()
	for _, reader := range readers {
		starting.Go(func() error { return reader.exec(ctx, statements...) })
	}
	if err := starting.Wait(); err != nil {
		return err
	}
	return s.exec(ctx, "UNLOCK TABLES")
}

func lockObstacle(err error) rdbms.Obstacle {
	switch numberOf(err) {
	case 0:
		return ""
	case databaseDenied, tableDenied:
		return "the user may not lock the tables while several snapshots start; grant it LOCK TABLES"
	case lockTimeout, deadlock:
		return "a write kept the tables from being locked while several snapshots start"
	default:
		return rdbms.Obstacle("the tables could not be locked while several snapshots start: " + err.Error())
	}
}
