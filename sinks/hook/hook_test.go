package hook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/sinks/hook"
)

var summary = pipeline.Summary{Job: "search", Status: pipeline.Failed, Error: "it's $(broken)"}

func shell(t *testing.T, script string, args ...string) config.Hook {
	t.Helper()
	return config.Hook{Name: "on_failure", Command: append([]string{"sh", "-c", script, "sh"}, args...), Timeout: time.Minute, Dir: t.TempDir()}
}

func read(t *testing.T, command config.Hook, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(command.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestGetsTheSummaryAndItsArgumentsAsTheyAre(t *testing.T) {
	const argument = "two words; $HOME *"
	command := shell(t, `cat >input; printf %s "$1" >argument; echo out; echo err >&2`, argument)
	var log bytes.Buffer
	if err := hook.Run(t.Context(), command, summary, pipeline.Observer{Log: slog.New(slog.NewTextHandler(&log, nil))}); err != nil {
		t.Fatal(err)
	}
	var got pipeline.Summary
	if err := json.Unmarshal(read(t, command, "input"), &got); err != nil || !reflect.DeepEqual(got, summary) {
		t.Errorf("standard input held %+v, %v", got, err)
	}
	if got := string(read(t, command, "argument")); got != argument {
		t.Errorf("the argument became %q", got)
	}
	if !strings.Contains(log.String(), `out\nerr`) || strings.Contains(log.String(), "two words") {
		t.Errorf("the log should have the output and no argument: %s", &log)
	}
}

func TestRelativeProgramIsInTheConfigsFolder(t *testing.T) {
	command := config.Hook{Command: []string{"./notify"}, Timeout: time.Minute, Dir: t.TempDir()}
	if err := os.Symlink("/bin/cat", filepath.Join(command.Dir, "notify")); err != nil {
		t.Fatal(err)
	}
	command.Command = append(command.Command, "absent")
	if err := hook.Run(t.Context(), command, summary, pipeline.Silent()); err == nil || !strings.Contains(err.Error(), "exit status") {
		t.Errorf("got %v, want the program's own failure", err)
	}
}

func TestFailuresNameTheCause(t *testing.T) {
	t.Parallel()
	missing := shell(t, "")
	missing.Command = []string{"./absent", "s3cret"}
	slow := shell(t, "sleep 600", "s3cret")
	slow.Timeout = 50 * time.Millisecond
	for want, command := range map[string]config.Hook{
		`exit status 3; it printed "no route"`: shell(t, "echo no route >&2; exit 3", "s3cret"),
		`y\nthe end"`:                          shell(t, "yes | head -c 5000000; echo the end; exit 1"),
		"name an executable":                   missing,
		"raise on_failure.timeout":             slow,
	} {
		err := hook.Run(t.Context(), command, summary, pipeline.Silent())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") || len(err.Error()) > 10000 {
			t.Errorf("got %.300v, want %q", err, want)
		}
	}
}

func TestStoppingEndsItsChildren(t *testing.T) {
	t.Parallel()
	command := shell(t, "sleep 600 >pipe & wait")
	path := filepath.Join(command.Dir, "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	stopped := errors.New("stopped")
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	result := make(chan error)
	go func() { result <- hook.Run(ctx, command, summary, pipeline.Silent()) }()
	// The pipe opens once the child runs, and ends once it is dead.
	pipe, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	stop(stopped)
	if err := <-result; !errors.Is(err, stopped) {
		t.Errorf("got %v", err)
	}
	_ = pipe.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(pipe); err != nil {
		t.Errorf("the child is still running: %v", err)
	}
}

func TestServerThatItStartsLivesOn(t *testing.T) {
	t.Parallel()
	command := shell(t, "sleep 600 & printf $! >pid")
	if err := hook.Run(t.Context(), command, summary, pipeline.Silent()); err != nil {
		t.Error(err)
	}
	pid, err := strconv.Atoi(string(read(t, command, "pid")))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the server did not outlive the hook: %v", err)
	}
}

func TestAbsentHookDoesNothing(t *testing.T) {
	if err := hook.Run(t.Context(), config.Hook{}, summary, pipeline.Silent()); err != nil {
		t.Error(err)
	}
}
