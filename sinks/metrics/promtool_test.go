//go:build heavy

package metrics_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"preheat/internal/testserver"
)

func TestPromtoolAccepts(t *testing.T) {
	text := runOnce(t, "search", filepath.Join(t.TempDir(), "search.prom"), loaded)
	for _, args := range [][]string{
		{"check", "metrics"},
		{"check", "rules", alertRules},
		{"test", "rules", "testdata/alerts_test.yml"},
	} {
		cmd := exec.Command(testserver.Program(t, "prometheus", "promtool"), args...)
		cmd.Stdin = strings.NewReader(text)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
}
