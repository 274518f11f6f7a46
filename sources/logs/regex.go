package logs

import (
	"strconv"

	"preheat/internal/pattern"
	"preheat/pipeline"
)

func (s *scan) regexLayout() (*layout, error) {
	l, err := s.newLayout(fieldDefaults{})
	if err != nil {
		return nil, err
	}
	expression := s.settings.Pattern.Regexp
	var groups []int
	for _, field := range l.fields {
		group, err := strconv.Atoi(field)
		if err != nil {
			group = expression.SubexpIndex(field)
		}
		if group < 0 || group > expression.NumSubexp() {
			return nil, pipeline.Usagef("logs.pattern (--pattern) has no group %q; write one as (?P<name>...)", field)
		}
		groups = append(groups, group)
	}
	l.newSplitter = func() splitter { return regexSplitter{pattern: s.pattern.Clone(), groups: groups} }
	return l, nil
}

type regexSplitter struct {
	pattern *pattern.Matcher
	groups  []int
}

func (r regexSplitter) split(text []byte, values [][]byte) (int, error) {
	line, size := firstLine(text)
	if size > maxLineBytes {
		return size, errLineTooLong
	}
	if !r.pattern.Capture(line, r.groups, values) {
		return size, errNoMatch
	}
	return size, nil
}
