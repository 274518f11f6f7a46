package encode

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSniffKnowsOurOwnValues(t *testing.T) {
	for _, encoding := range []Encoding{JSON, MessagePack, PHP, Pickle, GoRedisCache} {
		entries := encodeAll(t, format(t, "{{term}}", Rows, encoding), title, result("short", row("a")), result("long", row(strings.Repeat("ab", 99))))
		for _, value := range [][]byte{entries[0].Value, entries[1].Value, golden(t, Row, encoding)} {
			if got := Sniff(value); got != string(encoding) {
				t.Errorf("%q is %s, not %q", value, encoding, got)
			}
		}
	}
}

func TestSniff(t *testing.T) {
	for want, values := range map[string][]string{
		"json": {" {\n \"a\": 1}\n", "[]"},
		"php":  {`O:8:"stdClass":1:{s:1:"a";i:1;}`, "a:0:{}"},
		"java": {"\xac\xed\x00\x05sr\x00\x13java.util.ArrayList"},
		"gzip": {"\x1f\x8b\x08\x00\x00"},
		"": {
			"", "*", "null", "N;", "b:0;", "42", `"text"`, "[draft] a title", "{{name}}", "a:1:b", "<p>hi</p>", "\x00\x00", "\xc0", "\x90",
			"\x92\x01", "\xdd\xff\xff\xff\xff", "\xff\xff\xff\xff\x0f\x01", "\xdc\x80 Syriac",
			"\xac\xed\x00\x05sr\x00\x2borg.springframework.cache.support.NullValue\x00\x00\x00\x00\x00\x00\x00\x01\x02\x00\x00xp",
		},
	} {
		for _, value := range values {
			if got := Sniff([]byte(value)); got != want {
				t.Errorf("%q: got %q, want %q", value, got, want)
			}
		}
	}
}

func TestSniffNeverTakesTextForABinaryEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if got := Sniff([]byte(rapid.String().Draw(t, "text"))); got != "" && got != "json" {
			t.Fatalf("got %q", got)
		}
	})
}
