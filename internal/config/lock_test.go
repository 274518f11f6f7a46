package config

import (
	"testing"
	"time"
)

func TestLockSection(t *testing.T) {
	t.Setenv("LOCK_URL", " redis://a\n")
	const ttl, wait = Duration(15 * time.Second), Duration(10 * time.Minute)
	read := sectionReader[Lock]((*File).Lock)
	read.accepts(t, map[string]Lock{
		"":                                 {Backend: LockRedis, TTL: ttl, Wait: wait},
		"lock: {ttl: 2s, wait: 0}":         {Backend: LockRedis, TTL: Duration(2 * time.Second)},
		"lock: {urls: '${LOCK_URL}'}":      {Backend: LockRedis, URLs: []string{"redis://a"}, TTL: ttl, Wait: wait},
		"lock: {backend: etcd, urls: [a]}": {Backend: LockEtcd, URLs: []string{"a"}, TTL: ttl, Wait: wait},
		"lock: {backend: mysql}\nmysql: {dsn: a}":                    {Backend: LockMySQL, URLs: []string{"a"}, TTL: ttl, Wait: wait},
		"lock: {backend: mysql, urls: b}\nmysql: {dsn: a}":           {Backend: LockMySQL, URLs: []string{"b"}, TTL: ttl, Wait: wait},
		"lock: {backend: mysql}\nmysql: {dsn: a, tls: {ca: ca.pem}}": {Backend: LockMySQL, URLs: []string{"a"}, TLS: TLS{CA: "/jobs/ca.pem"}, TTL: ttl, Wait: wait},
	})
	read.refuses(t, map[string]string{
		"lock: {tls: {ca: a}}":                                   "applies only to",
		"lock: {urls: a, tls: {cert: a}}":                        "needs both",
		"lock: {backend: consul}":                                "choose redis, redlock",
		"lock: {ttl: 0}":                                         "lock.ttl is 0s",
		"lock: {wait: -1s}":                                      "lock.wait",
		"lock: {urls: [s3cret, b]}":                              "set lock.backend to redlock",
		"lock: {urls: ['']}":                                     "empty entry",
		"lock: {backend: redlock, urls: [s3cret, b]}":            "3 or more",
		"lock: {backend: redlock, urls: [s3cret, b, 's3cret ']}": "entries 1 and 3",
		"lock: {backend: mysql}":                                 "DSN of one",
		"lock: {backend: etcd}":                                  "etcd cluster",
		"lock: {backend: zookeeper}":                             "ZooKeeper ensemble",
	})
}
