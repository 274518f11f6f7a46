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

func TestSocketWakesSeldomAndAddsLittleTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const interval = 50 * time.Microsecond
		server := &trickle{interval: interval}
		conn, buffer := &socket{Conn: server}, make([]byte, 128<<10)
		for _, c := range []struct {
			name                     string
			piece, pieces, mostReads int
			mostDelay                time.Duration
		}{
			{"many statements", 200, 2000, 40, 2000 * interval / pauseShare},
			{"a few statements", 200, 3, 2, minPause},
			{"one short result", 200, 1, 1, 0},
			{"one long result", 16 << 10, 2000, 2000, 0},
			{"a fast stream of small pieces", 4000, 2000, 2000, 0},
		} {
			server.piece, server.total = c.piece, c.pieces*c.piece
			_, _ = conn.Write([]byte("request"))
			for server.sent < server.total {
				_, _ = conn.Read(buffer)
			}
			if delay := time.Since(server.asked) - time.Duration(c.pieces)*interval; server.reads > c.mostReads || delay > c.mostDelay {
				t.Errorf("%s took %d reads and came %s late", c.name, server.reads, delay)
			}
		}
	})
}
