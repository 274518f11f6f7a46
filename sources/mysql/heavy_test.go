//go:build heavy

package mysql

import (
	"testing"

	"preheat/internal/testserver"
)

func TestSuiteOnMySQL(t *testing.T) {
	t.Parallel()
	server := testserver.StartMySQLFrom(t, "mysql")
	if server.IsMariaDB {
		t.Fatal("MySQL is not installed; `make test-all` installs it")
	}
	runSuite(t, server)
}
