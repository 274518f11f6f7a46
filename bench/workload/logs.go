package workload

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/renameio/v2"
)

// A Format is a kind of log, by the name that `logs.format` gives it.
type Format string

// The formats. TSV and CSV have the header ts, user, term, status, and JSON has those keys too.
// Access carries the term in the parameter q.
const (
	Lines  Format = "lines"
	TSV    Format = "tsv"
	CSV    Format = "csv"
	JSON   Format = "json"
	Access Format = "access"
)

// Start is the time of the first request. Requests are spread evenly over Span.
var Start = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

// Span is the time that a workload's requests take.
const Span = 48 * time.Hour

// TimeOf returns the time of a request, counting from 0.
func (w Workload) TimeOf(request int) time.Time {
	return Start.Add(Span / time.Duration(w.Requests) * time.Duration(request))
}

// Log returns the path of the workload's log in a format, generating it on first use.
func (w Workload) Log(t testing.TB, format Format) string {
	t.Helper()
	name := fmt.Sprintf("%d-%d-%d.%s", w.Seed, w.Requests, w.Phrases, format)
	return File(t, name, func(out io.Writer) error { return w.WriteLog(out, format) })
}

// File returns the path of a generated file, calling write only if it is not there yet.
// Files stay in preheat-bench under the temporary folder.
func File(t testing.TB, name string, write func(io.Writer) error) string {
	t.Helper()
	path := filepath.Join(os.TempDir(), "preheat-bench", name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	if err := create(path, write); err != nil {
		t.Fatal(err)
	}
	return path
}

func create(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	out := bufio.NewWriterSize(file, 1<<20)
	if err := write(out); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// WriteLog writes one line for each request.
func (w Workload) WriteLog(out io.Writer, format Format) error {
	line := []byte(map[Format]string{TSV: "ts\tuser\tterm\tstatus\n", CSV: "ts,user,term,status\n"}[format])
	var phrase []byte
	request := 0
	for rank := range w.Ranks() {
		phrase = AppendPhrase(phrase[:0], rank)
		line = appendLine(line, format, phrase, w.TimeOf(request), 100_000+request*7919%900_000)
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = line[:0]
		request++
	}
	return nil
}

func appendLine(line []byte, format Format, phrase []byte, at time.Time, user int) []byte {
	switch format {
	case TSV:
		return fmt.Appendf(at.AppendFormat(line, time.RFC3339), "\tu%d\t%s\t200\n", user, phrase)
	case CSV:
		return fmt.Appendf(at.AppendFormat(line, time.RFC3339), ",u%d,%s,200\n", user, phrase)
	case JSON:
		line = at.AppendFormat(append(line, `{"ts":"`...), time.RFC3339)
		return fmt.Appendf(line, `","level":"info","user":"u%d","term":"%s","status":200}`+"\n", user, phrase)
	case Access:
		line = at.AppendFormat(fmt.Appendf(line, "192.0.2.%d - - [", user%250), "02/Jan/2006:15:04:05 -0700")
		return fmt.Appendf(line, `] "GET /search?q=%s&page=1 HTTP/1.1" 200 %d "-" "Mozilla/5.0 (X11; Linux x86_64)"`+"\n",
			url.QueryEscape(string(phrase)), user%9000)
	default:
		return append(append(line, phrase...), '\n')
	}
}
