package terminal

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"preheat/pipeline"
)

func TestEscapeLeavesNothingThatDrivesATerminal(t *testing.T) {
	for text, want := range map[string]string{
		`café "x" 中文`:     `café "x" 中文`,
		"a\tb\r\n":        `a\tb\r\n`,
		`a\tb`:            `a\\tb`,
		"\x1b[2J\x00\x7f": `\x1b[2J\x00\x7f`,
		"\u009b\u202e":    `\u009b\u202e`,
		"\xff\ufffd":      `\xff` + "\ufffd",
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestAppendTermSeparatesPartsWithTabs(t *testing.T) {
	shape := pipeline.Shape{"tenant", "q"}
	if got := string(AppendTerm(nil, shape, shape.Join("7", "a\tb"))); got != "7\t"+`a\tb` {
		t.Errorf("got %q", got)
	}
}

func TestFailEscapesWhatAServerQuoted(t *testing.T) {
	var out bytes.Buffer
	(&Screen{out: &out}).Fail("warmer", errors.New("near '\x1b[2J'\nthe remedy"))
	if want := "warmer: near '\\x1b[2J'\n  the remedy\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestATerminalGetsLogsAsProse(t *testing.T) {
	var out bytes.Buffer
	log := slog.New(newProseHandler(&out, slog.LevelWarn))
	log.Info("hidden")
	log.Warn("rejected a term", "term", `["a b"]`, "reason", errors.New("near '\x1b[2J'"))
	if _, got, _ := strings.Cut(out.String(), "  "); got != `warning: rejected a term  term=["a b"]  reason=near '\x1b[2J'`+"\n" {
		t.Errorf("got %q", &out)
	}
}

func TestOnlyALongTaskIsLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		progress := progressLog{log: slog.New(slog.NewTextHandler(&out, nil))}
		progress.Start("short", 1, pipeline.Keys).End()
		task := progress.Start("loading", 5000, pipeline.Keys)
		task.Add(1200)
		time.Sleep(logInterval + time.Second)
		task.End()
		if log := out.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, `msg=loading progress="1,200 of 5,000 keys"`) {
			t.Errorf("logged %q", log)
		}
	})
}
