package connector

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

// Watched runs the calls to a database server under stall.Watch. The connector must report its traffic, as by dialling
// through stall.Conn, or a long read would look like a stall.
type Watched struct {
	// System is the server's name for people.
	System   string
	Source   Source
	Executor Executor
}

func (w Watched) watch(ctx context.Context, call func(context.Context) error) error {
	const cause = "it may be waiting for a lock, be running a long statement, or be out of reach"
	return stall.Watch(ctx, stall.Peer{Name: w.System, LikelyCause: cause}, call)
}

// Describe implements Source.
func (w Watched) Describe(ctx context.Context, request Request) (described contracts.Manifest, err error) {
	err = w.watch(ctx, func(ctx context.Context) (err error) {
		described, err = w.Source.Describe(ctx, request)
		return err
	})
	return described, err
}

// Extract implements Source.
func (w Watched) Extract(
	ctx context.Context, request Request, described contracts.Manifest, need Need,
) (result Result, err error) {
	err = w.watch(ctx, func(ctx context.Context) (err error) {
		keep := request.Keep
		request.Keep = func(keeping context.Context, path string) (contracts.Object, error) {
			stall.Proceed(ctx)
			return keep(keeping, path)
		}
		result, err = w.Source.Extract(ctx, request, described, need)
		return err
	})
	return result, err
}

// Snapshot returns a snapshot whose calls are watched too.
func (w Watched) Snapshot(ctx context.Context, of Snapshotter, request SnapshotRequest) (taken Snapshot, err error) {
	err = w.watch(ctx, func(ctx context.Context) (err error) {
		taken, err = of.Snapshot(ctx, request)
		return err
	})
	w.Source = taken.Source
	taken.Source = w
	return taken, err
}

// Exec implements Executor.
func (w Watched) Exec(
	ctx context.Context, statements string, params map[string]contracts.Param, timezone string,
) error {
	return w.watch(ctx, func(ctx context.Context) error { return w.Executor.Exec(ctx, statements, params, timezone) })
}
