package lock

import (
	"net"
	"time"
)

// zooKeeperHosts tries the members of an ensemble in turn. The library's own zk.HostProvider looks
// names up only once and fails if one is missing, and its handshake outwaits several leases.
type zooKeeperHosts struct {
	greetingLimit time.Duration
	addrs         []string
	next, failed  int
	hangUp        *time.Timer
}

func (h *zooKeeperHosts) Init(addrs []string) error {
	h.addrs = addrs
	return nil
}

func (h *zooKeeperHosts) Len() int { return len(h.addrs) }

func (h *zooKeeperHosts) Next() (addr string, allFailed bool) {
	allFailed = h.failed > 0 && h.failed%len(h.addrs) == 0
	h.next, h.failed = (h.next+1)%len(h.addrs), h.failed+1
	return h.addrs[h.next], allFailed
}

func (h *zooKeeperHosts) dial(network, addr string, limit time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout(network, addr, limit)
	if err == nil {
		h.hangUp = time.AfterFunc(h.greetingLimit, func() { _ = conn.Close() })
	}
	return conn, err
}

func (h *zooKeeperHosts) Connected() {
	h.hangUp.Stop()
	h.failed = 0
}
