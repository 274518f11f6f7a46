package testserver

import (
	"fmt"
	"strings"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// A Proxy stands between clients and a server on loopback, and spoils the replies when told to.
type Proxy struct {
	Addr  string
	proxy *toxiproxy.Proxy
}

// StartProxy passes everything to and from upstream, a HOST:PORT, until told otherwise.
func StartProxy(t testing.TB, upstream string) *Proxy {
	t.Helper()
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "proxy", Loopback(0), upstream)
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Stop)
	return &Proxy{Addr: proxy.Listen, proxy: proxy}
}

// RedisURL is the address, as a config gives it, of a proxy that stands before Redis.
func (p *Proxy) RedisURL() string { return "redis://" + p.Addr }

// DropReplies lets requests through and loses their replies. Heal then closes the connections.
func (p *Proxy) DropReplies(t testing.TB) {
	t.Helper()
	p.spoil(t, "timeout", "timeout", 0)
}

// CutAfter closes each connection once it has carried this many more bytes of replies.
func (p *Proxy) CutAfter(t testing.TB, bytes int) {
	t.Helper()
	p.spoil(t, "limit_data", "bytes", int64(bytes))
}

// Delay holds each reply back.
func (p *Proxy) Delay(t testing.TB, delay time.Duration) {
	t.Helper()
	p.spoil(t, "latency", "latency", delay.Milliseconds())
}

// Heal ends every fault.
func (p *Proxy) Heal(t testing.TB) { p.proxy.Toxics.ResetToxics(t.Context()) }

func (p *Proxy) spoil(t testing.TB, toxic, attribute string, value int64) {
	t.Helper()
	description := fmt.Sprintf(`{"type": %q, "stream": "downstream", "attributes": {%q: %d}}`, toxic, attribute, value)
	if _, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(description)); err != nil {
		t.Fatal(err)
	}
}
