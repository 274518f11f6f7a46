package testserver

import (
	"fmt"
	"strings"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// A RedisProxy stands between clients and a server on loopback, and spoils the replies when told to.
type RedisProxy struct {
	Addr  string
	proxy *toxiproxy.Proxy
}

// StartRedisProxy passes everything to and from upstream, a HOST:PORT, until told otherwise.
func StartRedisProxy(t testing.TB, upstream string) *RedisProxy {
	t.Helper()
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "redis", Loopback(0), upstream)
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Stop)
	return &RedisProxy{Addr: proxy.Listen, proxy: proxy}
}

// URL is the proxy's address as a config gives it.
func (p *RedisProxy) URL() string { return "redis://" + p.Addr }

// DropReplies lets commands through and loses their replies. Heal then closes the connections.
func (p *RedisProxy) DropReplies(t testing.TB) {
	t.Helper()
	p.spoil(t, "timeout", "timeout", 0)
}

// CutAfter closes each connection once it has carried this many more bytes of replies.
func (p *RedisProxy) CutAfter(t testing.TB, bytes int) {
	t.Helper()
	p.spoil(t, "limit_data", "bytes", int64(bytes))
}

// Delay holds each reply back.
func (p *RedisProxy) Delay(t testing.TB, delay time.Duration) {
	t.Helper()
	p.spoil(t, "latency", "latency", delay.Milliseconds())
}

// Heal ends every fault.
func (p *RedisProxy) Heal(t testing.TB) { p.proxy.Toxics.ResetToxics(t.Context()) }

func (p *RedisProxy) spoil(t testing.TB, toxic, attribute string, value int64) {
	t.Helper()
	description := fmt.Sprintf(`{"type": %q, "stream": "downstream", "attributes": {%q: %d}}`, toxic, attribute, value)
	if _, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(description)); err != nil {
		t.Fatal(err)
	}
}
