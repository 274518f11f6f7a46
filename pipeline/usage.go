package pipeline

import "fmt"

// A UsageError is a fault in the flags or the config, which no retry will mend.
type UsageError struct{ Cause error }

func (e *UsageError) Error() string { return e.Cause.Error() }
func (e *UsageError) Unwrap() error { return e.Cause }

// Usagef formats a UsageError. Give the setting, the value found and the remedy.
func Usagef(format string, args ...any) error {
	return &UsageError{Cause: fmt.Errorf(format, args...)}
}
