package logs

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/pipeline/normalize"
)

// A splitter finds the wanted fields of lines. Each worker has its own.
type splitter interface {
	// split reads the first record of text, which ends in a newline and has padding, and returns its size, also
	// with an error. It sets each of values, to nil for an absent field; they are valid until the next call.
	split(text []byte, values [][]byte) (size int, err error)
}

// firstLine returns the first line of a chunk without its line ending, and its size with it.
func firstLine(text []byte) (line []byte, size int) {
	end := bytes.IndexByte(text, '\n')
	if end > 0 && text[end-1] == '\r' {
		return text[:end-1], end + 1
	}
	return text[:end], end + 1
}

// absent stands for the index of a field that is not read.
const absent = -1

// A layout says how to read one input.
type layout struct {
	// fields names the wanted fields, each once. The first is of the term.
	fields []string
	// These are indexes into fields. filters lists the includes and then the excludes, and may hold absent.
	terms, filters []int
	time, weight   int
	// matched is set if the pattern picks the term out of its field. steps follow that.
	matched bool
	steps   []normalize.Step
	// typedTime is set if the time is not text in the log, so that no layout applies.
	typedTime bool

	newSplitter func() splitter
	// preamble is the size of the header and of what stands above it.
	preamble int
	lastEnd  func(text []byte) int
	// multiline is set if a record may hold newlines.
	multiline bool
}

// fieldDefaults are the fields that a format reads when the settings name none.
type fieldDefaults struct{ term, time string }

// fieldNames are the fields to read for each purpose. An empty name is not read.
type fieldNames struct {
	terms, filters []string
	time, weight   string
}

func (s *scan) namedFields(defaults fieldDefaults) fieldNames {
	names := fieldNames{time: cmp.Or(s.settings.Time, defaults.time), weight: s.settings.Weight}
	for _, name := range s.terms.Fields {
		names.terms = append(names.terms, cmp.Or(name, defaults.term))
	}
	for _, filter := range slices.Concat(s.settings.Include, s.settings.Exclude) {
		names.filters = append(names.filters, filter.Field)
	}
	return names
}

func (s *scan) newLayout(defaults fieldDefaults) (*layout, error) {
	return s.layoutOf(s.namedFields(defaults))
}

func (s *scan) layoutOf(names fieldNames) (*layout, error) {
	l := &layout{time: absent, matched: s.terms.Groups != nil, steps: s.settings.Normalize, lastEnd: lastLineEnd}
	want := func(name string) int {
		if name == "" {
			return absent
		}
		if !slices.Contains(l.fields, name) {
			l.fields = append(l.fields, name)
		}
		return slices.Index(l.fields, name)
	}
	for _, name := range names.terms {
		l.terms = append(l.terms, want(name))
	}
	for _, name := range names.filters {
		l.filters = append(l.filters, want(name))
	}
	l.weight = want(names.weight)
	if s.need != timeIfBounded {
		l.time = want(names.time)
	}
	switch {
	case l.time != absent || s.need != timeRequired:
		return l, nil
	case s.span.Bounded():
		return nil, pipeline.Usagef("a period, --since or --until needs the time of each line; name its field in logs.time (--time)")
	}
	return nil, pipeline.Usagef("counts are saved by day; name the field with the time in logs.time (--time), or give the day of all lines with --day")
}

// layoutFor takes the beginning of a text, and a format that is "" if nothing says which.
func (s *scan) layoutFor(format config.Format, head []byte) (*layout, error) {
	if looksLikeUTF16(head) {
		return nil, pipeline.Usagef("it looks like UTF-16 with no byte order mark; set logs.encoding (--encoding) to utf-16le or utf-16be")
	}
	switch format {
	case config.FormatCSV, config.FormatTSV:
		return s.columnLayout(format, head)
	case config.FormatJSON:
		return s.jsonLayout()
	case config.FormatAccess:
		return s.accessLayout()
	case config.FormatRegex:
		return s.regexLayout()
	}
	if format == "" && (s.settings.Pattern.Regexp == nil || len(s.settings.Term) > 0) {
		if guess := GuessFormat(head); guess != config.FormatLines {
			return nil, pipeline.Usagef("no format was given, and the lines look like the format %[1]s; "+
				"set logs.format (--format) to %[1]s and name the field in logs.term (--term), or to lines to count whole lines", guess)
		}
	}
	return s.linesLayout()
}

// wholeLine is the one field of the lines format.
const wholeLine = "line"

func (s *scan) linesLayout() (*layout, error) {
	l, err := s.newLayout(fieldDefaults{term: wholeLine})
	if err != nil {
		return nil, err
	}
	for _, name := range l.fields {
		if name != wholeLine && name != "1" {
			return nil, pipeline.Usagef("the settings name the field %q, and the lines format has only %q; set logs.format (--format)", name, wholeLine)
		}
	}
	l.newSplitter = func() splitter { return lineSplitter{} }
	return l, nil
}

type lineSplitter struct{}

func (lineSplitter) split(text []byte, values [][]byte) (int, error) {
	line, size := firstLine(text)
	for i := range values {
		values[i] = line
	}
	return size, nil
}

// findColumn returns the index that a number from 1 or a name stands for. A name may differ in case and in spaces around it.
func findColumn(field string, names []string) (index int, err error) {
	if number, err := strconv.Atoi(field); err == nil && number >= 1 && number <= len(names) {
		return number - 1, nil
	}
	exact := func(name string) bool { return name == field }
	loose := func(name string) bool { return strings.EqualFold(tidyName(name), tidyName(field)) }
	for _, matches := range []func(string) bool{exact, loose} {
		if index = slices.IndexFunc(names, matches); index < 0 {
			continue
		}
		if slices.ContainsFunc(names[index+1:], matches) {
			return index, pipeline.Usagef("two columns are named %q; give the number of the right one, counting from 1", field)
		}
		return index, nil
	}
	return absent, pipeline.Usagef("it has no column %q; give a number from 1 to %d, or one of: %s", field, len(names), excerpt([]byte(strings.Join(names, ", "))))
}

func tidyName(name string) string {
	return strings.Join(strings.Fields(strings.TrimPrefix(name, "\ufeff")), " ")
}
