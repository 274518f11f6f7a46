// Package hook runs a job's on_success and on_failure commands.
package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/pipeline/tail"
)

const tailBytes = 4096

// Check finds the hook's program, without running it.
func Check(hook config.Hook) error {
	program := hook.Command[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		// Join would drop a leading ./, and the PATH would then be searched.
		program = hook.Dir + "/" + program
	}
	if _, err := exec.LookPath(program); err != nil {
		return notStarted(err)
	}
	return nil
}

func notStarted(cause error) error {
	return fmt.Errorf("%w; name an executable on the PATH, or a path from the config's folder such as ./notify", cause)
}

// Run executes the hook, if it has a command, with the summary on its standard input, and logs what it prints.
// The time limit, or the end of ctx, kills it together with its children.
// No error or log line shows the arguments, which may hold a token.
func Run(ctx context.Context, hook config.Hook, summary pipeline.Summary, observer pipeline.Observer) error {
	if len(hook.Command) == 0 {
		return nil
	}
	input, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, hook.Timeout,
		fmt.Errorf("killed after %s; raise %s.timeout if it needs longer", hook.Timeout, hook.Name))
	defer cancel()

	output := tail.Buffer{Size: tailBytes}
	cmd := exec.CommandContext(ctx, hook.Command[0], hook.Command[1:]...)
	cmd.Dir = hook.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(input, '\n')), &output, &output
	// In a session of its own, a command that asks for a password fails at once instead of being stopped.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A server that the command has started may keep its output open.
	cmd.WaitDelay = time.Second

	err = cmd.Run()
	printed := output.String()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		observer.Log.Info("ran "+hook.Name, "program", hook.Command[0], "output", printed)
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case cmd.Process == nil:
		err = notStarted(err)
	}
	if printed != "" {
		err = fmt.Errorf("%w; it printed %q", err, printed)
	}
	return fmt.Errorf("%s: %s: %w", hook.Name, hook.Command[0], err)
}
