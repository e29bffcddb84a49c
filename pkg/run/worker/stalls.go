package worker

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

const defaultStallTimeout = time.Hour

// stallsOf says what becomes of an attempt that waits for another system. Only a read is stopped: to stop an exec
// or a publish would leave it in doubt.
func (w worker) stallsOf(attempt *Attempt) stall.Task {
	return stall.Task{
		Timeout:   attempt.Job.StallTimeout.Or(defaultStallTimeout),
		Stoppable: attempt.Kind().Role() == contracts.ReaderRole,
		Idle:      w.slot.setIdle,
		Resume:    w.slot.resume,
		Warn:      func(ctx context.Context, text string) { w.warnOfStall(ctx, attempt, text) },
	}
}

// warnOfStall logs a wait, and adds it to the run's warnings if it is the step's first.
func (w worker) warnOfStall(ctx context.Context, attempt *Attempt, text string) {
	step := stepOf(attempt.Record, attempt.Task)
	w.Log.Warn("the step "+text, "run", attempt.Run, "step", step)
	subject := fmt.Sprintf("step %q ", step)
	isEarlierWait := func(warning string) bool { return strings.HasPrefix(warning, subject+"has waited") }
	_, err := w.State.UpdateRun(ctx, attempt.Run, func(run *contracts.Run) {
		if !slices.ContainsFunc(run.Warnings, isEarlierWait) {
			run.Warnings = append(run.Warnings, subject+text)
		}
	})
	if err != nil && ctx.Err() == nil {
		w.Log.Warn("cannot add a warning to the run", "run", attempt.Run, "error", err)
	}
}
