package mysqlconn

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"preheat/internal/testserver"
)

const noisyDSN = "PREHEAT_TEST_NOISY_DSN"

// The libraries' loggers take standard output and error at start-up, so only a parent process can listen.
func TestLibrariesPrintNothing(t *testing.T) {
	if dsn := os.Getenv(noisyDSN); dsn != "" {
		provokeLoggers(t, dsn)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{noisyDSN + "=" + testserver.SharedMySQL(t).NewDatabase(t).DSN}
	output, err := child.CombinedOutput()
	// A coverage build adds a line after the verdict.
	if err != nil || !strings.HasPrefix(string(output), "PASS\n") {
		t.Errorf("got %v and the output %q", err, output)
	}
}

// provokeLoggers does what gorm and the driver log by default: a slow query, a failed one and a lost connection.
func provokeLoggers(t *testing.T, dsn string) {
	t.Helper()
	session, other := readOnly(t, Options{DSN: dsn}), readOnly(t, Options{DSN: dsn})
	orm := session.pool.ORM(t.Context(), session.Conn)
	var id int
	if err := orm.Raw("SELECT CONNECTION_ID() + SLEEP(0.25)").Scan(&id).Error; err != nil {
		t.Fatal(err)
	}
	if err := orm.Exec("SELECT absent").Error; Code(err) != 1054 {
		t.Fatalf("a wrong query gave %v", err)
	}
	if _, err := other.ExecContext(t.Context(), fmt.Sprint("KILL ", id)); err != nil {
		t.Fatal(err)
	}
	// The server may send its farewell before it hangs up.
	for range 2 {
		if orm.Exec("DO SLEEP(5)").Error == nil {
			t.Fatal("the connection lives")
		}
	}
}
