package logs

import (
	"regexp"
	"strconv"

	"preheat/pipeline"
)

func (s *scan) regexLayout() (*layout, error) {
	l, err := s.newLayout(fieldDefaults{})
	if err != nil {
		return nil, err
	}
	split := regexSplitter{pattern: s.settings.Pattern.Regexp}
	for _, field := range l.fields {
		group, err := strconv.Atoi(field)
		if err != nil {
			group = split.pattern.SubexpIndex(field)
		}
		if group < 0 || group > split.pattern.NumSubexp() {
			return nil, pipeline.Usagef("logs.pattern (--pattern) has no group %q; write one as (?P<name>...)", field)
		}
		split.groups = append(split.groups, group)
	}
	l.newSplitter = func() splitter { return split }
	return l, nil
}

type regexSplitter struct {
	pattern *regexp.Regexp
	groups  []int
}

func (r regexSplitter) split(text []byte, values [][]byte) (int, error) {
	line, size := firstLine(text)
	if size > maxLineBytes {
		return size, errLineTooLong
	}
	return size, capture(r.pattern, line, r.groups, values)
}

// capture sets each of values to what its group matches in text.
func capture(pattern *regexp.Regexp, text []byte, groups []int, values [][]byte) error {
	match := pattern.FindSubmatchIndex(text)
	if match == nil {
		return errNoMatch
	}
	for i, group := range groups {
		values[i] = nil
		if start := match[2*group]; start >= 0 {
			values[i] = text[start:match[2*group+1]]
		}
	}
	return nil
}
