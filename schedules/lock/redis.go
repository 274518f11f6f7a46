package lock

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"preheat/pipeline"
)

// Each script may be sent twice, after a lost reply, with the same effect.
var (
	// A full server lets a script that has begun with DEL go on, so that a run can still report, or unload.
	takeScript = redis.NewScript(`
		local owner = redis.call('GET', KEYS[1])
		if owner and owner ~= ARGV[1] then return 0 end
		redis.call('DEL', KEYS[1])
		redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
		return 1`)
	renewScript = redis.NewScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
		return redis.call('PEXPIRE', KEYS[1], ARGV[2])`)
	releaseScript = redis.NewScript(`
		if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
		return redis.call('DEL', KEYS[1])`)
	holderScript = redis.NewScript(`
		return {redis.call('GET', KEYS[1]) or '', tostring(redis.call('PTTL', KEYS[1]))}`)
)

// A redisLock is an expiring key that holds its owner's token.
type redisLock struct {
	*redisServer
	key string
	ttl time.Duration
}

func (r *redisLock) claim(token string) claim { return redisClaim{redisLock: r, token: token} }

func (r *redisLock) holder(ctx context.Context) (*pipeline.Holder, error) {
	token, expiresAt, err := r.read(ctx, r.key)
	if err != nil || token == "" {
		return nil, err
	}
	return &pipeline.Holder{Owner: ownerOf(token), ExpiresAt: expiresAt}, nil
}

// read returns an empty token for a lock that is free.
func (s *redisServer) read(ctx context.Context, key string) (token string, expiresAt time.Time, err error) {
	reply, err := s.run(ctx, holderScript, key)
	if err != nil {
		return "", time.Time{}, err
	}
	fields, err := reply.StringSlice()
	if err != nil {
		return "", time.Time{}, err
	}
	if left, err := time.ParseDuration(fields[1] + "ms"); err == nil && left >= 0 {
		expiresAt = time.Now().Add(left)
	}
	return fields[0], expiresAt, nil
}

func (r *redisLock) refused(err error) bool { return redisRefused(err) }

type redisClaim struct {
	*redisLock
	token string
}

func (c redisClaim) take(ctx context.Context) (time.Duration, error) {
	return c.ttl, c.ask(ctx, takeScript, errTaken)
}

func (c redisClaim) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, attemptLimit(c.ttl))
	defer cancel()
	return c.ask(ctx, renewScript, fmt.Errorf("%w, as after a flush, a failover or eviction", errGone))
}

func (c redisClaim) release(ctx context.Context) error { return c.ask(ctx, releaseScript, nil) }

// ask returns declined if the script answers 0.
func (c redisClaim) ask(ctx context.Context, script *redis.Script, declined error) error {
	reply, err := c.run(ctx, script, c.key, c.token, c.ttl.Milliseconds())
	if err == nil && reply.Val() == int64(0) {
		return declined
	}
	return err
}
