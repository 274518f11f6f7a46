package testserver

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreePort returns a loopback port on which nothing listens, and which no other test gets while this one runs,
// in any process. It lies below the ports that the system gives to clients, and so does its Redis cluster bus port.
func FreePort(t testing.TB) int {
	t.Helper()
	const lowest, busOffset = 12_000, 10_000
	for range 1000 {
		port := lowest + rand.IntN(busOffset)
		// The UDP port of the same number serves as the reservation.
		reservation, err := net.ListenPacket("udp", Loopback(port))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = reservation.Close() })
		if isFree(port) && isFree(port+busOffset) {
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}

func isFree(port int) bool {
	listener, err := net.Listen("tcp", Loopback(port))
	return err == nil && listener.Close() == nil
}

func freePorts(t testing.TB, n int) []int {
	ports := make([]int, n)
	for i := range ports {
		ports[i] = FreePort(t)
	}
	return ports
}

// Loopback returns the address of a port on 127.0.0.1.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
