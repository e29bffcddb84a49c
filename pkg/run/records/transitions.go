package records

import (
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
)

// NotCreated is the status of a run that has no record yet. It is never stored.
const NotCreated contracts.Status = ""

// Cause is why a run's status changes.
type Cause string

// The causes. Their texts label the edges of the diagram in docs/run-states.md.
const (
	Launched         Cause = "it is submitted, due or retried"
	LaunchRefused    Cause = "a stored job or a backfill cannot start it"
	CancelledInQueue Cause = "it is cancelled while queued"
	DateTakenOver    Cause = "it never began, and another run takes its date"
	StagesCompleted  Cause = "every stage is complete"
	StoppedByFailure Cause = "it has failed or timed out, and has cleaned up"
	StoppedByCancel  Cause = "it was asked to stop, and has cleaned up"
)

type transition struct {
	from, to contracts.Status
	cause    Cause
}

// transitions lists every change of a run's status. None starts from a run that has ended: a retry is a new run.
var transitions = []transition{
	{from: NotCreated, to: contracts.Running, cause: Launched},
	{from: NotCreated, to: contracts.Failed, cause: LaunchRefused},
	{from: NotCreated, to: contracts.Cancelled, cause: CancelledInQueue},
	{from: NotCreated, to: contracts.Cancelled, cause: DateTakenOver},
	{from: contracts.Running, to: contracts.Succeeded, cause: StagesCompleted},
	{from: contracts.Running, to: contracts.Failed, cause: StoppedByFailure},
	{from: contracts.Running, to: contracts.Cancelled, cause: StoppedByCancel},
}

// ErrIllegalTransition means that a cause does not apply to a run in its present status.
var ErrIllegalTransition = errors.New("illegal change of a run's status")

// Transition gives a run the status that follows from a cause. Nothing else sets the status of a run that is stored.
//
// It changes only the value that it is given. The caller saves that at the revision that it read, so the change
// counts only if the stored run still has the status that it started from.
func Transition(run *contracts.Run, cause Cause) error {
	for _, allowed := range transitions {
		if allowed.from == run.Status && allowed.cause == cause {
			run.Status = allowed.to
			return nil
		}
	}
	return fmt.Errorf("%w: run %s has the status %q, to which %q does not apply",
		ErrIllegalTransition, run.ID, run.Status, cause)
}
