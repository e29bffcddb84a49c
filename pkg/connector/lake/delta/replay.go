package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// open returns a version, or the newest.
func (l *deltaLog) open(ctx context.Context, version int64) (*snapshot, error) {
	if hint := l.hintedVersion(ctx); hint > 0 && (version == newest || hint <= version) {
		recent, err := l.list(ctx, hint)
		if err != nil {
			return nil, err
		}
		isHinted := func(c checkpointFiles) bool { return c.version == hint }
		if slices.ContainsFunc(recent.checkpoints, isHinted) {
			return l.replay(ctx, recent, version)
		}
	}
	all, err := l.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	return l.replay(ctx, all, version)
}

// replay builds a version from the newest checkpoint that can be read, and the commits after it.
func (l *deltaLog) replay(ctx context.Context, in listing, version int64) (*snapshot, error) {
	if version == newest {
		version = in.last
	}
	switch {
	case in.last < 0:
		return nil, tablelog.ErrNoTable
	case version > in.last:
		return nil, fmt.Errorf("it has no version %d; the newest is %d", version, in.last)
	case version < in.oldest():
		return nil, fmt.Errorf("version %d has been cleaned out of its log; the oldest is %d", version, in.oldest())
	}
	s := &snapshot{log: l, transactions: map[string]*transaction{}, domains: map[string]*domain{}}
	s.version.ID = version
	at := slices.IndexFunc(in.checkpoints, func(c checkpointFiles) bool { return c.version <= version })
	if at >= 0 {
		var err error
		s.checkpoint, err = l.openCheckpoint(ctx, in.checkpoints[at], s.apply)
		if isDamaged(err) {
			return l.replayWithout(ctx, in.checkpoints[at], version, err)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := s.applyCommits(ctx, in); err != nil {
		return nil, err
	}
	if s.protocol == nil || s.metadata == nil {
		return nil, errors.New("its log has no protocol or no metadata; restore its first commit from a backup")
	}
	return s, s.interpret(l.location)
}

// replayWithout does without a damaged checkpoint, which only repeats what the earlier files say. It fails with the
// cause if those are gone.
func (l *deltaLog) replayWithout(
	ctx context.Context, bad checkpointFiles, version int64, cause error,
) (*snapshot, error) {
	all, err := l.list(ctx, 0)
	if err != nil {
		return nil, err
	}
	isBad := func(c checkpointFiles) bool { return c.parts[0].Key == bad.parts[0].Key }
	at := slices.IndexFunc(all.checkpoints, isBad)
	if at < 0 {
		return nil, cause
	}
	all.checkpoints = all.checkpoints[at+1:]
	s, err := l.replay(ctx, all, version)
	if errors.Is(err, errGap) {
		return nil, cause
	}
	return s, err
}

func (s *snapshot) applyCommits(ctx context.Context, in listing) error {
	first := int64(0)
	if s.checkpoint != nil {
		first = s.checkpoint.version + 1
		s.anchor = s.checkpoint.parts[0]
		s.version.Time = modified(s.anchor)
	}
	if _, hasCommit := in.commits[s.version.ID]; hasCommit {
		first = min(first, s.version.ID) // Only the commit describes the version.
	}
	files, err := s.log.commitsOf(ctx, in, first, s.version.ID)
	if err != nil || len(files) == 0 {
		return err
	}
	commits, err := s.log.readCommits(ctx, files)
	if err != nil {
		return err
	}
	s.anchor = files[len(files)-1]
	s.version = describe(s.version.ID, modified(s.anchor), commits[len(commits)-1])
	if s.checkpoint != nil && s.checkpoint.version == s.version.ID {
		return nil
	}
	for _, actions := range commits {
		for _, next := range actions {
			s.apply(next.tableAction)
			if next.fileAction != (fileAction{}) {
				s.recent = append(s.recent, next.fileAction)
			}
		}
	}
	return nil
}

func (l *deltaLog) readCommits(ctx context.Context, files []objectstore.Entry) ([][]action, error) {
	commits := make([][]action, len(files))
	err := parallel.Each(ctx, len(files), logReads, func(ctx context.Context, i int) (err error) {
		commits[i], err = l.readActions(ctx, files[i])
		return err
	})
	return commits, err
}

// logReads is how many commits are read at once. They are small, so on S3 the time goes into waiting.
const logReads = 4 * parallel.StoreCalls

func (s *snapshot) apply(next tableAction) {
	s.protocol = cmp.Or(next.Protocol, s.protocol)
	s.metadata = cmp.Or(next.Metadata, s.metadata)
	if next.Transaction != nil {
		s.transactions[next.Transaction.AppID] = next.Transaction
	}
	if next.Domain != nil {
		s.domains[next.Domain.Domain] = next.Domain
		if next.Domain.Removed {
			delete(s.domains, next.Domain.Domain)
		}
	}
}

// fileSet is the outcome of a version's file actions.
type fileSet struct {
	// live is by location.
	live       map[string]*addFile
	tombstones map[tombstoneKey]*removeFile
}

type tombstoneKey struct{ location, deletionVector string }

// fileSet replays the file actions when it is first called. An append needs none of them.
func (s *snapshot) fileSet(ctx context.Context) (*fileSet, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	if s.files != nil {
		return s.files, nil
	}
	files, err := s.replayFiles(ctx)
	if err == nil {
		s.files = files
	}
	return s.files, err
}

func (s *snapshot) replayFiles(ctx context.Context) (*fileSet, error) {
	set := &fileSet{live: map[string]*addFile{}, tombstones: map[tombstoneKey]*removeFile{}}
	var stored []fileAction
	if s.checkpoint != nil {
		var err error
		stored, err = s.log.fileActions(ctx, s.checkpoint)
		if isDamaged(err) {
			other, err := s.log.replayWithout(ctx, s.checkpoint.checkpointFiles, s.version.ID, err)
			if err != nil {
				return nil, err
			}
			return other.replayFiles(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, next := range slices.Concat(stored, s.recent) {
		if err := set.apply(s.log, next); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// apply gives the same outcome for the actions of one commit in any order. That is because a file which gets another
// deletion vector is removed with the old one, and a removal counts only if the vector is the same.
func (f *fileSet) apply(log *deltaLog, next fileAction) error {
	if next.Remove != nil {
		location, err := log.resolve(next.Remove.Path)
		if err != nil {
			return err
		}
		key := tombstoneKey{location, next.Remove.DeletionVector.id()}
		f.tombstones[key] = next.Remove
		if added := f.live[location]; added != nil && added.DeletionVector.id() == key.deletionVector {
			delete(f.live, location)
		}
	}
	if next.Add != nil {
		location, err := log.resolve(next.Add.Path)
		if err != nil {
			return err
		}
		f.live[location] = next.Add
		delete(f.tombstones, tombstoneKey{location, next.Add.DeletionVector.id()})
	}
	return nil
}
