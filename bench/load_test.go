package bench

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"preheat/bench/workload"
	"preheat/internal/config"
	"preheat/internal/testbinary"
	"preheat/internal/testserver"
	"preheat/pipeline"
	"preheat/sinks/snapshot"
)

// BenchmarkLoad times `warmer run` beside `redis-cli --pipe` into an empty Redis from a ready file: into an empty
// Redis too, and as a refresh in which every value has changed. A client reads a key every millisecond throughout.
func BenchmarkLoad(b *testing.B) {
	for _, millions := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dM", millions), func(b *testing.B) {
			job := newLoadJob(b, millions*1_000_000)
			older, newer, commands := job.writeSnapshot(b, 0), job.writeSnapshot(b, 1), job.writeCommands(b, 1)
			forgetOwnPeak()
			for _, start := range []string{"empty", "refresh"} {
				b.Run(start, func(b *testing.B) {
					ours, theirs := &loadReader{job: job}, &loadReader{job: job}
					compare(b,
						contender{name: "warmer", prepare: func() {
							job.flush(b)
							if start == "refresh" {
								job.warm(b, older)
							}
						}, run: func() int64 {
							defer ours.start(b)()
							return job.warm(b, newer)
						}},
						contender{name: "pipe", prepare: func() { job.checkAndFlush(b, 1) }, run: func() int64 {
							defer theirs.start(b)()
							return job.pipe(b, commands)
						}})
					job.checkAndFlush(b, 1)
					b.ReportMetric(ours.p99(), "warmer-p99-ms")
					b.ReportMetric(theirs.p99(), "pipe-p99-ms")
				})
			}
		})
	}
}

// forgetOwnPeak keeps the memory that writing the snapshots took from counting as warmer's. Only Linux needs and allows it.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// A loadJob has keys with values of 200 bytes, in two generations.
type loadJob struct {
	keys        int
	server      *testserver.Redis
	dir, config string
	warmer      string
	cache       config.Cache
	epoch       time.Time
}

func newLoadJob(b *testing.B, keys int) *loadJob {
	job := &loadJob{keys: keys, server: testserver.StartRedis(b), dir: b.TempDir(), warmer: testbinary.Path(b, "warmer"), epoch: time.Now().Add(-time.Minute)}
	job.config = filepath.Join(job.dir, "preheat.yaml")
	text := fmt.Appendf(nil, "name: load\nsnapshot: {max_age: 2h}\ncache: {key: 'search:{{term}}', ttl: 5h}\nredis: {url: %q}\n", job.server.URL())
	mustLoad(b, os.WriteFile(job.config, text, 0o600))
	file, err := config.Parse(job.config, text)
	mustLoad(b, err)
	job.cache, err = file.Cache()
	mustLoad(b, err)
	return job
}

func mustLoad(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (j *loadJob) readAt(generation int) time.Time {
	return j.epoch.Add(time.Duration(generation) * time.Second).Truncate(time.Microsecond)
}

func (j *loadJob) entry(generation, i int) pipeline.Entry {
	term := string(workload.AppendPhrase(nil, uint64(i)))
	value := make([]byte, 0, 320)
	for row := range 4 {
		id := uint64(4*i+row) * 2654435761 % 1e8
		value = strconv.AppendUint(append(value, `{"id":`...), id, 10)
		value = strconv.AppendUint(append(value, `,"price":`...), id%997+uint64(generation), 10)
		value = append(workload.AppendPhrase(append(value, `,"title":"`...), id), `","in_stock":true},`...)
	}
	return pipeline.Entry{
		Rank: int64(i + 1), Count: pipeline.Count{Term: pipeline.Term(term), Requests: int64(j.keys - i)}, State: pipeline.Found, Key: "search:" + term, Value: value[:200],
	}
}

func (j *loadJob) writeSnapshot(b *testing.B, generation int) (path string) {
	manifest := pipeline.Manifest{
		Source: "bench", SelectedAt: j.epoch, ReadAt: j.readAt(generation), Shape: pipeline.Shape{"term"},
		ValueType: pipeline.StringValue, Settings: j.cache.Shaping(), Contents: pipeline.Contents{Entries: int64(j.keys), Found: int64(j.keys)},
	}
	publisher := snapshot.NewPublisher("load", config.Snapshot{Dir: filepath.Join(j.dir, "snapshots"), Keep: 3}, slog.Default())
	draft, err := publisher.Begin(b.Context(), manifest.Shape)
	mustLoad(b, err)
	defer draft.Discard()
	for first := 0; first < j.keys; first += 1000 {
		entries := make([]pipeline.Entry, 1000)
		for i := range entries {
			entries[i] = j.entry(generation, first+i)
			manifest.RedisBytes += pipeline.Footprint(manifest.ValueType, entries[i].Key, entries[i].Value)
		}
		mustLoad(b, draft.Append(entries))
	}
	path, err = draft.Publish(b.Context(), manifest)
	mustLoad(b, err)
	return path
}

// writeCommands writes a generation as plain SET commands, with the same expiries.
func (j *loadJob) writeCommands(b *testing.B, generation int) (path string) {
	file, err := os.Create(filepath.Join(j.dir, "commands.resp"))
	mustLoad(b, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	for i := range j.keys {
		w := j.cache.Lifetime().Write(new(j.entry(generation, i)), j.readAt(generation))
		fmt.Fprintf(out, "*5\r\n$3\r\nSET\r\n$%d\r\n%s\r\n$200\r\n%s\r\n$4\r\nPXAT\r\n$13\r\n%d\r\n", len(w.Key), w.Key, w.Value, w.ExpiresAt.UnixMilli())
	}
	mustLoad(b, out.Flush())
	mustLoad(b, file.Sync())
	return file.Name()
}

func (j *loadJob) warm(b *testing.B, path string) (peak int64) {
	var summary pipeline.Summary
	var output bytes.Buffer
	command := exec.Command(j.warmer, "run", "--config", j.config, "--snapshot", path, "--json")
	command.Stdout = &output
	peak = execute(b, command)
	if err := json.Unmarshal(output.Bytes(), &summary); err != nil || summary.Written != int64(j.keys) {
		b.Fatalf("not every key was written: %s", &output)
	}
	return peak
}

func (j *loadJob) pipe(b *testing.B, path string) (peak int64) {
	commands, err := os.Open(path)
	mustLoad(b, err)
	defer commands.Close()
	command := exec.Command(testserver.Program(b, "redis", "redis-cli"), "-h", "127.0.0.1", "-p", strconv.Itoa(j.server.Port), "--pipe")
	command.Stdin = commands
	execute(b, command)
	return 0
}

// checkAndFlush requires a generation's keys in Redis, and then empties it.
func (j *loadJob) checkAndFlush(b *testing.B, generation int) {
	const bookkeeping = 20
	if size := int(j.server.Do(b, "dbsize").(int64)); size < j.keys || size > j.keys+bookkeeping {
		b.Fatalf("Redis holds %d keys", size)
	}
	for range 1000 {
		entry := j.entry(generation, rand.IntN(j.keys))
		if value := j.server.Do(b, "get", entry.Key); value != string(entry.Value) {
			b.Fatalf("%s holds %s", entry.Key, value)
		}
	}
	j.flush(b)
}

// flush restarts the server, which is quicker than FLUSHALL and gives each contender fresh memory.
func (j *loadJob) flush(b *testing.B) { j.server.Restart(b) }

// A loadReader is the application, reading while a load runs.
type loadReader struct {
	job       *loadJob
	latencies []time.Duration
}

func (r *loadReader) start(b *testing.B) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var reader sync.WaitGroup
	reader.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			key := r.job.entry(0, rand.IntN(r.job.keys)).Key
			start := time.Now()
			if err := r.job.server.Client.Get(b.Context(), key).Err(); err != nil && !errors.Is(err, redis.Nil) {
				b.Error(err)
				return
			}
			r.latencies = append(r.latencies, time.Since(start))
		}
	})
	return func() {
		cancel()
		reader.Wait()
	}
}

// p99 is in milliseconds.
func (r *loadReader) p99() float64 {
	slices.Sort(r.latencies)
	return r.latencies[len(r.latencies)*99/100].Seconds() * 1000
}
