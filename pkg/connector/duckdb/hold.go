package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

var _ connector.Holder = (*Warehouse)(nil)

// fileLock admits one call at a time, because the operating system's locks do not separate the calls of one process.
var fileLock = make(chan struct{}, 1)

func takeFileLock(ctx context.Context) error {
	select {
	case fileLock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// hold has fileLock, and the session of the last call. Closing a file that was written to rewrites its whole catalog.
type hold struct {
	session *duck.Session // nil before the first call
	mode    access
}

type holdKey struct{}

// Hold implements connector.Holder.
func (*Warehouse) Hold(ctx context.Context, work func(context.Context) error) (err error) {
	if ctx.Value(holdKey{}) != nil {
		return work(ctx)
	}
	peer := stall.Peer{Name: "the warehouse", LikelyCause: "another step is using it", WarnAfter: 5 * time.Minute}
	if err := stall.Watch(ctx, peer, takeFileLock); err != nil {
		return err
	}
	defer func() { <-fileLock }()
	held := &hold{}
	defer func() { err = errors.Join(err, retryableIfIO(held.close())) }()
	return work(context.WithValue(ctx, holdKey{}, held))
}

func (h *hold) close() error {
	session := h.session
	h.session = nil
	if session == nil {
		return nil
	}
	return session.Close()
}

// use runs work on a connection whose current database is the file. It takes the config's bounds and time zone.
func (w *Warehouse) use(ctx context.Context, mode access, config duck.Config, work func(*sql.Conn) error) error {
	held, isHeld := ctx.Value(holdKey{}).(*hold)
	if !isHeld {
		return w.Hold(ctx, func(ctx context.Context) error { return w.use(ctx, mode, config, work) })
	}
	if err := held.connect(ctx, w, mode, config); err != nil {
		return err
	}
	if err := work(held.session.Conn); err != nil {
		// This rolls back, and leaves the next call a file that is free of whatever went wrong.
		return errors.Join(err, held.close())
	}
	return nil
}

func (h *hold) connect(ctx context.Context, w *Warehouse, mode access, config duck.Config) (err error) {
	config.Database = w.database(mode)
	if h.session != nil && (h.mode == writing || mode == reading) && h.session.Suits(ctx, config) {
		return h.session.Reconnect(ctx, config)
	}
	if err := h.close(); err != nil {
		return err
	}
	h.mode = mode
	h.session, err = w.open(ctx, mode, config)
	return err
}
