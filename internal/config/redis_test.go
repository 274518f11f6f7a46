package config_test

import (
	"strings"
	"testing"
	"time"

	"preheat/internal/config"
)

func redisSection(t *testing.T, text string) (config.Redis, error) {
	t.Helper()
	file, err := config.Parse("/etc/job/preheat.yaml", []byte("redis: "+text))
	if err != nil {
		t.Fatal(err)
	}
	return file.Redis()
}

func TestRedisSection(t *testing.T) {
	plain, err := redisSection(t, `{url: "redis://cache\n"}`)
	if err != nil || plain.URL != "redis://cache" || plain.DisplaceShare() != 0.1 || plain.ReplyTimeout() != 5*time.Second {
		t.Errorf("defaults: %+v, %v", plain, err)
	}
	full, err := redisSection(t, `{sentinel: {master: m, addrs: "a:26379"}, tls: {ca: ca.pem}, displace: 0%, timeout: 1s, rate: 7}`)
	if err != nil || full.TLS.CA != "/etc/job/ca.pem" || full.DisplaceShare() != 0 || full.ReplyTimeout() != time.Second ||
		full.Rate != 7 || full.Sentinel.Addrs[0] != "a:26379" {
		t.Errorf("every setting: %+v, %v", full, err)
	}
}

func TestRedisSectionRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                                                    "redis.url is missing",
		`{url: x, rate: -1}`:                                    "redis.rate is -1",
		`{url: x, timeout: 0s}`:                                 "redis.timeout is 0",
		`{url: x, displace: 0.1}`:                               "from 0% to 100%",
		`{url: x, displace: 101%}`:                              "from 0% to 100%",
		`{url: x, displace: NaN%}`:                              "from 0% to 100%",
		`{url: x, tls: {cert: a}}`:                              "needs both",
		`{sentinel: {master: m}}`:                               "needs both master and addrs",
		`{sentinel: {addrs: ["a:1"]}}`:                          "needs both master and addrs",
		`{sentinel: {master: m, addrs: [":26379"]}}`:            "HOST:PORT in place 1",
		`{sentinel: {master: m, addrs: ["a:1", "secret@b:1"]}}`: "HOST:PORT in place 2",
	} {
		if _, err := redisSection(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
