package bench

import (
	"fmt"
	"testing"

	"preheat/pipeline"
)

// BenchmarkLoad times `warmer run` beside `redis-cli --pipe` into an empty Redis from a ready file: into an empty
// Redis too, and as a refresh in which every value has changed. A client reads a key every millisecond throughout.
func BenchmarkLoad(b *testing.B) {
	for _, millions := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dM", millions), func(b *testing.B) {
			job := newLoadJob(b, startLoadTarget(b, 1), loadShape{keys: millions * 1_000_000, valueType: pipeline.StringValue, valueBytes: 200})
			older, newer, commands := job.writeSnapshot(b, 0, 0), job.writeSnapshot(b, 1, 1), job.writeCommands(b, 1)
			forgetOwnPeak()
			for _, start := range []string{"empty", "refresh"} {
				b.Run(start, func(b *testing.B) {
					ours, theirs := &loadReader{job: job}, &loadReader{job: job}
					compare(b,
						contender{name: "warmer", prepare: func() {
							job.empty(b)
							if start == "refresh" {
								job.warmer(b, "written", "run", "--snapshot", older)
							}
						}, run: func() int64 {
							defer ours.start(b)()
							return job.warmer(b, "written", "run", "--snapshot", newer)
						}},
						contender{name: "pipe", prepare: func() { job.check(b, 1); job.empty(b) }, run: func() int64 {
							defer theirs.start(b)()
							return job.pipe(b, commands)
						}})
					job.check(b, 1)
					b.ReportMetric(ours.p99(), "warmer-p99-ms")
					b.ReportMetric(theirs.p99(), "pipe-p99-ms")
				})
			}
		})
	}
}

// BenchmarkRedisSweep takes each shape of job through every command that works on its keys, at two sizes ten times apart.
// A step's x- figure is its time as a multiple of that of `redis-cli --pipe` into an empty Redis, one process a master.
func BenchmarkRedisSweep(b *testing.B) {
	for _, masters := range []int{1, 3} {
		b.Run(fmt.Sprintf("masters=%d", masters), func(b *testing.B) {
			target := startLoadTarget(b, masters)
			for _, valueType := range []pipeline.ValueType{pipeline.StringValue, pipeline.HashValue} {
				for _, size := range []struct{ valueBytes, keys int }{{50, 10_000}, {50, 100_000}, {500_000, 20}, {500_000, 200}} {
					b.Run(fmt.Sprintf("%s/%dB/%d", valueType, size.valueBytes, size.keys), func(b *testing.B) {
						sweepLoad(b, newLoadJob(b, target, loadShape{keys: size.keys, valueType: valueType, valueBytes: size.valueBytes}))
					})
				}
			}
		})
	}
}

func sweepLoad(b *testing.B, job *loadJob) {
	first, unchanged, changed := job.writeSnapshot(b, 0, 0), job.writeSnapshot(b, 1, 0), job.writeSnapshot(b, 2, 1)
	commands := job.writeCommands(b, 0)
	forgetOwnPeak()
	ours, theirs := &loadReader{job: job}, &loadReader{job: job}
	step := func(name string, prepare func(), counted string, args ...string) contender {
		return contender{name: name, prepare: prepare, run: func() int64 {
			defer ours.start(b)()
			return job.warmer(b, counted, args...)
		}}
	}
	compare(b,
		contender{name: "pipe", prepare: func() { job.empty(b) }, run: func() int64 {
			defer theirs.start(b)()
			return job.pipe(b, commands)
		}},
		step("empty", func() { job.check(b, 0); job.empty(b) }, "written", "run", "--snapshot", first),
		step("again", nil, "renewed", "run", "--snapshot", first),
		step("unchanged", nil, "renewed", "run", "--snapshot", unchanged),
		step("dry", func() { job.check(b, 0) }, "written", "run", "--snapshot", changed, "--dry-run"),
		step("changed", nil, "written", "run", "--snapshot", changed),
		step("verify", func() { job.check(b, 1) }, "present", "verify"),
		step("unload", nil, "removed", "unload"))
	b.ReportMetric(ours.p99(), "warmer-p99-ms")
	b.ReportMetric(theirs.p99(), "pipe-p99-ms")
}
