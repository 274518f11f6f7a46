package encode

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"preheat/pipeline"
)

func bound(t rapid.TB, text string, shape pipeline.Shape) *keyMaker {
	t.Helper()
	template, err := ParseTemplate(text)
	if err != nil {
		t.Fatal(err)
	}
	keys, err := template.bind(shape)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestKeys(t *testing.T) {
	for _, c := range []struct{ template, term, want string }{
		{"{{term}}", "a b", "a b"},
		{"search:{{ term }}:v1", "{{term}}", "search:{{term}}:v1"},
		{"{{{term}}}:x", "a", "{a}:x"},
		{"{user:{{term}}}", "7", "{user:7}"},
		{"{shop}:{{term}}{{term}}", "é", "{shop}:éé"},
		{"k:{{term|md5}}", "abc", "k:900150983cd24fb0d6963f7d28e17f72"},
		{"k:{{term | sha1}}", "abc", "k:a9993e364706816aba3e25717850c26c9cd0d89d"},
		{"k:{{term | sha256}}", "abc", "k:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
		{"k:{{term | urlencode}}", "a b+é/~*", "k:a+b%2B%C3%A9%2F~%2A"},
		{"{{term | md5 | md5}}", "abc", "ec0405c5aef93e771cd80e0db180b88b"},
	} {
		if got := bound(t, c.template, pipeline.SinglePart()).appendKey([]byte(">"), pipeline.Term(c.term)); string(got) != ">"+c.want {
			t.Errorf("%s of %q is %q, want %q", c.template, c.term, got[1:], c.want)
		}
	}
}

func TestBadTemplates(t *testing.T) {
	for template, want := range map[string]string{
		"search":              "same key",
		"search:{term}":       "same key",
		"search:{{term}":      "not closed",
		"{{term}}:{{page":     "not closed",
		"search:{{ }}":        "names no part",
		"search:{{term|crc}}": "md5, sha1, sha256, urlencode",
		"preheat:{{term}}":    "preheat's own",
	} {
		if _, err := ParseTemplate(template); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", template, err, want)
		}
	}
}

func TestWhichTemplatesAreWatchedForCollisions(t *testing.T) {
	two := pipeline.Shape{"a", "b"}
	for _, c := range []struct {
		template string
		shape    pipeline.Shape
		want     int
	}{
		{"k:{{term}}", pipeline.SinglePart(), neverCollide},
		{"k:{{term | urlencode}}", pipeline.SinglePart(), neverCollide},
		{"k:{{term | sha256}}", pipeline.SinglePart(), neverCollide},
		{"k:{{term | md5}}", pipeline.SinglePart(), md5Block},
		{"{{a}}:{{b | sha1}}", two, neverCollide},
		{"{{a}}:{{b}}", two, 0},
		{"{{a}}", two, 0},
	} {
		if got := bound(t, c.template, c.shape).collidesFrom(); got != c.want {
			t.Errorf("%s: collidesFrom is %d", c.template, got)
		}
	}
}

func TestAnUnwatchedTemplateNeverCollides(t *testing.T) {
	shape, parts := pipeline.Shape{"a", "b"}, []string{"", ":", "x", "x:", ":x", "x:x", "\x00"}
	piece := rapid.SampledFrom([]string{":", "{{a}}", "{{b}}", "{{a|sha1}}", "{{b|sha1}}", "{{b|urlencode}}"})
	rapid.Check(t, func(t *rapid.T) {
		keys := bound(t, "{{a}}"+strings.Join(rapid.SliceOfN(piece, 0, 3).Draw(t, "template"), ""), shape)
		made := map[string]bool{}
		for _, a := range parts {
			for _, b := range parts {
				made[string(keys.appendKey(nil, shape.Join(a, b)))] = true
			}
		}
		if len(made) < len(parts)*len(parts) && keys.collidesFrom() > 0 {
			t.Fatalf("%s collides unwatched", keys)
		}
	})
}
