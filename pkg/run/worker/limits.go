package worker

import (
	"errors"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// mayOverlap reports whether two attempts at once do no harm, as each writes under names of its own.
// Such a task is taken from a worker that has left NATS without waiting for its lease.
func mayOverlap(kind contracts.StageKind) bool {
	return kind != contracts.Execute && kind != contracts.Seal && !kind.Unstoppable()
}

// leavesStaging reports whether an attempt that goes wrong can leave something beside a target.
func leavesStaging(kind contracts.StageKind) bool {
	return kind == contracts.Insert || kind == contracts.Seal || kind.Unstoppable()
}

// patience is how many attempts may meet one sort of fault, and the longest pause between two.
type patience struct {
	attempts int
	longest  time.Duration
}

var (
	forFirstContact = patience{5, 10 * time.Second}   // 4 s: the likely cause is a wrong address
	forKnownSystem  = patience{12, 10 * time.Second}  // a minute: it has answered this run, so it may be restarting
	forPublish      = patience{180, 10 * time.Second} // half an hour: it must roll forward if it can
	forOutage       = patience{450, 4 * time.Second}  // half an hour
)

// countFault notes a fault that may pass in the task's record, and returns the pause before the next
// attempt, if there is to be one.
func countFault(record *contracts.TaskRecord, kind contracts.StageKind, err error) (pause time.Duration, again bool) {
	allowed, count := forFirstContact, &record.Faults
	switch {
	case retryable.IsOutage(err):
		allowed, count = forOutage, &record.Outages
	case !retryable.Is(err) && (kind == contracts.Execute || !isDiskFull(err)):
		return 0, false
	case kind == contracts.Publish:
		allowed = forPublish
	case leavesStaging(kind) || kind.Role() == contracts.TransformRole || isDiskFull(err):
		allowed = forKnownSystem
	}
	*count++
	return min(250*time.Millisecond<<min(*count-1, 8), allowed.longest), *count < allowed.attempts
}

// isDiskFull goes by the text as well, since DuckDB passes on no error number.
func isDiskFull(err error) bool {
	for _, full := range []error{syscall.ENOSPC, syscall.EDQUOT} {
		if errors.Is(err, full) || strings.Contains(strings.ToLower(err.Error()), full.Error()) {
			return true
		}
	}
	return false
}

// maxDeaths is how many workers a task may outlive.
func maxDeaths(kind contracts.StageKind) int {
	if kind == contracts.Publish {
		return 64
	}
	return 12
}

// suspectAfter is the number of deaths from which a task may be their cause.
const suspectAfter = 2

// quarantine keeps a suspect from sharing its process with another suspect, so that further deaths count
// against the guilty one alone, or with an exec, which would not survive one.
var quarantine sync.RWMutex

func admit(kind contracts.StageKind, deaths int) (leave func(), admitted bool) {
	switch {
	case deaths >= suspectAfter:
		return quarantine.Unlock, quarantine.TryLock()
	case kind == contracts.Execute:
		return quarantine.RUnlock, quarantine.TryRLock()
	default:
		return func() {}, true
	}
}
