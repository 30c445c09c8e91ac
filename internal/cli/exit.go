package cli

import (
	"fmt"
)

// Exit statuses other than success.
const (
	statusError        = 1
	statusUsage        = 2
	statusNotConverged = 3
	statusUnusual      = 4
	statusInterrupted  = 130
)

// exitError is an error that determines the exit status.
type exitError struct {
	status int
	error
}

func (e *exitError) Unwrap() error { return e.error }

func newExitError(status int, format string, args ...any) error {
	return &exitError{status, fmt.Errorf(format, args...)}
}

func newUsageError(format string, args ...any) error {
	return newExitError(statusUsage, format, args...)
}

// wrapUsageError wraps a non-nil err with statusUsage.
func wrapUsageError(err error) error {
	if err != nil {
		return newUsageError("%w", err)
	}
	return nil
}
