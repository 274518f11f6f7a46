package lock

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/grpclog"

	"preheat/internal/config"
	"preheat/pipeline"
)

// An etcdLock is a key that holds its owner's token and ends with its owner's lease.
type etcdLock struct {
	settings clientv3.Config
	key      string
	ttl      time.Duration
}

var silenceGRPC = sync.OnceFunc(func() { grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, io.Discard)) })

func newEtcdLock(name string, section config.Lock) (*etcdLock, error) {
	cluster, err := parseMembers(section.URLs, []string{"http", "https", "etcd"}, "2379")
	if err != nil {
		return nil, err
	}
	silenceGRPC()
	// By default the pause between connections grows past any lease.
	reconnect := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: requestLimit}
	reconnect.Backoff.BaseDelay, reconnect.Backoff.MaxDelay = pollEvery, 5*pollEvery
	lock := &etcdLock{key: cluster.path + "/" + name, ttl: section.TTL.Std(), settings: clientv3.Config{
		Endpoints: cluster.addrs, Username: cluster.user, Password: cluster.password,
		Logger: zap.NewNop(), DialOptions: []grpc.DialOption{grpc.WithConnectParams(reconnect)},
	}}
	if cluster.scheme != "https" {
		if section.TLS != (config.TLS{}) {
			return nil, pipeline.Usagef("lock.tls is set, but lock.urls does not ask for TLS; begin each with https://")
		}
		return lock, nil
	}
	if lock.settings.TLS, err = section.TLS.Client("lock.tls"); err != nil {
		return nil, err
	}
	return lock, nil
}

func (e *etcdLock) claim(token string) claim { return &etcdClaim{etcdLock: e, token: token} }

func (e *etcdLock) refused(err error) bool {
	return errors.Is(err, rpctypes.ErrAuthFailed) || errors.Is(err, rpctypes.ErrPermissionDenied) || errors.Is(err, rpctypes.ErrUserEmpty)
}

func (e *etcdLock) close() error { return nil }

type etcdClaim struct {
	*etcdLock
	token  string
	client *clientv3.Client
	lease  clientv3.LeaseID
}

func (c *etcdClaim) connect(ctx context.Context) (err error) {
	if c.client != nil {
		return nil
	}
	// The client logs in under the context that it keeps for life.
	life, abandon := context.WithCancel(context.WithoutCancel(ctx))
	keep := context.AfterFunc(ctx, abandon)
	settings := c.settings
	settings.Context = life
	c.client, err = clientv3.New(settings)
	if !keep() {
		c.disconnect()
		return c.explain(context.Cause(ctx))
	}
	return err
}

func (c *etcdClaim) disconnect() {
	if c.client != nil {
		_ = c.client.Close()
		c.client = nil
	}
}

// explain stands in for the library, which reports any failure to connect as a deadline.
func (c *etcdClaim) explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errNoAnswer) {
		return fmt.Errorf("%w from %s, which may be down, lack a quorum, or need other lock.tls settings", errNoAnswer, strings.Join(c.settings.Endpoints, ", "))
	}
	return err
}

// read returns an empty token for a lock that is free.
func (c *etcdClaim) read(ctx context.Context) (token string, lease clientv3.LeaseID, err error) {
	if err := c.connect(ctx); err != nil {
		return "", 0, err
	}
	reply, err := c.client.Get(clientv3.WithRequireLeader(ctx), c.key)
	if err != nil || len(reply.Kvs) == 0 {
		return "", 0, c.explain(err)
	}
	return string(reply.Kvs[0].Value), clientv3.LeaseID(reply.Kvs[0].Lease), nil
}

// take reads first, so that waiting writes nothing to the cluster's log.
func (c *etcdClaim) take(ctx context.Context) (time.Duration, error) {
	token, lease, err := c.read(ctx)
	switch {
	case err != nil:
		return 0, err
	case token == c.token:
		c.lease = lease
		return c.ttl, c.renew(ctx)
	case token != "":
		return 0, errTaken
	}
	granted, err := c.client.Grant(ctx, wholeSeconds(c.ttl))
	if err != nil {
		return 0, c.explain(err)
	}
	c.lease = granted.ID
	reply, err := c.client.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision(c.key), "=", 0)).
		Then(clientv3.OpPut(c.key, c.token, clientv3.WithLease(c.lease))).Commit()
	if err == nil && !reply.Succeeded {
		err = errTaken
	}
	return c.ttl, c.explain(err)
}

func (c *etcdClaim) renew(ctx context.Context) error {
	// Requests go to the members in turn, so leave time to get past a silent one.
	ctx, cancel := context.WithTimeout(ctx, attemptLimit(c.ttl)/2)
	defer cancel()
	if _, err := c.client.KeepAliveOnce(clientv3.WithRequireLeader(ctx), c.lease); errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return fmt.Errorf("%w, since its lease has ended", errGone)
	} else if err != nil {
		return c.explain(err)
	}
	token, _, err := c.read(ctx)
	if err == nil && token != c.token {
		return errGone
	}
	return err
}

func (c *etcdClaim) holder(ctx context.Context) (string, time.Time, error) {
	token, _, err := c.read(ctx)
	return token, time.Time{}, err
}

func (c *etcdClaim) release(ctx context.Context) error {
	defer c.disconnect()
	if c.lease == clientv3.NoLease {
		return nil
	}
	_, err := c.client.Revoke(ctx, c.lease)
	return c.explain(err)
}
