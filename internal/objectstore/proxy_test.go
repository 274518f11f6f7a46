//go:build heavy

package objectstore

import (
	"bufio"
	"io"
	"net"
	"testing"
)

// cuttingProxy passes on the head of the first answer on each connection and limit bytes more, then hangs up.
func cuttingProxy(t *testing.T, upstream string, limit int64) (addr string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, upstream, limit)
		}
	}()
	return listener.Addr().String()
}

func relay(client net.Conn, upstream string, limit int64) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, client) }()
	answer := bufio.NewReader(server)
	for line := ""; line != "\r\n" && err == nil; {
		line, err = answer.ReadString('\n')
		_, _ = io.WriteString(client, line)
	}
	_, _ = io.CopyN(client, answer, limit)
}
