package schedules_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// sampleCron is the schedule of every file that is ready to copy.
const sampleCron = "0 */4 * * *"

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestCrontabPassesTheEnvironmentOn(t *testing.T) {
	_, command, found := strings.Cut(readFile(t, "crontab"), "\n"+sampleCron+" preheat ")
	// cron takes % for a line break, and ignores a last line that has no end.
	if !found || strings.Contains(command, "%") || !strings.HasSuffix(command, "\n") {
		t.Fatalf("the command is %q", command)
	}
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "env"), []byte("REDIS_URL='a&b'\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	script := "warmer() { printenv REDIS_URL >&2; }\n" + strings.ReplaceAll(command, "/etc/preheat", folder)
	if output, err := exec.Command("sh", "-c", script).CombinedOutput(); err != nil || string(output) != "a&b\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestCronJobFiresAtTheWindows(t *testing.T) {
	_, text, _ := strings.Cut(readFile(t, "cronjob.yaml"), "\n---\n")
	var cronJob struct {
		Spec struct {
			Schedule string
			TimeZone string `yaml:"timeZone"`
		}
	}
	if err := yaml.Unmarshal([]byte(text), &cronJob); err != nil {
		t.Fatal(err)
	}
	now := instant(t, "2026-03-01 10:01Z")
	if got, want := scheduleOf(t, cronJob.Spec.Schedule, cronJob.Spec.TimeZone).Next(now), scheduleOf(t, sampleCron, "UTC").Next(now); !got.Equal(want) {
		t.Errorf("it fires at %s, want %s", got, want)
	}
}
