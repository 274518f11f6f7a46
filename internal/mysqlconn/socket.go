package mysqlconn

import (
	"context"
	"net"
	"time"
)

const (
	// Timers do not keep to less than minPause.
	minPause, maxPause = time.Millisecond, 25 * time.Millisecond
	// pauseBytes is the most that should arrive during a pause. TCP's buffers hold it, so the server never waits.
	pauseBytes = 64 << 10
)

// A socket lets a reply that trickles in collect before it reads on. A server sends the result of each
// statement by itself, and to wake for every one costs both sides a good part of what the statement does.
type socket struct {
	net.Conn
	// asked is when the request was sent, and drained when all that had arrived was last read.
	asked, drained time.Time
	// These count the bytes of the last reply, of this one, and of this one when it was drained.
	expected, arrived, arrivedThen int
	pause                          time.Duration
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	// A Unix socket holds only a few hundred writes, however small.
	if err != nil || network == "unix" {
		return conn, err
	}
	return &socket{Conn: conn}, nil
}

func (s *socket) Write(request []byte) (int, error) {
	if s.arrived > 0 {
		now := time.Now()
		*s = socket{Conn: s.Conn, asked: now, drained: now, expected: s.arrived}
	}
	return s.Conn.Write(request)
}

// Read pauses for half of what is left of a reply like the last one, so as to be awake at its end.
// In case this one is shorter, the pause is also within half of the time that it has taken.
func (s *socket) Read(buffer []byte) (int, error) {
	if s.pause >= minPause {
		time.Sleep(s.pause)
	}
	n, err := s.Conn.Read(buffer)
	s.arrived, s.pause = s.arrived+n, 0
	if 0 < n && n < len(buffer) && s.arrived < s.expected {
		now := time.Now()
		perByte := now.Sub(s.drained) / time.Duration(s.arrived-s.arrivedThen)
		s.pause = min(maxPause, now.Sub(s.asked)/2, perByte*time.Duration(min(pauseBytes, (s.expected-s.arrived)/2)))
		s.drained, s.arrivedThen = now, s.arrived
	}
	return n, err
}
