package mysqlconn

import (
	"context"
	"net"
	"syscall"
	"time"
)

const (
	// Timers do not keep to less than minPause.
	minPause, maxPause = time.Millisecond, 25 * time.Millisecond
	// pauseBytes is the most that should arrive during a pause. TCP's buffers hold it, so the server never waits.
	pauseBytes = 64 << 10
	// A pause is within this part of the time that its reply has taken, which bounds what it can add to that.
	pauseShare = 8
	// One long result comes in larger pieces than smallPiece.
	smallPiece = 4 << 10
)

// A socket lets a reply that trickles in collect before it reads on. A server sends the result of each
// statement by itself, and to wake for every one costs both sides a good part of what the statement does.
type socket struct {
	net.Conn
	// asked is when the request was sent, and drained when all that had arrived was last read.
	asked, drained time.Time
	// arrived counts the bytes since then.
	arrived   int
	trickling bool
	pause     time.Duration
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	// A Unix socket holds only a few hundred writes, however small.
	if err != nil || network == "unix" {
		return conn, err
	}
	now := time.Now()
	return &socket{Conn: conn, asked: now, drained: now}, nil
}

func (s *socket) Write(request []byte) (int, error) {
	now := time.Now()
	s.asked, s.drained, s.arrived, s.trickling, s.pause = now, now, 0, false, 0
	return s.Conn.Write(request)
}

func (s *socket) Read(buffer []byte) (int, error) {
	if s.pause >= minPause {
		// The runtime's poller would still wake for each piece.
		s.wakeFrom(pauseBytes)
		time.Sleep(s.pause)
		s.wakeFrom(1)
	}
	n, err := s.Conn.Read(buffer)
	s.arrived, s.pause = s.arrived+n, 0
	if 0 < n && n < len(buffer) {
		now := time.Now()
		if s.trickling = s.trickling || s.arrived < smallPiece; s.trickling {
			filling := now.Sub(s.drained) / time.Duration(s.arrived) * pauseBytes
			s.pause = min(maxPause, filling, max(minPause, now.Sub(s.asked)/pauseShare))
		}
		s.drained, s.arrived = now, 0
	}
	return n, err
}

// wakeFrom sets how many bytes make the socket readable. It fails only on a closed socket, which the next read reports.
func (s *socket) wakeFrom(bytes int) {
	if tcp, ok := s.Conn.(*net.TCPConn); ok {
		raw, _ := tcp.SyscallConn()
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes) })
	}
}
