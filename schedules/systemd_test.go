//go:build heavy

package schedules_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"preheat/internal/testserver"
)

func systemdAnalyze(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(testserver.Program(t, "systemd", "systemd-analyze"), args...)
	cmd.Env = append(os.Environ(), "TZ=UTC", "LC_ALL=C")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	folder, args := t.TempDir(), []string{"verify"}
	for _, name := range []string{"preheat.service", "preheat.timer", "preheat-serve.service"} {
		// verify wants the program to exist.
		text := strings.ReplaceAll(readFile(t, name), "/usr/local/bin/warmer", testserver.Program(t, "", "true"))
		args = append(args, filepath.Join(folder, name))
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// A misspelt setting is only a warning.
	if output := systemdAnalyze(t, args...); strings.Contains(output, "preheat") {
		t.Error(output)
	}
}

func TestTimerFiresAtTheWindows(t *testing.T) {
	calendar := regexp.MustCompile(`(?m)^OnCalendar=(.*)$`).FindStringSubmatch(readFile(t, "preheat.timer"))[1]
	window := instant(t, "2026-03-01 10:01Z")
	output := systemdAnalyze(t, "calendar", "--iterations=8", "--base-time="+window.Format(time.DateTime), calendar)
	var want []string
	for range 8 {
		window = scheduleOf(t, sampleCron, "UTC").Next(window)
		want = append(want, window.Format(time.DateTime))
	}
	if got := regexp.MustCompile(`2026-\S+ \S+`).FindAllString(output, -1); strings.Join(got, ", ") != strings.Join(want, ", ") {
		t.Errorf("the timer fires at %q, want %q", got, want)
	}
}
