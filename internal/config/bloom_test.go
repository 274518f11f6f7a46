package config

import (
	"strings"
	"testing"
	"time"
)

func readBloom(t *testing.T, settings string) (Bloom, error) {
	t.Helper()
	file, err := Parse("preheat.yaml", []byte("bloom: {"+settings+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return file.Bloom()
}

func TestBloomDefaults(t *testing.T) {
	got, err := readBloom(t, `query: "SELECT id FROM t;\n"`)
	want := Bloom{"SELECT id FROM t", 0.01, Duration(10 * time.Minute), Duration(48 * time.Hour), Duration(10 * time.Minute)}
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := readBloom(t, "query: q, max_lag: 0"); err != nil || got.MaxLag != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadBloomSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"ttl: 1d":                             "bloom.query is missing",
		"query: q, false_positive_rate: 0":    "bloom.false_positive_rate is 0",
		"query: q, false_positive_rate: 1":    "bloom.false_positive_rate is 1",
		"query: q, false_positive_rate: .nan": "bloom.false_positive_rate is NaN",
		"query: q, false_positive_rate: 1%":   "must be a number",
		"query: q, ttl: 5m":                   "give more than bloom.max_lag",
		"query: q, timeout: 0":                "bloom.timeout is 0s",
	} {
		if _, err := readBloom(t, settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
