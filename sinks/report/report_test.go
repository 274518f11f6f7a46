package report

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"preheat/pipeline/forecast"
)

func render(t *testing.T, write func(io.Writer, *forecast.Report) error, report *forecast.Report) string {
	t.Helper()
	var out strings.Builder
	must(t, write(&out, report))
	return out.String()
}

func holds(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%.3000s", phrase, text)
		}
	}
}

func TestTermsStayText(t *testing.T) {
	report := shopReport(t, 20_000, hostileTerms...)
	page, text := render(t, WriteHTML, report), render(t, WriteText, report)
	if found := regexp.MustCompile("<script|<img|<h1>&|\x1b|\u202e|https?:|url\\(|ZgotmplZ").FindString(page); found != "" {
		t.Errorf("the page holds %q", found)
	}
	if strings.ContainsAny(text, "\x1b\u202e") {
		t.Errorf("the text holds a control character: %q", text)
	}
	holds(t, page, "&lt;script&gt;", "红色 运动鞋", report.Verdict, "Redis memory", "Keys by expiry", "Distinct terms by day", "Requests by rank", "found nothing", "Hit ratio under FIFO")
	holds(t, text, hostileTerms[0], `\x1b[2J\u202egnp.exe\n`, report.Verdict, "Memory", "Keys expire 5h to 5h30m", "found nothing")
}

func TestText(t *testing.T) {
	holds(t, render(t, WriteText, bareReport(t, 2000, 500, 0)),
		"hit ratio  20.0% of later requests", "by position",
		"      20%    100     20.0%      20.0%  <- selected\n",
		"      FIFO       0.0%        10.0%         1,000             900  10.0%\n",
		"     1        2      2  0\n",
		"Left out.\n  Redis memory")
}

func TestSmallAndOddLogsDrawSoundCharts(t *testing.T) {
	for _, requests := range []int{2, 3, 7, 500} {
		for _, terms := range []int{1, 2, 1000} {
			for _, step := range []time.Duration{0, time.Millisecond, time.Second, 400 * time.Hour} {
				page := render(t, WriteHTML, bareReport(t, requests, terms, step))
				if found := regexp.MustCompile(`NaN|Inf|ZgotmplZ|"-[\d.]+%|"\d{4,}%`).FindString(page); found != "" {
					t.Errorf("%d requests for %d terms, %s apart: the page holds %q", requests, terms, step, found)
				}
			}
		}
	}
}

func TestTheSelectedSizeIsListedOnce(t *testing.T) {
	report := bareReport(t, 2000, 1000, 0)
	for _, size := range report.Curve {
		report.Size = size
		rows := slices.DeleteFunc(view{report}.Sizes().Rows, func(r row) bool { return !r.Chosen })
		if len(rows) != 1 || rows[0].Cells[1] != number(size.Selected) {
			t.Fatalf("%d terms: the chosen rows are %v", size.Selected, rows)
		}
	}
}

func TestAxesHoldTheirPeakUnderAFewDistinctLabels(t *testing.T) {
	axes := map[string]func(float64) axis{"count": countAxis, "bytes": byteAxis, "log": logAxis, "time": func(peak float64) axis { return timeAxis(0, peak) }}
	rapid.Check(t, func(t *rapid.T) {
		peak := float64(rapid.Int64Range(1, 5e9).Draw(t, "peak"))
		for name, build := range axes {
			a, labels := build(peak), map[string]bool{}
			for _, tick := range a.Ticks {
				labels[tick.Label] = true
			}
			if a.at(peak) > 100 || len(labels) != len(a.Ticks) || len(labels) < 2 || len(labels) > maxIntervals+2 {
				t.Fatalf("the %s axis has the peak at %v%% and the ticks %v", name, a.at(peak), a.Ticks)
			}
		}
	})
}

func TestSpan(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0s", 45: "45s", 90: "1m30s", 900: "15m", 19800: "5h30m", 273601: "3d4h"} {
		if got := span(seconds); got != want {
			t.Errorf("span(%v) = %q, want %q", seconds, got, want)
		}
	}
}
