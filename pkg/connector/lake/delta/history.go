package delta

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// timeline returns the commits in order. As in Spark, a file that is no newer than the one before it counts as a
// millisecond newer.
func (f *listing) timeline() []objectstore.Entry {
	var files []objectstore.Entry
	var previous time.Time
	for _, version := range f.versions() {
		file := f.commits[version]
		file.Modified = modified(file)
		if !file.Modified.After(previous) {
			file.Modified = previous.Add(time.Millisecond)
		}
		previous = file.Modified
		files = append(files, file)
	}
	return files
}

func versionOf(file objectstore.Entry) int64 {
	version, _, _ := splitName(file)
	return version
}

func (l *deltaLog) History(ctx context.Context, limit int) ([]tablelog.Version, error) {
	all, err := l.list(ctx, 0)
	if err == nil && all.last < 0 {
		err = tablelog.ErrNoTable
	}
	if err != nil {
		return nil, l.explain(err)
	}
	files := all.timeline()
	slices.Reverse(files)
	if limit > 0 {
		files = files[:min(limit, len(files))]
	}
	versions, err := l.describeAll(ctx, files)
	return versions, l.explain(err)
}

func (l *deltaLog) describeAll(ctx context.Context, commits []objectstore.Entry) ([]tablelog.Version, error) {
	versions := make([]tablelog.Version, len(commits))
	err := parallel.Each(ctx, len(commits), logReads, func(ctx context.Context, i int) error {
		actions, err := l.readActions(ctx, commits[i])
		versions[i] = describe(versionOf(commits[i]), modified(commits[i]), actions)
		return err
	})
	return versions, err
}

// openAtTime returns the last version that is no later than a time. Like Spark, it refuses a time after the newest
// commit, whose answer a later commit could still change.
func (l *deltaLog) openAtTime(ctx context.Context, at time.Time) (*snapshot, error) {
	at = at.Truncate(time.Millisecond)
	all, err := l.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	latest, err := l.replay(ctx, all, newest)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(all.timeline(), func(file objectstore.Entry) bool { return versionOf(file) < all.oldest() })
	if len(files) == 0 {
		return nil, errors.New("its log has no commits left to tell times by; choose a version by number")
	}
	times := commitTimes{latest: latest, files: files}
	later := sort.Search(len(files), func(i int) bool { return times.isAfter(ctx, i, at) })
	found := max(later-1, 0)
	foundTime := times.of(ctx, found)
	switch {
	case times.err != nil:
		return nil, times.err
	case later == 0:
		return nil, fmt.Errorf("it has no version as early as %s; the oldest is %d, of %s",
			showTime(at), versionOf(files[found]), showTime(foundTime))
	case later == len(files) && foundTime.Before(at):
		return nil, fmt.Errorf("%s is after its newest version, which is %d, of %s; give that version, or none",
			showTime(at), versionOf(files[found]), showTime(foundTime))
	}
	return l.replay(ctx, all, versionOf(files[found]))
}

func showTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.000 UTC") }

// commitTimes tells the times of commits, which are in their content from the version that turned that on. It keeps
// its first error.
type commitTimes struct {
	latest *snapshot
	files  []objectstore.Entry
	err    error
}

func (c *commitTimes) isInContent(i int) bool {
	return c.latest.hasCommitTimes() && versionOf(c.files[i]) >= c.latest.properties().number(commitTimesVersion, 0)
}

func (c *commitTimes) of(ctx context.Context, i int) time.Time {
	if !c.isInContent(i) || c.err != nil {
		return c.files[i].Modified
	}
	var actions []action
	actions, c.err = c.latest.log.readActions(ctx, c.files[i])
	return describe(0, c.files[i].Modified, actions).Time
}

// isAfter does not trust the times of the files from before the change, once a time lies after it. A copy of the table
// makes those newer.
func (c *commitTimes) isAfter(ctx context.Context, i int, at time.Time) bool {
	changed := c.latest.properties().number(commitTimesTimestamp, 0)
	if c.latest.hasCommitTimes() && !c.isInContent(i) && at.UnixMilli() >= changed {
		return false
	}
	return c.of(ctx, i).After(at)
}
