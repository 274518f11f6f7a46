package testserver_test

import (
	"testing"

	"preheat/internal/testserver"
)

func TestRedisRestartsEmpty(t *testing.T) {
	server := testserver.StartRedis(t)
	if err := server.Client.Set(t.Context(), "k", "v", 0).Err(); err != nil {
		t.Fatal(err)
	}
	server.Restart(t)
	if size, err := server.Client.DBSize(t.Context()).Result(); size != 0 || err != nil {
		t.Fatalf("after a restart: %d keys, %v", size, err)
	}
}

func TestDatabasesAreApart(t *testing.T) {
	server := testserver.StartMySQL(t)
	server.NewDatabase(t, "CREATE TABLE a (id INT)")
	if _, err := server.NewDatabase(t).Exec("SELECT 1 FROM a"); err == nil {
		t.Fatal("one test's table is visible to another")
	}
}
