package report

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"preheat/bench/workload"
	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/pipeline/count"
	"preheat/pipeline/forecast"
	publish "preheat/sinks/snapshot"
	"preheat/sources/snapshot"
)

// hostileTerms are what a stranger might search for.
var hostileTerms = []string{
	`<script>document.title="hacked"</script>`, `"><img src=x onerror=alert(1)>`, "</svg></td><h1>&amp;",
	"\x1b[2J\u202egnp.exe\n", strings.Repeat("W", 500), "红色 运动鞋",
}

// shopReport forecasts three days of a generated shop, with a snapshot. Its hottest terms are the given ones.
func shopReport(t *testing.T, requests int, hottest ...string) *forecast.Report {
	t.Helper()
	const length = 3 * 24 * time.Hour
	termAt := func(rank uint64) string {
		if rank < uint64(len(hottest)) {
			return hottest[rank]
		}
		return string(workload.AppendPhrase(nil, rank))
	}
	traffic, at := forecast.NewTraffic(1<<30), workload.Start
	for rank := range (workload.Workload{Seed: 1, Requests: requests, Phrases: requests / 10}).Ranks() {
		must(t, traffic.Add([]byte(termAt(rank)), at, 1))
		at = at.Add(length / time.Duration(requests))
	}

	manifest := pipeline.Manifest{Job: "shop", ReadAt: at, Shape: pipeline.SinglePart(), ValueType: pipeline.StringValue}
	entries, random := make([]pipeline.Entry, requests/100), rand.New(rand.NewPCG(1, 1))
	for i := range entries {
		term := termAt(uint64(i))
		entry := &entries[i]
		*entry = pipeline.Entry{Rank: int64(i + 1), Count: pipeline.Count{Term: pipeline.Term(term), Requests: int64(requests / 12 / (i + 1))}, Key: "search:" + term}
		if i < len(hottest) || random.IntN(10) == 0 {
			entry.State, entry.Value = pipeline.Empty, []byte("[]")
			manifest.Empty++
		} else {
			entry.State, entry.Value = pipeline.Found, make([]byte, 200+random.IntN(2000))
			manifest.Found++
		}
		manifest.Entries++
		manifest.RedisBytes += pipeline.Footprint(manifest.ValueType, entry.Key, entry.Value)
	}
	t.Chdir(t.TempDir())
	draft, err := publish.NewPublisher("shop", config.Snapshot{Dir: "snapshots", Keep: 1}, slog.New(slog.DiscardHandler)).Begin(t.Context(), manifest.Shape)
	must(t, err)
	must(t, draft.Append(entries))
	path, err := draft.Publish(t.Context(), manifest)
	must(t, err)
	stored, err := snapshot.Open(t.Context(), path)
	must(t, err)
	defer stored.Close()

	options := fifth()
	options.Snapshot, options.Lifetime = stored, &pipeline.Lifetime{TTL: 5 * time.Hour, Jitter: 30 * time.Minute, EmptyTTL: 5 * time.Minute}
	report, err := traffic.Forecast(t.Context(), options)
	must(t, err)
	return report
}

func fifth() forecast.Options {
	return forecast.Options{Shape: pipeline.SinglePart(), Rule: count.Rule{Share: 20 * count.Percent}, Zone: time.UTC, Horizon: forecast.DefaultHorizon}
}

// bareReport has no snapshot. Its requests are a step apart or, if that is 0, have no time.
func bareReport(t *testing.T, requests, terms int, step time.Duration) *forecast.Report {
	t.Helper()
	traffic := forecast.NewTraffic(1 << 30)
	for i := range requests {
		var at time.Time
		if step > 0 {
			at = workload.Start.Add(time.Duration(i) * step)
		}
		must(t, traffic.Add(fmt.Append(nil, i%terms), at, 1))
	}
	report, err := traffic.Forecast(t.Context(), fifth())
	must(t, err)
	return report
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
