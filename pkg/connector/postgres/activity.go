package postgres

import (
	"context"
	"fmt"
	"strconv"

	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

// activityQuery needs no privilege for a session of the same user. A session that waits for its client is not
// working: its rows are held up on their way to us.
const activityQuery = `SELECT state = 'active' AND wait_event_type IS DISTINCT FROM 'Client',
	array_to_string(pg_blocking_pids(pid), ', ') FROM pg_stat_activity WHERE pid = $1::integer`

// activity is a stall.Probe. It asks over a connection of its own what a session's process is doing.
func (s *server) activity(ctx context.Context, process uint32) stall.Activity {
	observer, err := s.connect(ctx, "")
	if err != nil {
		return stall.Activity{}
	}
	defer observer.Close()
	rows, err := observer.texts(ctx, activityQuery, strconv.FormatUint(uint64(process), 10))
	if err != nil || len(rows) == 0 {
		return stall.Activity{}
	}
	if holders := rows[0][1]; holders != "" {
		return stall.Activity{
			Cause: fmt.Sprintf("it waits for a lock behind process %s, which pg_stat_activity describes", holders),
		}
	}
	return stall.Activity{Working: rows[0][0] == "true"}
}
