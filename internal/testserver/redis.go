package testserver

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// A Redis is a standalone server without persistence.
type Redis struct {
	*Process
	Addr   string
	Port   int
	Client *redis.Client
	dir    string
	args   []string
}

// StartRedis starts a server with extra command-line settings.
// PREHEAT_TEST_REDIS names the tool set to take it from.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	return startRedisOn(t, FreePort(t), nil, args)
}

// startRedisOn puts lead, such as a config file, before all settings.
func startRedisOn(t testing.TB, port int, lead, args []string) *Redis {
	t.Helper()
	server := &Redis{Addr: Loopback(port), Port: port, dir: ShortTempDir(t)}
	server.args = slices.Concat(lead, []string{"--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--dir", server.dir}, args)
	if lead == nil {
		server.args = append([]string{"--save", "", "--repl-diskless-sync-delay", "0", "--repl-ping-replica-period", "1"}, server.args...)
	}
	server.Client = redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { _ = server.Client.Close() })
	server.start(t)
	return server
}

// URL is the server's address as a config gives it.
func (r *Redis) URL() string { return "redis://" + r.Addr }

// Restart kills the server and starts an empty one on the same port.
func (r *Redis) Restart(t testing.TB) {
	t.Helper()
	r.Kill()
	r.start(t)
}

func (r *Redis) start(t testing.TB) {
	t.Helper()
	program := Program(t, cmp.Or(os.Getenv("PREHEAT_TEST_REDIS"), "redis"), "redis-server", "valkey-server")
	r.Process = Start(t, exec.Command(program, r.args...), r.dir, Listening(r.Addr))
}

// Do runs a command that must succeed.
func (r *Redis) Do(t testing.TB, args ...any) any {
	t.Helper()
	reply, err := r.Client.Do(t.Context(), args...).Result()
	if err != nil {
		t.Fatalf("%v on %s: %v", args[:min(len(args), 4)], r.Addr, err)
	}
	return reply
}

// Info returns a field of a section of INFO, such as ("Replication", "role"), or "" if the server does not answer.
func (r *Redis) Info(t testing.TB, section, field string) string {
	return r.Client.InfoMap(t.Context(), section).Item(section, field)
}

// StartReplica starts a replica of r, and waits until it has r's data.
func (r *Redis) StartReplica(t testing.TB, args ...string) *Redis {
	t.Helper()
	replica := StartRedis(t, append([]string{"--replicaof", "127.0.0.1", strconv.Itoa(r.Port)}, args...)...)
	replica.awaitSync(t)
	return replica
}

func (r *Redis) awaitSync(t testing.TB) {
	t.Helper()
	awaitRedis(t, fmt.Sprintf("%s to be in sync", r.Addr), func() bool { return r.Info(t, "Replication", "master_link_status") == "up" })
}

func awaitRedis(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(startLimit); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Listening is a readiness check that passes once addr accepts connections.
func Listening(addr string) func() error {
	return func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
