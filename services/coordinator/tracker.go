package coordinator

import (
	"maps"
	"slices"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// tracker knows which runs this process is reconciling, and which wait for a table's lock. It only saves work
// and time: the sweep makes up for anything that it forgets.
type tracker struct {
	mutex sync.Mutex
	// reconciling has the runs that are being reconciled, each with the notice that has come since, if any.
	reconciling map[string]*contracts.Notice
	// waiting has the lock that each run waits for.
	waiting map[string]string
}

func newTracker() *tracker {
	return &tracker{reconciling: map[string]*contracts.Notice{}, waiting: map[string]string{}}
}

// begin reports whether the caller is to reconcile the run. If that is already under way, the notice is kept
// for afterwards, since two at once would only conflict with each other.
func (t *tracker) begin(notice contracts.Notice) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	earlier, busy := t.reconciling[notice.Run]
	if !busy {
		t.reconciling[notice.Run] = nil
		return true
	}
	notice.Resend = notice.Resend || earlier != nil && earlier.Resend
	t.reconciling[notice.Run] = &notice
	return false
}

// end returns the notice that came while the run was reconciled, if any.
func (t *tracker) end(run string) *contracts.Notice {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	next := t.reconciling[run]
	delete(t.reconciling, run)
	return next
}

func (t *tracker) noteWaiting(run *contracts.Run) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.waiting, run.ID)
	for _, stage := range run.Stages {
		if stage.WaitsForRun != "" {
			t.waiting[run.ID] = records.LockKey(*run.Steps[stage.Steps[0]].Destination)
		}
	}
}

// takeWaiters takes the oldest of the runs that wait for a table, or all of them.
func (t *tracker) takeWaiters(table contracts.Destination, all bool) (runs []string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	lock := records.LockKey(table)
	for _, run := range slices.Sorted(maps.Keys(t.waiting)) {
		if t.waiting[run] == lock && (all || len(runs) == 0) {
			delete(t.waiting, run)
			runs = append(runs, run)
		}
	}
	return runs
}
