// Package refusal marks the errors that are the caller's to mend, each with the HTTP status that says so.
package refusal

import (
	"errors"
	"fmt"
	"net/http"
)

type refused struct {
	error
	status int
}

func (e refused) Unwrap() error { return e.error }

func with(status int) func(format string, args ...any) error {
	return func(format string, args ...any) error { return refused{fmt.Errorf(format, args...), status} }
}

// Each makes an error as fmt.Errorf does.
var (
	Invalidf      = with(http.StatusUnprocessableEntity)
	NotFoundf     = with(http.StatusNotFound)
	Conflictf     = with(http.StatusConflict)
	Unauthorizedf = with(http.StatusUnauthorized)
	Forbiddenf    = with(http.StatusForbidden)
	// Dependencyf is for a failure of a system that the caller named.
	Dependencyf = with(http.StatusFailedDependency)
	TooManyf    = with(http.StatusTooManyRequests)
)

// Status is that of the refusal that err wraps, or 0.
func Status(err error) int {
	found, _ := errors.AsType[refused](err)
	return found.status
}
