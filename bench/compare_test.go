// Package bench times preheat beside its peers. Run it with `make bench`.
package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"preheat/internal/testbinary"
	"preheat/internal/testserver"
)

func TestMain(m *testing.M) {
	m.Run()
	testbinary.Remove()
	testserver.StopShared()
}

// A contender is one way of doing a job.
type contender struct {
	name string
	// prepare, if set, runs untimed before each run.
	prepare func()
	// run does the job once, and returns its peak memory in bytes, or 0 if that is not known.
	run func() (peak int64)
}

// compare runs the contenders in turn, PREHEAT_BENCH_ROUNDS times (default 3), so that noise falls on all alike.
// It reports the first one's median time, and how many times as fast as each of the others it is.
func compare(b *testing.B, contenders ...contender) {
	b.Helper()
	rounds := numberFromEnv(b, "PREHEAT_BENCH_ROUNDS", 3)
	seconds, peaks := make([][]float64, len(contenders)), make([]int64, len(contenders))
	for range rounds {
		for i, contender := range contenders {
			if contender.prepare != nil {
				contender.prepare()
			}
			start := time.Now()
			peaks[i] = max(peaks[i], contender.run())
			seconds[i] = append(seconds[i], time.Since(start).Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, contender := range contenders {
		b.ReportMetric(median(seconds[i]), contender.name+"-s")
		if peaks[i] > 0 {
			b.ReportMetric(float64(peaks[i]>>20), contender.name+"-MiB")
		}
		if i > 0 {
			b.ReportMetric(median(seconds[i])/median(seconds[0]), "x-"+contender.name)
		}
	}
}

func numberFromEnv(b *testing.B, name string, unset int) int {
	b.Helper()
	number, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(unset)))
	if err != nil {
		b.Fatalf("%s: %v", name, err)
	}
	return number
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// execute runs a process to its end, and returns its peak memory in bytes.
// That is never less than this process's own at the start, so keep large data out of benchmarks' memory.
func execute(b *testing.B, command *exec.Cmd) (peak int64) {
	b.Helper()
	var complaints bytes.Buffer
	command.Stderr = &complaints
	if err := command.Run(); err != nil {
		b.Fatal(fmt.Errorf("%s: %w\n%s", command, err, &complaints))
	}
	peak = command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	return peak
}
