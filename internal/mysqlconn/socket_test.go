package mysqlconn

import (
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// A trickle is the far end of a socket, from which a piece comes at each interval after a request.
type trickle struct {
	net.Conn
	piece    int
	interval time.Duration

	asked              time.Time
	total, sent, reads int
}

func (t *trickle) Write(request []byte) (int, error) {
	t.asked, t.sent, t.reads = time.Now(), 0, 0
	return len(request), nil
}

func (t *trickle) Read(buffer []byte) (int, error) {
	time.Sleep(time.Until(t.asked.Add(time.Duration(t.sent/t.piece+1) * t.interval)))
	n := min(len(buffer), t.total-t.sent, int(time.Since(t.asked)/t.interval)*t.piece-t.sent)
	t.sent, t.reads = t.sent+n, t.reads+1
	return n, nil
}

func TestSocketWakesSeldomAndEndsOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &trickle{piece: 200, interval: 50 * time.Microsecond}
		conn, buffer := &socket{Conn: server}, make([]byte, 32<<10)
		for _, c := range []struct {
			name              string
			pieces, mostReads int
			mostDelay         time.Duration
		}{
			{"the first reply", 2000, 2000, 0},
			{"one like it", 2000, 120, 0},
			{"a shorter one", 100, 60, 50 * server.interval},
			{"a single piece", 1, 1, 0},
		} {
			server.total = c.pieces * server.piece
			_, _ = conn.Write([]byte("request"))
			for server.sent < server.total {
				_, _ = conn.Read(buffer)
			}
			if delay := time.Since(server.asked) - time.Duration(c.pieces)*server.interval; server.reads > c.mostReads || delay > c.mostDelay {
				t.Errorf("%s took %d reads and came %s late", c.name, server.reads, delay)
			}
		}
	})
}
