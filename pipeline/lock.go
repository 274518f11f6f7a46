package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Lock lets one warmer of a job work at a time.
type Lock interface {
	// Acquire waits a bounded time for the lock, and returns a *LockedError if another still holds it.
	// The returned context ends before the lease does, with a cause that wraps ErrLockLost.
	// Release works after ctx has ended, too.
	Acquire(ctx context.Context) (held context.Context, release func(), err error)
	// Holder returns nil when the lock is free.
	Holder(ctx context.Context) (*Holder, error)
}

// A Holder is the owner of a lock.
type Holder struct {
	// Owner names the host and the process.
	Owner string `json:"owner"`
	// ExpiresAt is zero where a lock lasts as long as a session.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// ErrLockLost is wrapped by the cause of a held context that ended because the lock could not be kept.
var ErrLockLost = errors.New("the lock was lost")

// A LockedError means that the wait for the lock ran out.
type LockedError struct {
	Holder Holder
	Waited time.Duration
}

func (e *LockedError) Error() string {
	lease := ""
	if !e.Holder.ExpiresAt.IsZero() {
		lease = ", with a lease until " + e.Holder.ExpiresAt.UTC().Format(time.RFC3339)
	}
	return fmt.Sprintf("the lock is still held by %s after %s%s; let that run finish, or raise lock.wait",
		e.Holder.Owner, e.Waited, lease)
}

// A Schedule divides time into windows, each named by its scheduled instant.
type Schedule interface {
	// Window is the latest instant not after now, allowing a few seconds for a clock that runs behind.
	Window(now time.Time) time.Time
	// Next is the first instant after the given time.
	Next(after time.Time) time.Time
	// LongestGap is the longest time between two windows in the year after now.
	LongestGap(now time.Time) time.Duration
}
