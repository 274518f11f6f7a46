package testserver

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
)

// A Redis is a standalone server without persistence.
type Redis struct {
	*Process
	Addr   string
	Client *redis.Client
	dir    string
	args   []string
}

// StartRedis starts a server with extra command-line settings.
// PREHEAT_TEST_REDIS names the tool set to take it from.
func StartRedis(t testing.TB, args ...string) *Redis {
	t.Helper()
	port := FreePort(t)
	server := &Redis{Addr: Loopback(port), dir: ShortTempDir(t)}
	server.args = append([]string{"--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--dir", server.dir, "--save", ""}, args...)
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
