package logs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"preheat/internal/config"
	"preheat/internal/savedcounts"
	"preheat/pipeline"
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
		c := clock{zone: zone}
		for range 3000 {
			at := time.Unix(1e9+random.Int64N(2e9), random.Int64N(1e9)).In(time.FixedZone("", 1800*(random.IntN(40)-20)))
			layout := timeLayouts[random.IntN(len(timeLayouts))]
			want, err := time.ParseInLocation(layout, at.Format(layout), zone)
			if got := c.parse([]byte(at.Format(layout))); err != nil || got != instantOf(want) {
				t.Fatalf("%s in %s: got %s, want %s, %v", at.Format(layout), zone, got.time(), want, err)
			}
			for text, unit := range map[string]time.Duration{
				fmt.Sprint(at.Unix()): time.Second, fmt.Sprint(at.UnixMilli()): time.Millisecond, fmt.Sprint(at.UnixMicro()): time.Microsecond,
				fmt.Sprint(at.UnixNano()): time.Microsecond, fmt.Sprintf("%d.%03d", at.Unix(), at.Nanosecond()/1e6): time.Millisecond,
			} {
				if got := c.parse([]byte(text)); got != instantOf(at.Truncate(unit)) {
					t.Fatalf("%s: got %s", text, got.time())
				}
			}
		}
	}
}

func TestWhatIsNoTimeOrAmbiguousIsRefused(t *testing.T) {
	for _, text := range []string{"", "-", "2026-02-30", "2026-13-01", "2026-03-01 24:00:00", "2026-03-01 10:00:00 CST", "2026-03-01T10:00:00+1",
		"01/02/2026", "01/anF/2026", "20260301", "970916105432", "20260301100000", "0000-00-00 00:00:00"} {
		if at, ok := ParseTime(text, time.UTC); ok {
			t.Errorf("%q was read as %s", text, at)
		}
	}
}

func TestALayoutTakesOnlyAbbreviationsThatItKnows(t *testing.T) {
	noon := instantOf(time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC))
	for _, sample := range []struct {
		layout, text string
		want         instant
	}{
		{"15 MST", "13 CET", noon}, {"15 MST", "12 UTC", noon}, {"15 MST", "12 GMT", noon}, {"15 -0700 MST", "04 -0800 PST", noon},
		{"15 MST", "04 PST", unknownTime}, {"15 MST", "15 +03", unknownTime},
	} {
		c := clock{zone: berlin(t), layout: "2.1.2006 " + sample.layout}
		if got := c.parse([]byte("1.3.2026 " + sample.text)); got != sample.want {
			t.Errorf("%s was read as %s", sample.text, got.time())
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, layout := range timeLayouts {
		f.Add(time.Unix(1.8e9, 0).UTC().Format(layout))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseTime(text, time.UTC)
		if want, err := time.Parse(time.RFC3339, text); err == nil && ok && instantOf(got) != instantOf(want) {
			t.Fatalf("%q: got %s, want %s", text, got, want)
		}
	})
}

func TestPeriodsAndBounds(t *testing.T) {
	now := time.Now()
	var log strings.Builder
	for term, ago := range map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "days": 72 * time.Hour, "weeks": 500 * time.Hour, "future": -time.Hour} {
		fmt.Fprintf(&log, "%d\t%s\n", now.Add(-ago).UnixMilli(), term)
	}
	dir := files{"q.tsv": log.String()}.write(t)
	newJob(t, dir, "term: 2, time: 1, period: 15m").expect(t, "1 minute|skipped 4")
	newJob(t, dir, "term: 2, period: 15m").expect(t, "error: --time")

	j := newJob(t, dir, "term: 2, time: 1, period: month")
	j.bounds = config.Span{Until: now.Add(-24 * time.Hour)}
	j.expect(t, "1 days|1 weeks|skipped 3")
	j.bounds = config.Span{Since: now.Add(-time.Hour).Truncate(time.Millisecond), Until: now.Add(-time.Minute).Truncate(time.Millisecond)}
	j.expect(t, "1 hour|skipped 4")
	j.bounds = config.Span{Until: time.Date(2001, time.May, 5, 0, 0, 0, 0, time.UTC)}
	j.expect(t, "error: the period is from 2001-04-05T00:00:00Z until 2001-05-05T00:00:00Z…"+now.Add(time.Hour).UTC().Format(time.RFC3339))
}

func TestALayoutReadsOtherTimes(t *testing.T) {
	dir := files{"q.tsv": "970916105432\ta\n970917000000\tb\n"}.write(t)
	for settings, want := range map[string]string{"time_layout: '060102150405'": "1 a|skipped 1", "": "error: q.tsv:1…--time-layout"} {
		j := newJob(t, dir, "term: 2, time: 1, "+settings)
		j.bounds.Until = time.Date(1997, time.September, 17, 0, 0, 0, 0, time.UTC)
		j.expect(t, want)
	}
}

func TestCountsByDayFollowTheZone(t *testing.T) {
	dir := files{"q.tsv": "2026-03-01T22:59:59Z\ta\n2026-03-01T23:00:00Z\ta\n2026-03-01 23:30:00\ta\n"}.write(t)
	onDay := func(date string) pipeline.Term {
		day, err := time.Parse(time.DateOnly, date)
		must(t, err)
		return pipeline.Term(savedcounts.AppendDay(nil, day))
	}
	for day, want := range map[time.Time][]pipeline.Count{
		{}: {{Term: onDay("2026-03-01") + "a", Requests: 2}, {Term: onDay("2026-03-02") + "a", Requests: 1}},
		time.Date(2020, time.May, 5, 0, 0, 0, 0, time.UTC): {{Term: onDay("2020-05-05") + "a", Requests: 3}},
	} {
		hot, _, err := newJob(t, dir, "term: 2, time: 1, timezone: Europe/Berlin").CountByDay(t.Context(), day)
		if err != nil {
			t.Fatal(err)
		}
		got, err := pipeline.Collect(hot.Terms)
		hot.Close()
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestReplayGivesTimesAndWeightsAndStops(t *testing.T) {
	dir := files{"1.tsv": "2026-03-01\ta\t2\nsoon\tb\t3\n", "2.tsv": "2026-03-02\tc\t4\n2026-03-02\td\t5\n"}.write(t)
	var got []string
	tally, err := newJob(t, dir, "term: 2, time: 1, weight: 3").Replay(t.Context(), func(r Request) bool {
		got = append(got, fmt.Sprint(string(r.Term), r.Time.Format(" 2006-01-02 "), r.Weight))
		return len(got) < 3
	})
	if want := []string{"a 2026-03-01 2", "b 0001-01-01 3", "c 2026-03-02 4"}; err != nil || tally.Counted != 3 || !slices.Equal(got, want) {
		t.Errorf("got %q, %+v, %v", got, tally, err)
	}
}
