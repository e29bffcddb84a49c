package records

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// lock names the write step that may publish to a table. It needs no release and has no timeout: it is
// free once that step's publish has ended, so one cut short by a crash is finished before the next begins.
type lock struct {
	Format int    `json:"format"`
	Run    string `json:"run"`
	Step   int    `json:"step"`
}

// LockKey names a table's lock. It ignores the address and the database, which two connections may spell differently.
func LockKey(to contracts.Destination) string {
	table := to.Table[strings.LastIndexByte(to.Table, '.')+1:]
	if to.File {
		table = path.Base(to.Table)
	}
	return fmt.Sprintf("lock.%s.%x", to.System, sha256.Sum256([]byte(strings.ToLower(strings.Trim(table, "`\"")))))
}

// LockTarget makes a run's write step the only publisher to its table. It returns the run that holds
// the table instead, or "" on success.
func (s *State) LockTarget(ctx context.Context, to contracts.Destination, run string, step int) (string, error) {
	wanted := lock{Format: contracts.Format, Run: run, Step: step}
	for {
		held, revision, err := get[lock](ctx, s.live, LockKey(to))
		if err != nil || held == wanted {
			return "", err
		}
		// The holder may be of the same run: two tables of a copy can have one key.
		if revision != 0 {
			if busy, err := s.publishing(ctx, held); err != nil || busy {
				return held.Run, err
			}
		}
		if _, err := put(ctx, s.live, LockKey(to), wanted, revision); !errors.Is(err, ErrConflict) {
			return "", err
		}
	}
}

// publishing reports whether the holder's run may yet publish the locked step.
func (s *State) publishing(ctx context.Context, held lock) (bool, error) {
	run, _, err := s.Run(ctx, held.Run)
	if errors.Is(err, ErrNoRun) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if run.Status != contracts.Running {
		return false, nil
	}
	at := run.StageOf(held.Step, contracts.Publish)
	if at < 0 {
		return false, nil
	}
	publish := run.Stages[at]
	// A paused run whose publish has not begun gives the lock up, and seals anew when it goes on.
	return publish.Ended() == 0 && (publish.Next > 0 || !run.Paused && !publish.Stopped), nil
}
