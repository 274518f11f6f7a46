package testserver

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// An Etcd is one member of a cluster.
type Etcd struct {
	*Process
	Addr string
}

// StartEtcd starts a cluster of one member, which also takes clients at moreURLs, with extra command-line settings.
func StartEtcd(t testing.TB, moreURLs []string, args ...string) *Etcd {
	t.Helper()
	return startEtcd(t, 1, moreURLs, args)[0]
}

// StartEtcdCluster starts members that have a leader.
func StartEtcdCluster(t testing.TB, size int) []*Etcd {
	t.Helper()
	return startEtcd(t, size, nil, nil)
}

func startEtcd(t testing.TB, size int, moreURLs, args []string) []*Etcd {
	t.Helper()
	members, peers := make([]*Etcd, size), make([]string, size)
	for i := range members {
		peers[i] = fmt.Sprintf("member%d=http://%s", i, Loopback(FreePort(t)))
	}
	for i := range members {
		dir, member := t.TempDir(), &Etcd{Addr: Loopback(FreePort(t))}
		name, peer, _ := strings.Cut(peers[i], "=")
		cmd := exec.Command(Program(t, "etcd", "etcd"), append([]string{
			"--name", name, "--data-dir", filepath.Join(dir, "data"),
			"--listen-client-urls", strings.Join(append([]string{member.URL()}, moreURLs...), ","), "--advertise-client-urls", member.URL(),
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", strings.Join(peers, ","),
		}, args...)...)
		members[i] = member
		member.Process = Start(t, cmd, dir, allOnceStarted(members, (*Etcd).healthy))
	}
	return members
}

// URL is the member's address as a config gives it.
func (e *Etcd) URL() string { return "http://" + e.Addr }

func (e *Etcd) healthy() error {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(e.URL() + "/health")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("/health answers %s", response.Status)
	}
	return nil
}
