package cli

import (
	"errors"

	"preheat/pipeline"
)

const exitCodeHelp = `Exit codes:
  0    done, or already done by another
  1    failed
  2    wrong usage or config
  3    verify found the cache wanting
  4    only the hottest part fitted
  75   the lock was still held after lock.wait
  130  stopped by SIGINT (143: SIGTERM)`

// Errors that have an exit code of their own.
var (
	ErrCacheWanting = errors.New("the cache does not match the snapshot")
	ErrPartial      = errors.New("only the hottest part fitted")
)

func exitCode(err error) int {
	if stop, ok := errors.AsType[signalError](err); ok {
		return 128 + int(stop.signal)
	}
	if _, ok := errors.AsType[*pipeline.UsageError](err); ok {
		return 2
	}
	if _, ok := errors.AsType[*pipeline.LockedError](err); ok {
		return 75
	}
	switch {
	case errors.Is(err, ErrCacheWanting):
		return 3
	case errors.Is(err, ErrPartial):
		return 4
	}
	return 1
}
