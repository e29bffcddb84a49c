package delta

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Each load leaves a transaction identifier, whose version is that of its commit. Every writer's checkpoints keep
// those, so finding a load takes no search of the log. Millrace's own checkpoints drop the old ones.
const (
	loadPrefix = "millrace/"
	loadMemory = 30 * day
)

func (t *transaction) isLoad() bool { return strings.HasPrefix(t.AppID, loadPrefix) }

func (t *transaction) isOldLoad() bool {
	return t.isLoad() && t.LastUpdated != nil && time.Since(time.UnixMilli(*t.LastUpdated)) > loadMemory
}

func (l *deltaLog) Find(ctx context.Context, load, since string) (*tablelog.Version, error) {
	found, err := l.find(ctx, load, since)
	return found, l.explain(err)
}

func (l *deltaLog) find(ctx context.Context, load, since string) (*tablelog.Version, error) {
	s, err := l.open(ctx, newest)
	if errors.Is(err, tablelog.ErrNoTable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if noted := s.transactions[loadPrefix+load]; noted != nil {
		found, err := l.describeLoad(ctx, noted)
		return &found, err
	}
	if s.checkpoint == nil {
		return nil, nil
	}
	if since == tablelog.SinceCreation {
		return l.search(ctx, load, 0, s.checkpoint.version)
	}
	after, id, err := parsePin(since)
	if err == nil && id == s.metadata.ID {
		if after >= s.checkpoint.version || s.remembersLoadsAfter(after) {
			return nil, nil
		}
		return l.search(ctx, load, after+1, s.checkpoint.version)
	}
	// Other writers drop identifiers as early as this property lets them.
	if s.properties().duration(transactionRetention, loadMemory) >= loadMemory {
		return nil, nil
	}
	all, err := l.list(ctx, 0)
	if err != nil || len(all.commits) == 0 {
		return nil, err
	}
	return l.search(ctx, load, all.versions()[0], s.checkpoint.version)
}

// remembersLoadsAfter relies on identifiers being dropped from the oldest on.
func (s *snapshot) remembersLoadsAfter(version int64) bool {
	for _, noted := range s.transactions {
		if noted.isLoad() && noted.Version <= version {
			return true
		}
	}
	return false
}

// search looks for a load in the commits from first to last.
func (l *deltaLog) search(ctx context.Context, load string, first, last int64) (*tablelog.Version, error) {
	listed, err := l.list(ctx, first)
	if err != nil {
		return nil, err
	}
	files, err := l.commitsOf(ctx, listed, first, last)
	if errors.Is(err, errGap) {
		return nil, tablelog.ErrForgotten
	}
	if err != nil {
		return nil, err
	}
	versions, err := l.describeAll(ctx, files)
	at := slices.IndexFunc(versions, func(version tablelog.Version) bool { return version.Load == load })
	if err != nil || at < 0 {
		return nil, err
	}
	return &versions[at], nil
}

// describeLoad gives no outcome if the commit has been cleaned up.
func (l *deltaLog) describeLoad(ctx context.Context, noted *transaction) (tablelog.Version, error) {
	file, err := l.folder.Store.Stat(ctx, l.key(commitName(noted.Version)))
	if errors.Is(err, objectstore.ErrNotFound) {
		return tablelog.Version{ID: noted.Version, Load: strings.TrimPrefix(noted.AppID, loadPrefix)}, nil
	}
	if err != nil {
		return tablelog.Version{}, err
	}
	actions, err := l.readActions(ctx, file)
	return describe(noted.Version, modified(file), actions), err
}
