package lock

import (
	"net"
	"sync/atomic"
	"time"
)

// zooKeeperHosts tries the members of an ensemble in turn. The library's own zk.HostProvider looks
// names up only once and fails if one is missing, and its handshake outwaits several leases.
type zooKeeperHosts struct {
	silenceLimit time.Duration
	addrs        []string
	next, failed int
	hangUp       *time.Timer
	conn         atomic.Pointer[net.Conn]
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
		h.conn.Store(&conn)
		h.hangUp = time.AfterFunc(h.silenceLimit, func() { _ = conn.Close() })
	}
	return conn, err
}

func (h *zooKeeperHosts) Connected() {
	h.hangUp.Stop()
	h.failed = 0
}

// leaveIfSilent hangs up on the present member unless answered is called in time. The library then takes the session
// to the next one; left alone, it would wait for up to two thirds of the session after the last ping, and so past the lease.
func (h *zooKeeperHosts) leaveIfSilent() (answered func() bool) {
	conn := h.conn.Load()
	return time.AfterFunc(h.silenceLimit, func() {
		if conn != nil && len(h.addrs) > 1 {
			_ = (*conn).Close()
		}
	}).Stop
}
