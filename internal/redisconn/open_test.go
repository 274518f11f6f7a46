package redisconn_test

import (
	"testing"

	"preheat/internal/config"
	"preheat/internal/redisconn"
	"preheat/internal/testserver"
)

func TestOpensStandalone(t *testing.T) {
	client, err := redisconn.Open(t.Context(), config.Redis{URL: testserver.StartRedis(t).URL()})
	if err != nil {
		t.Fatal(err)
	}
	client.Close()
}
