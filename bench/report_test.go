package bench

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"

	"preheat/bench/workload"
	"preheat/internal/testbinary"
)

// BenchmarkReport has no peer, so it sets the whole report beside a count of the same log.
func BenchmarkReport(b *testing.B) {
	hotstat := testbinary.Path(b, "hotstat")
	for format, flags := range map[workload.Format][]string{
		workload.Lines: {"--format", "lines"},
		workload.TSV:   {"--format", "tsv", "--term", "term", "--time", "ts"},
	} {
		b.Run(string(format), func(b *testing.B) {
			log := workload.Reference.Log(b, format)
			timed := func(name string, extra ...string) contender {
				return contender{name: name, run: func() int64 {
					var output bytes.Buffer
					command := exec.Command(hotstat, append(append([]string{name, "--json", log}, flags...), extra...)...)
					command.Stdout = &output
					peak := execute(b, command)
					var result struct{ Counted int }
					if err := json.Unmarshal(output.Bytes(), &result); err != nil || result.Counted != workload.Reference.Requests {
						b.Fatalf("%s counted %d requests: %v", name, result.Counted, err)
					}
					return peak
				}}
			}
			compare(b, timed("report"), timed("top", "--top", "10"))
		})
	}
}
