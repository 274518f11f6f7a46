package redis_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"preheat/pipeline"
)

func TestMarkerComesBackAsItWasSet(t *testing.T) {
	t.Parallel()
	f, _ := standalone(t)
	if last := f.lastLoad(); last != nil {
		t.Fatalf("before any load: %+v", last)
	}
	now, err := f.Now(t.Context())
	f.must(err)
	marker := pipeline.Marker{Window: f.epoch, Host: `"host"`, Snapshot: "a.parquet", SelectedAt: f.epoch, ReadAt: f.epoch, LoadedAt: now, Partial: true, Stale: true}
	f.load(1, f.many(1, 10)...)
	f.must(f.MarkDone(t.Context(), marker, now.Add(9*time.Hour)))
	if diff := cmp.Diff(&pipeline.LastLoad{Marker: marker}, f.lastLoad()); diff != "" {
		t.Error(diff)
	}
	if life := f.app.TTL(t.Context(), "preheat:job:done:{0}").Val(); (life - 9*time.Hour).Abs() > time.Minute {
		t.Errorf("the marker lives for %s", life)
	}
}

func TestMarkerOfALaterWindowStays(t *testing.T) {
	t.Parallel()
	f, _ := standalone(t)
	for _, step := range []struct {
		window int
		host   string
	}{{2, "host2"}, {1, "host2"}, {3, "host3"}} {
		f.markDone(step.window)
		if last := f.lastLoad(); last.Host != step.host {
			t.Errorf("after window %d the marker is %s's", step.window, last.Host)
		}
	}
}

func TestLossIsNoticed(t *testing.T) {
	t.Parallel()
	f, server := standalone(t)
	f.load(1, f.many(1, 1000)...)
	f.markDone(1)
	f.deleteKeys("k*[1-5]")
	f.wantLoss(pipeline.Intact)
	f.deleteKeys("k*")
	f.wantLoss(pipeline.KeysGone)

	server.Do(t, "save")
	server.Restart(t)
	f.wantLoss(pipeline.MasterLost)
	server.Do(t, "flushall")
	if last := f.lastLoad(); last != nil {
		t.Errorf("after a flush: %+v", last)
	}
}

func TestExpiryIsNoLoss(t *testing.T) {
	t.Parallel()
	f, _ := standalone(t)
	writes := f.many(1, 20)
	for i := range writes {
		writes[i].ExpiresAt = time.Now().Add(2 * time.Second)
	}
	f.load(1, writes...)
	f.markDone(1)
	for len(f.keys("k*")) > 0 {
		time.Sleep(50 * time.Millisecond)
	}
	f.wantLoss(pipeline.Intact)
}
