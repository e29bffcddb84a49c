package connector

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
)

// Executor runs the statements of an exec step.
type Executor interface {
	// Exec runs the statements in order on one session, with each :name bound as a value, and stops at
	// the first that fails, saying which. It repeats nothing. Its error is marked with retryable.Mark
	// only if no statement was sent.
	Exec(ctx context.Context, statements string, params map[string]contracts.Param, timezone string) error
}
