package logs

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"preheat/internal/config"
	"preheat/pipeline"
)

var awkward = []string{"a", "b", "shoes", "中", "é", "😀", " ", ",", ";", `"`, `""`, `\`, "\n", "\t", "+", "%", "&q=", "{", "}", ":", "\x00", "[", "]"}

func randomText(random *rand.Rand, pieces []string, most int) string {
	var text strings.Builder
	for range random.IntN(most + 1) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// Each log is several chunks long, and is written by the standard library from terms that a map counts.
func TestEachReaderEqualsAMap(t *testing.T) {
	writers := map[string]struct {
		settings, header string
		line             func(term, other string) string
	}{
		"lines": {settings: "format: lines, normalize: [urldecode, trim]", line: func(term, other string) string {
			return url.QueryEscape(term) + strings.Repeat(" ", 4*len(other)) + "\n"
		}},
		"tsv": {settings: "format: tsv, term: q, normalize: [urldecode, trim]", header: "x\tq\n", line: func(term, other string) string {
			return fmt.Sprintf("%+q\t%s\r\n", other, url.QueryEscape(term))
		}},
		"csv": {settings: "format: csv, term: q", header: "x,q,y\n", line: func(term, other string) string {
			var line strings.Builder
			_ = csv.NewWriter(&line).WriteAll([][]string{{other, term, other}})
			return line.String()
		}},
		"json": {settings: "format: json, term: a.q", line: func(term, other string) string {
			line, _ := json.Marshal(map[string]map[string]string{"a": {"q": term, "r": other}, fmt.Sprint(len(other) / 16): {"q": other}})
			return string(line) + "\n"
		}},
		"access": {settings: "format: access, term: 'param:q'", line: func(term, other string) string {
			return request("/s?" + url.Values{"faq": {other}, "q": {term}, "z": {other}}.Encode())
		}},
		"regex": {settings: `format: regex, pattern: ' q=(\S*)', normalize: [urldecode, trim]`, line: func(term, other string) string {
			return url.QueryEscape(other) + " q=" + url.QueryEscape(term) + "\n"
		}},
	}
	for format, writer := range writers {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, uint64(len(format))))
			want := map[pipeline.Term]int64{}
			var order []string
			log := bytes.NewBufferString(writer.header)
			for log.Len() < 2*chunkBytes+5000 {
				term := randomText(random, awkward, 4)
				log.WriteString(writer.line(term, randomText(random, awkward, 24)))
				if term = strings.TrimSpace(term); term != "" {
					want[pipeline.Term(term)]++
					order = append(order, term)
				}
			}
			dir := files{"plain": log.String(), "packed": gzipOf(log.String())}.write(t)
			for _, name := range []string{"plain", "packed"} {
				counts, hot, err := newJob(t, dir, "paths: ["+name+"], "+writer.settings).counts(t)
				got := map[pipeline.Term]int64{}
				for _, c := range counts {
					got[c.Term] = c.Requests
				}
				if err != nil || hot.Tally.Malformed > 0 || !maps.Equal(got, want) {
					t.Errorf("%s: %d terms, %+v, %v; want %d terms", name, len(got), hot.Tally, err, len(want))
				}
			}
			var replayed []string
			_, err := newJob(t, dir, "paths: [plain], "+writer.settings).Replay(t.Context(), func(r Request) bool {
				replayed = append(replayed, string(r.Term))
				return true
			})
			if err != nil || !slices.Equal(replayed, order) {
				t.Errorf("replayed %d terms, %v; want %d in order", len(replayed), err, len(order))
			}
		})
	}
}

// expectCSV holds the reader against encoding/csv where that accepts the text, and the cutter against the reader always.
func expectCSV(t *testing.T, text string) {
	if text == "" {
		return
	}
	chunk, comma := chunkOf(text), dialect{delimiter: ',', quoted: true}
	reader := columnSplitter{dialect: comma}
	var got [][]string
	lastEnd, failed := 0, false
	for at := 0; at < len(chunk); {
		size, err := reader.readRow(chunk[at:], len(chunk))
		if line, _ := firstLine(chunk[at:]); len(line) > 0 {
			got = append(got, nil)
			for _, cell := range reader.cells {
				got[len(got)-1] = append(got[len(got)-1], string(cell))
			}
		}
		if at += size; !errors.Is(err, errOpenQuote) {
			lastEnd = at
		}
		failed = failed || err != nil
	}
	if cut := comma.lastRecordEnd(chunk); cut != lastEnd {
		t.Fatalf("%.300q is cut at %d, and its last record ends at %d", text, cut, lastEnd)
	}
	reference := csv.NewReader(bytes.NewReader(chunk))
	reference.FieldsPerRecord = -1
	if want, err := reference.ReadAll(); err == nil && (failed || !slices.EqualFunc(got, want, slices.Equal)) {
		t.Fatalf("%q: got %q (failed: %v), want %q", text, got, failed, want)
	}
}

func TestCSVEqualsTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pieces := []string{"a", "b", ",", ",", `"`, `""`, `"a,b"`, "\n", "\r\n", " "}
	for i := range 5000 {
		expectCSV(t, randomText(random, pieces, 12+i/4950*20_000))
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("a,\"b\"\"\r\nc\"\n d, \"e\" ,f\"\n")
	f.Fuzz(expectCSV)
}

// expectJSON holds the parser against encoding/json on a line, after it has taken its template from earlier lines.
func expectJSON(t *testing.T, earlier, line string) {
	if strings.Contains(line, "\n") || len(line) > 2*maxJSONDepth {
		return
	}
	l, err := (&scan{terms: config.TermSources{Fields: []string{"q"}}}).jsonLayout()
	if err != nil {
		t.Fatal(err)
	}
	split, values := l.newSplitter(), make([][]byte, 1)
	for learnt := range strings.Lines(earlier + "\n") {
		_, _ = split.split(chunkOf(learnt), values)
	}
	size, err := split.split(chunkOf(line+"\n"), values)
	var members map[string]json.RawMessage
	valid := json.Unmarshal([]byte(line), &members) == nil && members != nil
	if errors.Is(err, errNotScalar) || errors.Is(err, errTooDeep) {
		return
	}
	if size != len(line)+1 || valid != (err == nil) {
		t.Fatalf("%q after %q: size %d, %v; valid: %v", line, earlier, size, err, valid)
	}
	want := string(members["q"])
	if want == "null" {
		want = ""
	}
	_ = json.Unmarshal(members["q"], &want) // Only a string changes it.
	if got := string(values[0]); valid && got != want && (utf8.ValidString(got) || !strings.Contains(want, "\ufffd")) {
		t.Fatalf("%q after %q: got %q, want %q", line, earlier, got, want)
	}
}

const jsonSeed = `{"a rather long key":[1,-0.5e+3,true,{}], "q":"caf\u00e9\ud83d\ude00 and more than 24 bytes\n","x":{"q":null},"n":1234567890}`

func TestJSONEqualsTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	pieces := strings.Fields(`" \ , : { } [ ] 0 9 - . e E + u / ! # null false é "q" "q":7, \u00 \ud83d`)
	pieces = append(pieces, " ", "\t", "\x1f", "\x00", "\xa2", "\xdc")
	members := strings.Fields(`"q":"a", "q":7, "q":null, "u":"ab", "u":"abc", "u":{"q":"no"}, "u":[1], "u":["ab",2], "v":"ab", "w":true,`)
	shaped := func() string { return "{" + randomText(random, members, 3) + `"n":1}` }
	damaged := func(line string) string {
		at := random.IntN(len(line))
		return line[:at] + randomText(random, pieces, 2) + line[min(at+random.IntN(3), len(line)):]
	}
	for i := range 20_000 {
		expectJSON(t, jsonSeed[:i%2*len(jsonSeed)], damaged(jsonSeed))
	}
	for range 1000 {
		earlier := []string{shaped(), shaped(), shaped(), shaped(), shaped(), shaped()}
		for _, line := range []string{shaped(), earlier[random.IntN(6)], damaged(earlier[random.IntN(6)])} {
			expectJSON(t, strings.Join(earlier, "\n"), line)
		}
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(jsonSeed, jsonSeed)
	f.Add(`{"q":1}`, `{"q":"1"}`)
	f.Fuzz(expectJSON)
}

// expectAccess reads every field of any text as a line, and holds its parameter against net/url as a query.
func expectAccess(t *testing.T, text string) {
	l, err := (&scan{terms: config.TermSources{Fields: append([]string{"param:q"}, accessNames...)}}).accessLayout()
	if err != nil {
		t.Fatal(err)
	}
	split, values := l.newSplitter(), make([][]byte, len(l.fields))
	if size, _ := split.split(chunkOf(text+"\n"), values); size != strings.Index(text+"\n", "\n")+1 {
		t.Fatalf("%q: the line has size %d", text, size)
	}
	want, err := url.ParseQuery(text)
	if err != nil {
		return
	}
	var logged strings.Builder
	for _, c := range []byte(text) {
		if c == '"' || c == '\\' || c < ' ' || c > '~' {
			fmt.Fprintf(&logged, `\x%02X`, c)
		} else {
			logged.WriteByte(c)
		}
	}
	if _, err := split.split(chunkOf(request("/s?"+logged.String())), values); err != nil || string(values[0]) != want.Get("q") {
		t.Fatalf("%q: got %q, %v; want %q", text, values[0], err, want.Get("q"))
	}
}

func TestAccessLogsEqualTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	pieces := slices.Concat(awkward, []string{"q=", "&", "=", "q", "%71", "%2B", "?", " HTTP/1.1", "a long stretch of plain text"})
	for range 5000 {
		expectAccess(t, randomText(random, pieces, 8))
		line := request("/s?q=a")
		expectAccess(t, line[:random.IntN(len(line))]+randomText(random, pieces, 1)+line[random.IntN(len(line)):])
	}
}

func FuzzAccess(f *testing.F) {
	f.Add(request(`/s?q=\x22a+b`))
	f.Add("faq=1&q=a+%22b")
	f.Fuzz(expectAccess)
}

func FuzzHeader(f *testing.F) {
	f.Add("Title\n\nid;\"Q\"\n1;a\n")
	f.Add("#Fields: id q\n1\ta\n")
	f.Fuzz(func(t *testing.T, head string) {
		GuessFormat([]byte(head))
		for _, field := range []string{"q", "2"} {
			for _, format := range []config.Format{config.FormatCSV, config.FormatTSV} {
				l, err := (&scan{terms: config.TermSources{Fields: []string{field}}}).columnLayout(format, []byte(head))
				if err == nil && l.preamble > 0 && l.preamble != len(head) && head[l.preamble-1] != '\n' {
					t.Fatalf("the header of %q ends at %d, within a line", head, l.preamble)
				}
			}
		}
	})
}
