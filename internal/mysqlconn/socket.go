package mysqlconn

import (
	"context"
	"net"
	"time"
)

const (
	// Timers do not keep to less than minPause.
	minPause, maxPause = time.Millisecond, 10 * time.Millisecond
	// pauseBytes is what may arrive during a pause. Any socket's buffers hold it, so the server never waits.
	pauseBytes = 32 << 10
	// A pause is at most this part of the time that a reply has taken, which bounds what it can add to that.
	pauseShare = 8
)

// A socket lets a reply that trickles in collect before it reads on. A server sends the result of each statement
// by itself, and to wake for every one costs both sides about half as much as the statement does.
type socket struct {
	net.Conn
	// asked is when the request was sent, and drained when all that had arrived was last read.
	asked, drained time.Time
	// arrived counts the bytes since then.
	arrived int
	pause   time.Duration
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &socket{Conn: conn}, nil
}

func (s *socket) Write(request []byte) (int, error) {
	s.asked = time.Now()
	s.drained, s.arrived, s.pause = s.asked, 0, 0
	return s.Conn.Write(request)
}

func (s *socket) Read(buffer []byte) (int, error) {
	if s.pause >= minPause {
		time.Sleep(s.pause)
	}
	n, err := s.Conn.Read(buffer)
	s.arrived, s.pause = s.arrived+n, 0
	// The server's greeting comes unasked.
	if 0 < n && n < len(buffer) && !s.asked.IsZero() {
		now := time.Now()
		filling := now.Sub(s.drained) / time.Duration(s.arrived) * pauseBytes
		s.pause = min(maxPause, now.Sub(s.asked)/pauseShare, filling)
		s.drained, s.arrived = now, 0
	}
	return n, err
}
