package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"testing"
	"time"

	"preheat/bench/workload"
	"preheat/internal/config"
	"preheat/internal/testbinary"
	"preheat/pipeline"
	"preheat/sinks/snapshot"
)

// A loadShape says what a job caches. A hash has four fields, which share the bytes.
type loadShape struct {
	keys       int
	valueType  pipeline.ValueType
	valueBytes int
}

// A loadJob has the same keys in every generation, with values in any number of versions.
type loadJob struct {
	loadShape
	*loadTarget
	dir, config, binary string
	cache               config.Cache
	epoch               time.Time
}

func newLoadJob(b *testing.B, target *loadTarget, shape loadShape) *loadJob {
	job := &loadJob{loadShape: shape, loadTarget: target, dir: b.TempDir(), binary: testbinary.Path(b, "warmer"), epoch: time.Now().Add(-time.Minute)}
	job.config = filepath.Join(job.dir, "preheat.yaml")
	encoding := map[pipeline.ValueType]string{pipeline.StringValue: "json", pipeline.HashValue: "hash"}[shape.valueType]
	text := fmt.Appendf(nil, "name: load\nsnapshot: {max_age: 2h}\ncache: {key: 'search:{{term}}', ttl: 5h, value: row, encoding: %s}\nredis: {url: %q}\n",
		encoding, target.masters[0].URL())
	mustLoad(b, os.WriteFile(job.config, text, 0o600))
	file, err := config.Parse(job.config, text)
	mustLoad(b, err)
	job.cache, err = file.Cache()
	mustLoad(b, err)
	return job
}

func mustLoad(b *testing.B, err error) {
	if err != nil {
		b.Helper()
		b.Fatal(err)
	}
}

// forgetOwnPeak keeps the memory that writing the snapshots took from counting as warmer's. Only Linux needs and allows it.
func forgetOwnPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

func (j *loadJob) readAt(generation int) time.Time {
	return j.epoch.Add(time.Duration(generation) * time.Second).Truncate(time.Microsecond)
}

const loadKeyPrefix = "search:"

func (j *loadJob) key(i int) string {
	return string(workload.AppendPhrase([]byte(loadKeyPrefix), uint64(i)))
}

func (j *loadJob) entry(version, i int) pipeline.Entry {
	value := make([]byte, 0, j.valueBytes+120)
	for row := 4 * i; len(value) < j.valueBytes; row++ {
		id := uint64(row) * 2654435761 % 1e8
		value = strconv.AppendUint(append(value, `{"id":`...), id, 10)
		value = strconv.AppendUint(append(value, `,"price":`...), id%997+uint64(version), 10)
		value = append(workload.AppendPhrase(append(value, `,"title":"`...), id), `","in_stock":true},`...)
	}
	if value = value[:j.valueBytes]; j.valueType == pipeline.HashValue {
		var fields []pipeline.Field
		for part, name := range []string{"id", "price", "title", "stock"} {
			fields = append(fields, pipeline.Field{Name: []byte(name), Value: value[part*len(value)/4 : (part+1)*len(value)/4]})
		}
		value = pipeline.PackFields(fields)
	}
	key := j.key(i)
	count := pipeline.Count{Term: pipeline.Term(key[len(loadKeyPrefix):]), Requests: int64(j.keys - i)}
	return pipeline.Entry{Rank: int64(i + 1), Count: count, State: pipeline.Found, Key: key, Value: value}
}

func (j *loadJob) writeSnapshot(b *testing.B, generation, version int) (path string) {
	manifest := pipeline.Manifest{
		Source: "bench", SelectedAt: j.epoch, ReadAt: j.readAt(generation), Shape: pipeline.Shape{"term"},
		ValueType: j.valueType, Settings: j.cache.Shaping(), Contents: pipeline.Contents{Entries: int64(j.keys), Found: int64(j.keys)},
	}
	publisher := snapshot.NewPublisher("load", config.Snapshot{Dir: filepath.Join(j.dir, "snapshots"), Keep: 3}, slog.Default())
	draft, err := publisher.Begin(b.Context(), manifest.Shape)
	mustLoad(b, err)
	defer draft.Discard()
	for first := 0; first < j.keys; first += 20 {
		entries := make([]pipeline.Entry, 20)
		for i := range entries {
			entries[i] = j.entry(version, first+i)
			manifest.RedisBytes += pipeline.Footprint(manifest.ValueType, entries[i].Key, entries[i].Value)
		}
		mustLoad(b, draft.Append(entries))
	}
	path, err = draft.Publish(b.Context(), manifest)
	mustLoad(b, err)
	return path
}

// writeCommands writes a version as plain commands with expiries, in a file for each master.
func (j *loadJob) writeCommands(b *testing.B, version int) (paths []string) {
	var outs []*bufio.Writer
	for i := range j.masters {
		file, err := os.Create(filepath.Join(j.dir, fmt.Sprint(i, ".resp")))
		mustLoad(b, err)
		out := bufio.NewWriter(file)
		defer func() {
			mustLoad(b, out.Flush())
			mustLoad(b, file.Sync())
			mustLoad(b, file.Close())
		}()
		outs, paths = append(outs, out), append(paths, file.Name())
	}
	for i := range j.keys {
		w := j.cache.Lifetime().Write(new(j.entry(version, i)), j.readAt(0))
		out, expiry := outs[j.masterOf(b, w.Key)], strconv.FormatInt(w.ExpiresAt.UnixMilli(), 10)
		if j.valueType == pipeline.StringValue {
			writeCommand(out, "SET", w.Key, string(w.Value), "PXAT", expiry)
			continue
		}
		writeCommand(out, append([]string{"HSET", w.Key}, hashItems(b, w.Value)...)...)
		writeCommand(out, "PEXPIREAT", w.Key, expiry)
	}
	return paths
}

func hashItems(b *testing.B, packed []byte) (items []string) {
	fields, err := pipeline.UnpackFields(packed)
	mustLoad(b, err)
	for _, field := range fields {
		items = append(items, string(field.Name), string(field.Value))
	}
	return items
}

func writeCommand(out *bufio.Writer, words ...string) {
	fmt.Fprintf(out, "*%d\r\n", len(words))
	for _, word := range words {
		fmt.Fprintf(out, "$%d\r\n%s\r\n", len(word), word)
	}
}

// warmer runs a subcommand, which must count every key under one field of its JSON.
func (j *loadJob) warmer(b *testing.B, counted string, args ...string) (peak int64) {
	var output bytes.Buffer
	command := exec.Command(j.binary, append(args, "--config", j.config, "--json")...)
	command.Stdout = &output
	peak = execute(b, command)
	var result map[string]json.RawMessage
	if err := json.Unmarshal(output.Bytes(), &result); err != nil || string(result[counted]) != strconv.Itoa(j.keys) {
		b.Fatalf("not every key was %s: %s", counted, &output)
	}
	return peak
}

// check requires a version's keys in Redis.
func (j *loadJob) check(b *testing.B, version int) {
	const bookkeeping = 20
	if size := int(j.client.DBSize(b.Context()).Val()); size < j.keys || size > j.keys+bookkeeping*len(j.masters) {
		b.Fatalf("Redis holds %d keys", size)
	}
	for range min(j.keys/10, 1000) {
		entry := j.entry(version, rand.IntN(j.keys))
		if value := j.held(b, entry.Key); !bytes.Equal(value, entry.Value) {
			b.Fatalf("%s holds %.200s", entry.Key, value)
		}
	}
}

func (j *loadJob) held(b *testing.B, key string) []byte {
	if j.valueType == pipeline.StringValue {
		return []byte(j.client.Get(b.Context(), key).Val())
	}
	var fields []pipeline.Field
	for name, value := range j.client.HGetAll(b.Context(), key).Val() {
		fields = append(fields, pipeline.Field{Name: []byte(name), Value: []byte(value)})
	}
	return pipeline.PackFields(fields)
}
