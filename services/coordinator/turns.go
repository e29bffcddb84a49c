package coordinator

import (
	"maps"
	"slices"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// turns saves work within one process. No run depends on it: the sweep makes up for all that it forgets.
type turns struct {
	mutex sync.Mutex
	// looking has the runs that are being looked at, each with the notice that has come since, if any.
	looking map[string]*contracts.Notice
	// waiting has the lock that each run waits for.
	waiting map[string]string
}

func newTurns() *turns {
	return &turns{looking: map[string]*contracts.Notice{}, waiting: map[string]string{}}
}

// begin reports whether the caller is to look at the run. If not, whoever is looking gets the notice, since
// two looks at once would only make one of them conflict.
func (t *turns) begin(notice contracts.Notice) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	earlier, busy := t.looking[notice.Run]
	if t.looking[notice.Run] = nil; busy {
		notice.Resend = notice.Resend || earlier != nil && earlier.Resend
		t.looking[notice.Run] = &notice
	}
	return !busy
}

// end returns the notice that came during a look, if any.
func (t *turns) end(run string) *contracts.Notice {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	next := t.looking[run]
	delete(t.looking, run)
	return next
}

func (t *turns) noteWaiting(run *contracts.Run) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.waiting, run.ID)
	for _, stage := range run.Stages {
		if stage.WaitsForRun != "" {
			t.waiting[run.ID] = records.LockKey(*run.Steps[stage.Steps[0]].Destination)
		}
	}
}

// nextFor takes the oldest of the runs that wait for a table, or returns "".
func (t *turns) nextFor(table contracts.Destination) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	lock := records.LockKey(table)
	for _, run := range slices.Sorted(maps.Keys(t.waiting)) {
		if t.waiting[run] == lock {
			delete(t.waiting, run)
			return run
		}
	}
	return ""
}
