// Package fault tells errors that may pass from those that will not. An unmarked error is final,
// so that bad data or bad SQL fails a run at once.
package fault

import "errors"

type passingError struct{ error }

func (e passingError) Unwrap() error { return e.error }

// Passing marks err as worth another attempt, such as a lost connection. Nil stays nil.
func Passing(err error) error {
	if err == nil {
		return nil
	}
	return passingError{err}
}

// IsPassing reports whether err, or one that it wraps, was marked by Passing.
func IsPassing(err error) bool { return errors.As(err, new(passingError)) }
