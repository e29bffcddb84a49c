package postgres

import (
	"context"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

// settings undo what a server's defaults could do to a read.
const settings = "SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; " +
	"SET LOCAL IntervalStyle = postgres; SET LOCAL idle_in_transaction_session_timeout = 0"

// Begin uses READ COMMITTED, where a statement takes its snapshot after its locks. With an earlier
// snapshot, a table that was truncated and refilled meanwhile would look empty.
func (s *session) Begin(ctx context.Context) error {
	return s.exec(ctx, "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY", settings)
}

// Share locks the source's tables by opening them, and only then takes the snapshot. In READ COMMITTED
// the exported snapshot is that of the exporting statement, so a further session can export it for all.
func (s *session) Share(ctx context.Context, source rdbms.Source, _ rdbms.Survey, count int) ([]rdbms.Session, error) {
	exporter, err := s.connect(ctx, s.timezone)
	if err != nil {
		return nil, unshared(err)
	}
	defer exporter.Close()
	snapshot, err := exporter.export(ctx, source)
	if err != nil {
		return nil, unshared(err)
	}
	var others []rdbms.Session
	err = s.join(ctx, source, snapshot)
	for err == nil && len(others) < count {
		var other *session
		if other, err = s.follower(ctx, source, snapshot); err == nil {
			others = append(others, other)
		}
	}
	if len(others) > 0 {
		return others, nil
	}
	if err := s.exec(ctx, "ROLLBACK"); err != nil {
		return nil, err
	}
	return nil, unshared(err)
}

func unshared(err error) error {
	return rdbms.Obstacle("no snapshot could be shared: " + err.Error())
}

func (s *session) lock(ctx context.Context, source rdbms.Source) error {
	return s.Run(ctx, source.From.Within("SELECT FROM ", " LIMIT 0"), nil)
}

func (s *session) export(ctx context.Context, source rdbms.Source) (string, error) {
	if err := s.Begin(ctx); err != nil {
		return "", err
	}
	if err := s.lock(ctx, source); err != nil {
		return "", err
	}
	exported, err := s.texts(ctx, "SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		return "", err
	}
	return exported[0][0], nil
}

func (s *session) follower(ctx context.Context, source rdbms.Source, snapshot string) (*session, error) {
	other, err := s.connect(ctx, s.timezone)
	if err != nil {
		return nil, err
	}
	if err := other.join(ctx, source, snapshot); err != nil {
		other.Close()
		return nil, err
	}
	return other, nil
}

func importSnapshot(exported string) string {
	return "SET TRANSACTION SNAPSHOT '" + strings.ReplaceAll(exported, "'", "''") + "'"
}

// join waits only briefly for its locks: an ALTER that queues behind the exporter's would hold it up for good.
func (s *session) join(ctx context.Context, source rdbms.Source, snapshot string) error {
	err := s.exec(ctx, beginSnapshot, importSnapshot(snapshot), settings,
		"SET LOCAL lock_timeout = '"+rdbms.LockSeconds+"s'")
	if err != nil {
		return err
	}
	return s.lock(ctx, source)
}
