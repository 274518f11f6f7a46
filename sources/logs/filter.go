package logs

import (
	"regexp"
	"slices"

	"preheat/internal/config"
)

// A filter remembers its verdicts, since statuses, methods and user agents repeat and matching is slow.
type filter struct {
	patterns []*regexp.Regexp
	include  bool
	verdicts map[string]bool
	// remembered is about how many bytes verdicts takes.
	remembered int
}

func newFilters(settings config.Logs) (filters []filter) {
	for i, f := range slices.Concat(settings.Include, settings.Exclude) {
		filters = append(filters, filter{patterns: f.Patterns, include: i < len(settings.Include), verdicts: map[string]bool{}})
	}
	return filters
}

func (f *filter) passes(value []byte) bool {
	const maxRemembered, entryBytes = 512 << 10, 48
	passes, known := f.verdicts[string(value)]
	if known {
		return passes
	}
	passes = f.include == slices.ContainsFunc(f.patterns, func(pattern *regexp.Regexp) bool { return pattern.Match(value) })
	if f.remembered += len(value) + entryBytes; f.remembered > maxRemembered {
		clear(f.verdicts)
		f.remembered = 0
	} else {
		f.verdicts[string(value)] = passes
	}
	return passes
}
