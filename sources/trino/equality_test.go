//go:build heavy

package trino

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/pipeline/count"
	"preheat/pipeline/normalize"
	"preheat/sources/logs"
)

// awkwardLog has a tenant and a term on each line. Most terms are tied, and many have other spellings.
func awkwardLog() string {
	var log strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	// U+FF5E and U+1F600 change places between byte order and Java's.
	stems := []string{"kit", "ice cream", "icecream", "é", "中", "\uff5e", "\U0001f600", "Z", "a\x00b", `a\b`, "100%", "\ufffd", "ⱟ"}
	spellings := []func(string) string{
		func(s string) string { return " " + s },
		func(s string) string { return s + "\u3000\u0085" },
		func(s string) string { return `"` + s + `"` },
		func(s string) string { return "' " + s + "'" },
		strings.ToUpper,
		strings.NewReplacer("k", "\u212a", "i", "İ").Replace,
		strings.NewReplacer(" ", " \u00a0").Replace,
		strings.NewReplacer(" ", "+", "1", "１").Replace,
	}
	for range 6000 {
		term := fmt.Sprint(stems[random.IntN(len(stems))], random.IntN(1+random.IntN(300)))
		if random.IntN(6) == 0 {
			term = spellings[random.IntN(len(spellings))](term)
		}
		fmt.Fprintf(&log, "%s\t%s\n", []string{"a", "a", "a", "a", "a b", " a"}[random.IntN(6)], term)
	}
	// An empty field is NULL to the table.
	for _, line := range []string{"a\t", "\tkit1", "a\t  ", "a\t''", "a\tbad\xff", "a\t" + strings.Repeat("x", normalize.MaxTermBytes+1), "a\t" + strings.Repeat("y", 20_000)} {
		log.WriteString(strings.Repeat(line+"\n", 12))
	}
	return log.String()
}

func (f fixture) equalsLocalCount(t *testing.T) {
	dir := f.table(t, "awkward", "tenant varchar, q varchar", "", map[string]string{"a.tsv": awkwardLog()})
	for name, c := range map[string]struct {
		steps, pattern string
		parts          bool
		rule           config.Select
	}{
		"by default":           {steps: "trim"},
		"as they are":          {steps: "none"},
		"every term":           {steps: "trim,lower", rule: top(100)},
		"one term":             {steps: "trim", rule: config.Select{Top: config.Top{Terms: 1}}},
		"a cut among singles":  {steps: "trim", rule: top(80)},
		"coverage":             {steps: "unquote,squeeze,lower,trim", rule: config.Select{Coverage: config.Percent(90 * count.Percent)}},
		"a least count":        {steps: "lower", rule: config.Select{Top: top(100).Top, MinCount: 3}},
		"steps without bounds": {steps: "urldecode,nfkc,trim"},
		"named parts":          {steps: "trim,lower", parts: true, rule: top(60)},
		"a pattern":            {steps: "trim", pattern: `^(?P<stem>[a-z ]+)(?P<digit>\d)`},
	} {
		t.Run(name, func(t *testing.T) {
			remote := logsOn(f.DSN(), "awkward")
			remote.Normalize = must(normalize.ParseSteps(strings.Split(c.steps, ",")))
			remote.MaxMalformed = config.Percent(20 * count.Percent)
			if c.pattern != "" {
				remote.Pattern.Regexp = regexp.MustCompile(c.pattern)
			}
			local := remote
			local.Trino, local.Paths, local.Format, local.Header = nil, []string{dir}, config.FormatTSV, new(false)
			local.Term = config.TermFields{{Part: pipeline.DefaultPart, Field: "2"}}
			if c.parts {
				remote.Trino.Term = config.TermFields{{Part: "tenant", Field: "tenant"}, {Part: "q", Field: "q -- as typed"}}
				local.Term = config.TermFields{{Part: "tenant", Field: "1"}, {Part: "q", Field: "2"}}
			}
			want := must(selectionOf(logs.New(local, c.rule, config.Span{}, pipeline.Silent()).HotSet(t.Context())))
			got, err := countOnTrino(t, remote, c.rule, config.Span{})
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("error %v\n%.3000s", err, diff)
			}
		})
	}
}
