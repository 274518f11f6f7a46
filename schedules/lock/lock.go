// Package lock lets one warmer of a job work at a time. The waiting and the
// watchdog are the same everywhere; a back end only takes, renews and releases.
package lock

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"preheat/internal/config"
	"preheat/internal/redisconn"
	"preheat/pipeline"
)

// A backend is the place where a job's lock is kept. Its calls return promptly once ctx ends.
type backend interface {
	// claim begins one owner's dealings with the lock, without reaching the server.
	claim(token string) claim
	// holder returns nil when the lock is free.
	holder(ctx context.Context) (*pipeline.Holder, error)
	// refused reports whether err is an answer that no retry will change, such as a wrong password.
	refused(err error) bool
	close() error
}

// A claim is used by one goroutine at a time. A lease counts from before the call that won or renewed it.
type claim interface {
	// take makes one attempt, and returns errTaken if another has the lock.
	// It succeeds if an earlier attempt, whose reply was lost, already has.
	take(ctx context.Context) (lease time.Duration, err error)
	// renew wraps errGone if the lock is known to be lost. Its ctx lasts as long as the lease.
	renew(ctx context.Context) error
	// release frees the lock if this claim has it, and ends the claim.
	release(ctx context.Context) error
}

var (
	errTaken = errors.New("the lock is taken, though nobody can be found who holds it")
	errGone  = errors.New("the server no longer has it under this run's name")
)

// A Lock is a pipeline.Lock on any back end. It may be acquired again and again, and is not re-entrant.
type Lock struct {
	backend   backend
	kind      config.LockBackend
	ttl, wait time.Duration
	log       *slog.Logger
}

// New returns the job's lock without reaching any server. The cache's client is
// used for the redis back end without urls, and stays the caller's to close.
func New(job string, section config.Lock, cache redis.UniversalClient, observer pipeline.Observer) (*Lock, error) {
	backend, err := newBackend(job, section, cache)
	if err != nil {
		return nil, err
	}
	return &Lock{backend: backend, kind: section.Backend, ttl: section.TTL.Std(), wait: section.Wait.Std(), log: observer.Log}, nil
}

func newBackend(job string, section config.Lock, cache redis.UniversalClient) (backend, error) {
	name, ttl := redisconn.Key(job, "lock"), section.TTL.Std()
	switch {
	case section.Backend != config.LockRedis:
		return nil, pipeline.Usagef("lock.backend is %q; choose redis", section.Backend)
	case len(section.URLs) == 0:
		return &redisLock{redisServer: &redisServer{client: cache}, key: name, ttl: ttl}, nil
	}
	return &redisLock{redisServer: &redisServer{url: section.URLs[0]}, key: name, ttl: ttl}, nil
}

// Acquire implements pipeline.Lock.
func (l *Lock) Acquire(ctx context.Context) (context.Context, func(), error) {
	claim := l.backend.claim(newToken())
	won, err := l.waitFor(ctx, claim)
	if err != nil {
		// An attempt that seemed to fail may have reached the server.
		_ = l.release(ctx, claim)
		return nil, nil, err
	}
	held, release := l.hold(ctx, claim, won)
	return held, release, nil
}

// Holder implements pipeline.Lock.
func (l *Lock) Holder(ctx context.Context) (*pipeline.Holder, error) {
	ctx, cancel := context.WithTimeout(ctx, max(attemptLimit(l.ttl), 5*time.Second))
	defer cancel()
	holder, err := l.backend.holder(ctx)
	if err != nil {
		return nil, l.unusable(err)
	}
	return holder, nil
}

// Close ends the lock's own connections. Release the lock first.
func (l *Lock) Close() error { return l.backend.close() }

// release is brief, since a signal may be waiting on it and the lease runs out anyway.
func (l *Lock) release(ctx context.Context, claim claim) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	return claim.release(ctx)
}

func (l *Lock) unusable(cause error) error {
	if isUsage(cause) {
		return cause
	}
	return fmt.Errorf("the %s lock is out of reach: %w", l.kind, cause)
}

// attemptLimit bounds one request, so that a dead connection leaves time to try another.
func attemptLimit(ttl time.Duration) time.Duration { return min(ttl/3, 5*time.Second) }

// newToken names this process, and is never the same twice.
func newToken() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s (pid %d)#%s", host, os.Getpid(), rand.Text())
}

func ownerOf(token string) string {
	owner, _, _ := strings.Cut(token, "#")
	return owner
}
