package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

// The columns of SHOW PROCESSLIST, which lists a user's own sessions without any privilege.
const (
	processID      = 0
	processCommand = 4
	processState   = 6
)

// sendingStates are those of a statement whose rows are held up on their way to us, in MySQL's and MariaDB's words.
var sendingStates = []string{"Sending to client", "Writing to net"}

// process returns the row of SHOW PROCESSLIST for a session, or nil.
func (s *session) process(ctx context.Context, id string) ([]string, error) {
	processes, err := s.texts(ctx, "SHOW PROCESSLIST")
	for _, process := range processes {
		if len(process) > processState && process[processID] == id {
			return process, err
		}
	}
	return nil, err
}

// activity is a stall.Probe. It asks over a connection of its own what this session is doing.
func (s *session) activity(ctx context.Context) stall.Activity {
	observer, err := s.connect(ctx)
	if err != nil {
		return stall.Activity{}
	}
	defer observer.Close()
	process, err := observer.process(ctx, s.id)
	if err != nil || process == nil || observer.machine != s.machine {
		return stall.Activity{}
	}
	state := process[processState]
	if strings.HasPrefix(state, "Waiting for") || state == "User lock" {
		return stall.Activity{Cause: fmt.Sprintf("its connection %s is in the state %q, so another session holds a lock; "+
			"look in SHOW PROCESSLIST for a LOCK TABLES, an ALTER or an open transaction", s.id, state)}
	}
	return stall.Activity{Working: process[processCommand] != "Sleep" && !slices.Contains(sendingStates, state)}
}
