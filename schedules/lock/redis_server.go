package lock

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"preheat/internal/config"
	"preheat/internal/redisconn"
	"preheat/pipeline"
)

// A redisServer is the cache's client, or a URL that is opened when first needed, since it may be down for now.
type redisServer struct {
	url    string
	mutex  sync.Mutex
	client redis.UniversalClient
}

func (s *redisServer) open(ctx context.Context) (redis.UniversalClient, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.client != nil {
		return s.client, nil
	}
	client, err := redisconn.Open(ctx, config.Redis{URL: s.url})
	if isUsage(err) {
		return nil, pipeline.Usagef("%s", strings.ReplaceAll(err.Error(), "redis.url", "an entry of lock.urls"))
	}
	s.client = client
	return client, err
}

// run returns as soon as ctx ends.
func (s *redisServer) run(ctx context.Context, script *redis.Script, key string, args ...any) (*redis.Cmd, error) {
	client, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	var reply *redis.Cmd
	err = redisconn.Promptly(ctx, func() error {
		reply = script.Run(ctx, client, []string{key}, args...)
		return reply.Err()
	})
	if err != nil {
		return nil, err
	}
	return reply, nil
}

func (s *redisServer) close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.url == "" || s.client == nil {
		return nil
	}
	return s.client.Close()
}

func isUsage(err error) bool {
	_, ok := errors.AsType[*pipeline.UsageError](err)
	return ok
}

// redisRefused goes by the text, since an error from opening wraps nothing that might hold a password.
func redisRefused(err error) bool {
	return isUsage(err) || slices.ContainsFunc([]string{"NOAUTH", "WRONGPASS", "NOPERM", "WRONGTYPE"},
		func(code string) bool { return strings.Contains(err.Error(), code) })
}
