package config

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// Redis is the `redis` section. A value with only URL set has every default.
type Redis struct {
	// URL may be empty with Sentinel. If not, it gives the master's user, password, database and scheme.
	URL      string        `yaml:"url"`
	Sentinel RedisSentinel `yaml:"sentinel"`
	TLS      RedisTLS      `yaml:"tls"`
	// Rate is in keys a second, and 0 for no limit.
	Rate int `yaml:"rate"`
	// Displace is nil unless set; see DisplaceShare.
	Displace *RedisShare `yaml:"displace"`
	// Timeout is 0 unless set; see ReplyTimeout.
	Timeout Duration `yaml:"timeout"`
}

// RedisSentinel names the Sentinels that know the master. The user and password are the Sentinels' own.
type RedisSentinel struct {
	Master   string   `yaml:"master"`
	Addrs    []string `yaml:"addrs"`
	Username string   `yaml:"username"`
	Password string   `yaml:"password"`
}

// RedisTLS adds to a rediss:// URL. CA, Cert and Key are paths of PEM files.
type RedisTLS struct {
	CA         string `yaml:"ca"`
	Cert       string `yaml:"cert"`
	Key        string `yaml:"key"`
	ServerName string `yaml:"server_name"`
}

// A RedisShare is a part of a master's data from 0 to 1, written as a percentage.
type RedisShare float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *RedisShare) UnmarshalText(text []byte) error {
	number, isPercentage := strings.CutSuffix(string(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= 100; !isPercentage || err != nil || !inRange {
		return fmt.Errorf("%q is not a share; write one from 0%% to 100%%", text)
	}
	*s = RedisShare(percent / 100)
	return nil
}

// DisplaceShare is the part of the application's data that a load may push out under an LRU or LFU policy.
func (r Redis) DisplaceShare() float64 {
	if r.Displace == nil {
		return 0.1
	}
	return float64(*r.Displace)
}

// ReplyTimeout bounds the wait for a connection or a reply.
func (r Redis) ReplyTimeout() time.Duration { return cmp.Or(r.Timeout.Std(), 5*time.Second) }

// Redis returns the `redis` section. The URL is checked when it is opened.
func (f *File) Redis() (Redis, error) {
	var section Redis
	if err := f.decode("redis", &section); err != nil {
		return section, err
	}
	section.URL = strings.TrimSpace(section.URL)
	switch {
	case section.URL == "" && !f.Has("redis.sentinel"):
		return section, f.invalid("redis.url", "is missing or empty; give one such as redis://HOST:6379")
	case section.Rate < 0:
		return section, f.invalid("redis.rate", "is %d; give the keys a second, or leave it out for no limit", section.Rate)
	case f.Has("redis.timeout") && section.Timeout == 0:
		return section, f.invalid("redis.timeout", "is 0; give a time such as 5s")
	case (section.TLS.Cert == "") != (section.TLS.Key == ""):
		return section, f.invalid("redis.tls", "has only one of cert and key; a client certificate needs both")
	}
	for _, path := range []*string{&section.TLS.CA, &section.TLS.Cert, &section.TLS.Key} {
		if *path != "" {
			*path = f.resolve(*path)
		}
	}
	return section, f.checkRedisSentinel(section.Sentinel)
}

func (f *File) checkRedisSentinel(sentinel RedisSentinel) error {
	if f.Has("redis.sentinel") && (sentinel.Master == "" || len(sentinel.Addrs) == 0) {
		return f.invalid("redis.sentinel", `needs both master and addrs, such as {master: mymaster, addrs: ["HOST:26379"]}`)
	}
	for i, addr := range sentinel.Addrs {
		// The address is not quoted, since a URL with a password is the likely mistake.
		host, port, _ := net.SplitHostPort(addr)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.Contains(host, "@") {
			return f.invalid("redis.sentinel.addrs", "has something other than HOST:PORT in place %d; a password goes in redis.sentinel.password", i+1)
		}
	}
	return nil
}
