package guess

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/pipeline/count"
	"preheat/sources/logs"
)

// The most that a sample holds.
const (
	sampleLines = 5000
	sampleBytes = 4 << 20
)

// A sample is the beginning of a log, copied as plain UTF-8 so that it is cheap to read once for each field.
// A Parquet file is read where it is.
type sample struct {
	// settings read the sample, once a term is named.
	settings config.Logs
	lines    [][]byte
	copyPath string
	// pattern is the user's, which is to be applied to the field chosen.
	pattern config.Pattern
}

func takeSample(ctx context.Context, given config.Logs) (*sample, error) {
	s := &sample{settings: config.DefaultLogs(), pattern: given.Pattern}
	s.settings.Paths, s.settings.Delimiter, s.settings.MaxMalformed = given.Paths, given.Delimiter, config.Percent(count.Whole)
	if s.settings.Format = cmp.Or(given.Format, logs.FormatOf(given.Paths[0])); s.settings.Format == config.FormatParquet {
		return s, nil
	}
	whole := s.settings
	whole.Format, whole.Encoding, whole.Normalize = config.FormatLines, given.Encoding, nil
	var text []byte
	_, err := replay(ctx, whole, pipeline.Silent(), func(request logs.Request) bool {
		s.lines = append(s.lines, bytes.Clone(request.Term))
		text = append(append(text, request.Term...), '\n')
		return len(s.lines) < sampleLines && len(text) < sampleBytes
	})
	if err != nil {
		return nil, err
	}
	s.settings.Format = cmp.Or(s.settings.Format, logs.GuessFormat(text))
	file, err := os.CreateTemp("", "preheat-sample")
	if err == nil {
		s.copyPath, s.settings.Paths = file.Name(), []string{file.Name()}
		_, err = file.Write(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		s.remove()
		return nil, fmt.Errorf("copying the beginning of the log: %w", err)
	}
	return s, nil
}

func (s *sample) remove() {
	if s.copyPath != "" {
		_ = os.Remove(s.copyPath)
	}
}

func replay(ctx context.Context, settings config.Logs, observer pipeline.Observer, visit func(logs.Request) bool) (pipeline.Tally, error) {
	return logs.New(settings, config.Select{}, config.Span{}, observer).Replay(ctx, visit)
}

// read gives the values of one field, and none for a field that the reader refuses.
func (s *sample) read(ctx context.Context, field string, header *bool) Candidate {
	settings, found := s.settings, Candidate{Field: field, name: field}
	settings.Term, settings.Header = termIn(field), header
	tally, err := replay(ctx, settings, pipeline.Silent(), func(request logs.Request) bool {
		found.values = append(found.values, string(request.Term))
		return len(found.values) < sampleLines
	})
	if err != nil {
		return Candidate{}
	}
	found.Share = float64(tally.Counted) / float64(tally.Lines)
	return found
}

// Preview counts the first requests of a log as checked settings read them, and returns the terms, hottest first.
func Preview(ctx context.Context, settings config.Logs, observer pipeline.Observer) (pipeline.Tally, []pipeline.Count, error) {
	counts, left := map[pipeline.Term]int64{}, sampleLines
	tally, err := replay(ctx, settings, observer, func(request logs.Request) bool {
		counts[pipeline.Term(request.Term)] += request.Weight
		left--
		return left > 0
	})
	var terms []pipeline.Count
	for _, term := range commonest(counts) {
		terms = append(terms, pipeline.Count{Term: term, Requests: counts[term]})
	}
	return tally, terms, err
}

func commonest[T ~string](counts map[T]int64) []T {
	return slices.SortedFunc(maps.Keys(counts), func(a, b T) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

func countsOf(values []string) map[string]int64 {
	counts := map[string]int64{}
	for _, value := range values {
		counts[value]++
	}
	return counts
}
