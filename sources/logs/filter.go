package logs

import (
	"slices"

	"preheat/internal/config"
	"preheat/internal/pattern"
)

// A filter tests one field.
type filter struct {
	patterns []*pattern.Matcher
	include  bool
	// verdicts spare a search of values that repeat, such as user agents. It is nil if matching costs less than a look-up.
	verdicts map[string]bool
	// remembered is about how many bytes verdicts takes.
	remembered int
}

func newFilters(settings config.Logs) (filters []filter) {
	for i, field := range slices.Concat(settings.Include, settings.Exclude) {
		f := filter{include: i < len(settings.Include)}
		for _, expression := range field.Patterns {
			matcher := pattern.New(expression)
			if f.patterns = append(f.patterns, matcher); !matcher.Anchored() {
				f.verdicts = map[string]bool{}
			}
		}
		filters = append(filters, f)
	}
	return filters
}

func (f *filter) passes(value []byte) bool {
	const maxRemembered, entryBytes = 1 << 20, 48
	if f.verdicts == nil {
		return f.judge(value)
	}
	passes, known := f.verdicts[string(value)]
	if known {
		return passes
	}
	passes = f.judge(value)
	if f.remembered += len(value) + entryBytes; f.remembered > maxRemembered {
		clear(f.verdicts)
		f.remembered = 0
	} else {
		f.verdicts[string(value)] = passes
	}
	return passes
}

func (f *filter) judge(value []byte) bool {
	return f.include == slices.ContainsFunc(f.patterns, func(matcher *pattern.Matcher) bool { return matcher.Matches(value) })
}
