package config

import (
	"strings"
	"testing"
	"time"
)

func snapshotSection(text string) (Snapshot, error) {
	file, err := Parse("/etc/preheat/job.yaml", []byte(text))
	if err != nil {
		return Snapshot{}, err
	}
	return file.Snapshot()
}

func TestSnapshotSection(t *testing.T) {
	for _, c := range []struct {
		text, dir   string
		keep        int
		ttl, maxAge time.Duration
	}{
		{"", "/etc/preheat/snapshots", 3, 5 * time.Hour, 15 * time.Minute},
		{"snapshot: {dir: /var/lib/preheat}", "/var/lib/preheat", 3, 20 * time.Minute, 5 * time.Minute},
		{"snapshot: {dir: 's3://warm/search', keep: 1, max_age: 0s}", "s3://warm/search", 1, time.Hour, 0},
	} {
		got, err := snapshotSection(c.text)
		if err != nil || got.Dir != c.dir || got.Keep != c.keep || got.MaxAgeFor(c.ttl) != c.maxAge {
			t.Errorf("%q gives %+v, %v", c.text, got, err)
		}
	}
}

func TestSnapshotSectionFaults(t *testing.T) {
	for text, want := range map[string]string{
		"snapshot: {keep: 0}":                     "snapshot.keep is 0",
		"snapshot: {dir: ''}":                     "snapshot.dir is empty",
		"snapshot: {dir: 'gs://warm/'}":           "snapshot.dir is a gs:// URL",
		"snapshot: {dir: 's3://id:secret@warm/'}": "without credentials",
	} {
		if _, err := snapshotSection(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
