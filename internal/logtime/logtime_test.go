package logtime

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func berlin(t testing.TB) *time.Location {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

var timeLayouts = []string{
	time.RFC3339, time.RFC3339Nano, time.DateTime, time.DateOnly, "2006-01-02 15:04:05,000", "2006-01-02 15:04:05.000000-07", "2006-01-02T15:04",
	"2006/01/02 15:04:05", "2006-01-02T15:04:05-0700", "02/Jan/2006:15:04:05 -0700", "[02/Jan/2006:15:04:05 -0700]", "2006-01-02\t15:04:05",
}

func TestTimesEqualTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, zone := range []*time.Location{time.UTC, berlin(t)} {
		c := Clock{Zone: zone}
		for range 3000 {
			at := time.Unix(1e9+random.Int64N(2e9), random.Int64N(1e9)).In(time.FixedZone("", 1800*(random.IntN(40)-20)))
			layout := timeLayouts[random.IntN(len(timeLayouts))]
			want, err := time.ParseInLocation(layout, at.Format(layout), zone)
			if got := c.Parse([]byte(at.Format(layout))); err != nil || got != Of(want) {
				t.Fatalf("%s in %s: got %s, want %s, %v", at.Format(layout), zone, got.Time(), want, err)
			}
			for text, unit := range map[string]time.Duration{
				fmt.Sprint(at.Unix()): time.Second, fmt.Sprint(at.UnixMilli()): time.Millisecond, fmt.Sprint(at.UnixMicro()): time.Microsecond,
				fmt.Sprint(at.UnixNano()): time.Microsecond, fmt.Sprintf("%d.%03d", at.Unix(), at.Nanosecond()/1e6): time.Millisecond,
			} {
				if got := c.Parse([]byte(text)); got != Of(at.Truncate(unit)) {
					t.Fatalf("%s: got %s", text, got.Time())
				}
			}
		}
	}
}

func TestWhatIsNoTimeOrAmbiguousIsRefused(t *testing.T) {
	for _, text := range []string{"", "-", "2026-02-30", "2026-13-01", "2026-03-01 24:00:00", "2026-03-01 10:00:00 CST", "2026-03-01T10:00:00+1",
		"01/02/2026", "01/anF/2026", "20260301", "970916105432", "20260301100000", "0000-00-00 00:00:00"} {
		if at, ok := Parse(text, time.UTC); ok {
			t.Errorf("%q was read as %s", text, at)
		}
	}
}

func TestALayoutTakesOnlyAbbreviationsThatItKnows(t *testing.T) {
	noon := Of(time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC))
	for _, sample := range []struct {
		layout, text string
		want         Instant
	}{
		{"15 MST", "13 CET", noon}, {"15 MST", "12 UTC", noon}, {"15 MST", "12 GMT", noon}, {"15 -0700 MST", "04 -0800 PST", noon},
		{"15 MST", "04 PST", Unknown}, {"15 MST", "15 +03", Unknown},
	} {
		c := Clock{Zone: berlin(t), Layout: "2.1.2006 " + sample.layout}
		if got := c.Parse([]byte("1.3.2026 " + sample.text)); got != sample.want {
			t.Errorf("%s was read as %s", sample.text, got.Time())
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, layout := range timeLayouts {
		f.Add(time.Unix(1.8e9, 0).UTC().Format(layout))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := Parse(text, time.UTC)
		if want, err := time.Parse(time.RFC3339, text); err == nil && ok && Of(got) != Of(want) {
			t.Fatalf("%q: got %s, want %s", text, got, want)
		}
	})
}
