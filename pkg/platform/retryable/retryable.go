// Package retryable marks the errors that are worth another attempt. An unmarked error is final,
// so that bad data or bad SQL fails a run at once.
package retryable

import "errors"

type retryableError struct{ error }

func (e retryableError) Unwrap() error { return e.error }

// Mark marks err as worth another attempt, such as a lost connection. Nil stays nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return retryableError{err}
}

// Is reports whether err, or one that it wraps, was marked as retryable.
func Is(err error) bool { return errors.As(err, new(retryableError)) }

type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// Outage marks err as a retryable failure of Millrace's own NATS or object store. Such a failure says nothing
// about the job or the settings, so workers retry it for longer.
func Outage(err error) error { return Mark(outageError{err}) }

// IsOutage reports whether err, or one that it wraps, was marked by Outage.
func IsOutage(err error) bool { return errors.As(err, new(outageError)) }
