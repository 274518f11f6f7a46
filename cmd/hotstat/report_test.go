package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"preheat/internal/config"
	"preheat/pipeline"
	publish "preheat/sinks/snapshot"
)

// twoDays is out of order. By time, a is the hottest at first and b later.
const twoDays = "ts,term\n2026-03-02,b\n2026-03-01,a\n2026-03-02,b\n2026-03-01,a\n2026-03-02,b\n2026-03-01,a\n2026-03-01,b\n2026-03-02,a\n"

type reported struct {
	Split      string
	Counted    int
	Coverage   float64
	HitRatio   float64 `json:"hit_ratio"`
	RedisBytes int64   `json:"redis_bytes"`
	Restart    struct {
		Keys     int `json:"cache_keys"`
		Requests int
	}
}

func (r reported) String() string {
	return fmt.Sprintf("by %s: %d counted, %.2f and %.2f; %d bytes; %d requests through %d keys", r.Split, r.Counted, r.Coverage, r.HitRatio, r.RedisBytes, r.Restart.Requests, r.Restart.Keys)
}

func reports(t *testing.T, want string, args ...string) {
	t.Helper()
	var got reported
	if err := json.Unmarshal([]byte(inProcess(t, 0, append([]string{"report", "--json"}, args...)...)), &got); err != nil || got.String() != want {
		t.Errorf("report %q:\n got %s (%v)\nwant %s", args, got, err, want)
	}
}

func TestReportTakesLogsFromFlagsOrTheConfig(t *testing.T) {
	inFolderWith(t, "log.csv", twoDays, "next.csv", "ts,term\n2026-03-09,a\n2026-03-09,c\n", config.DefaultPath, "name: shop\nlogs: {paths: log.csv, time: ts}\n")
	reports(t, "by time: 8 counted, 0.75 and 0.25; 0 bytes; 4 requests through 2 keys")
	reports(t, "by position: 8 counted, 0.50 and 0.50; 0 bytes; 4 requests through 2 keys", "log.csv")
	reports(t, "by time: 8 counted, 1.00 and 1.00; 0 bytes; 3 requests through 9 keys", "--top", "2", "--cache-size", "9", "--simulate", "3")
	reports(t, "by against: 4 counted, 0.75 and 0.50; 0 bytes; 2 requests through 2 keys", "--period", "day", "--until", "2026-03-02", "--against", "next.csv")
	mentions(t, inProcess(t, 0, "report", "--against", "log.csv"), "the forecast is too high")
}

func TestReportUsesTheJobsSnapshot(t *testing.T) {
	inFolderWith(t, "log.csv", twoDays, config.DefaultPath, "name: shop\nlogs: {paths: log.csv, time: ts}\ncache: {key: 'k:{{term}}', ttl: 5h}\n")
	mentions(t, inProcess(t, 0, "report"), "there is no snapshot")

	entry := pipeline.Entry{Rank: 1, Count: pipeline.Count{Term: "a", Requests: 4}, State: pipeline.Found, Key: "k:a", Value: []byte("[1]")}
	bytes := pipeline.Footprint(pipeline.StringValue, entry.Key, entry.Value)
	draft, err := publish.NewPublisher("shop", config.Snapshot{Dir: "snapshots", Keep: 1}, slog.New(slog.DiscardHandler)).Begin(t.Context(), pipeline.SinglePart())
	if err == nil {
		err = draft.Append([]pipeline.Entry{entry})
	}
	if err != nil {
		t.Fatal(err)
	}
	path, err := draft.Publish(t.Context(), pipeline.Manifest{
		Job: "shop", ReadAt: time.Now(), Shape: pipeline.SinglePart(), ValueType: pipeline.StringValue,
		Contents: pipeline.Contents{Entries: 1, Found: 1, RedisBytes: bytes},
	})
	if err != nil {
		t.Fatal(err)
	}

	reports(t, fmt.Sprintf("by time: 8 counted, 0.75 and 0.25; %d bytes; 4 requests through %d keys", bytes, 4096/bytes), "--cache-size", "4KiB")
	mentions(t, inProcess(t, 0, "report", "--html", "page.html"), "Keys expire 5h to 5h30m")
	mentions(t, contentOf(t, "page.html"), "<!doctype html>", "Keys by expiry")
	mentions(t, inProcess(t, 0, "report", "log.csv", "--snapshot", path), "Memory", "Expiries: they need the config")
}

func TestReportRefusesBadInput(t *testing.T) {
	var many strings.Builder
	for i := range 10_000 {
		fmt.Fprintln(&many, i)
	}
	inFolderWith(t, "log.csv", twoDays, "empty.csv", "", "many.txt", many.String())
	mentions(t, inProcess(t, 2, "report", "--html", "log.csv", "log.csv"), "other than a page")
	mentions(t, inProcess(t, 2, "report", "log.csv", "--html", "absent/page.html"), "folder that exists")
	mentions(t, inProcess(t, 2, "report", "log.csv", "--cache-size", "0"), "number of keys")
	mentions(t, inProcess(t, 2, "report", "log.csv", "--simulate", "soon"), "span such as 5m")
	mentions(t, inProcess(t, 1, "report", "log.csv", "--against", "empty.csv"), "--against", "nothing to count")
	mentions(t, inProcess(t, 1, "report", "log.csv", "--snapshot", "log.csv"), "log.csv")
	mentions(t, inProcess(t, 1, "report", "many.txt", "--memory", "1MiB"), "do not fit in memory", "--memory")
	if contentOf(t, "log.csv") != twoDays {
		t.Error("the log was overwritten")
	}
}
