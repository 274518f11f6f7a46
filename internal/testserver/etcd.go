package testserver

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// An Etcd is a cluster of one member.
type Etcd struct {
	*Process
	Addr string
}

// StartEtcd starts a member that also takes clients at moreURLs, with extra command-line settings.
func StartEtcd(t testing.TB, moreURLs []string, args ...string) *Etcd {
	t.Helper()
	dir, server := t.TempDir(), &Etcd{Addr: Loopback(FreePort(t))}
	peer := "http://" + Loopback(FreePort(t))
	cmd := exec.Command(Program(t, "etcd", "etcd"), append([]string{
		"--name", "only", "--data-dir", filepath.Join(dir, "data"),
		"--listen-client-urls", strings.Join(append([]string{server.URL()}, moreURLs...), ","), "--advertise-client-urls", server.URL(),
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "only=" + peer,
	}, args...)...)
	server.Process = Start(t, cmd, dir, func() error {
		response, err := http.Get(server.URL() + "/health")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("/health answers %s", response.Status)
		}
		return nil
	})
	return server
}

// URL is the member's address as a config gives it.
func (e *Etcd) URL() string { return "http://" + e.Addr }
