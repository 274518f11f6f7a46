package trino

import (
	"errors"
	"fmt"
	"regexp"

	"preheat/internal/config"
	"preheat/pipeline"
	"preheat/pipeline/count"
	"preheat/pipeline/normalize"
)

// An answer reads the sections of a count's query, in their order.
type answer struct {
	logs config.Logs
	task pipeline.Task
	rows *rows

	// The current row, and where to scan the next.
	section         section
	requests, terms int64
	fields          [][]byte
	columns         []any

	counted, skipped, malformed int64
	received                    int64
	firstFault                  error
}

func newAnswer(logs config.Logs, task pipeline.Task) *answer {
	a := &answer{logs: logs, task: task, fields: make([][]byte, len(logs.TermSources().Fields))}
	a.columns = []any{&a.section, &a.requests, &a.terms}
	for i := range a.fields {
		a.columns = append(a.columns, &a.fields[i])
	}
	return a
}

func (a *answer) advance() error {
	found, err := a.rows.scan(a.columns...)
	if !found {
		a.section = pastTheEnd
	} else if a.section != histogramSection {
		a.received++
		a.task.Add(1)
	}
	return err
}

func (a *answer) readHistogram() (count.Histogram, error) {
	settled := count.Histogram{}
	err := a.advance()
	for ; err == nil && a.section == histogramSection; err = a.advance() {
		settled[a.requests] = a.terms
		a.counted += a.requests * a.terms
	}
	return settled, err
}

// feedRaw does to each raw term what is done to a line of a file.
func (a *answer) feedRaw(feeder *count.Feeder) (err error) {
	normalizer, groups := normalize.New(a.logs.Shape(), a.logs.Normalize), a.logs.TermSources().Groups
	for ; err == nil && a.section == rawSection && feeder.Err() == nil; err = a.advance() {
		parts := a.fields
		if groups != nil {
			parts = capture(a.logs.Pattern.Regexp, groups, a.fields[0])
		}
		switch term, fault := normalizer.Term(parts); {
		case fault == nil:
			a.counted += a.requests
			feeder.Add(term, a.requests)
		case errors.Is(fault, normalize.ErrEmpty):
			a.skipped += a.requests
		default:
			if a.malformed += a.requests; a.firstFault == nil {
				a.firstFault = fmt.Errorf("%.80q: %w", parts, fault)
			}
		}
	}
	return err
}

// capture gives empty parts for a text that does not match.
func capture(pattern *regexp.Regexp, groups []int, text []byte) [][]byte {
	parts := make([][]byte, len(groups))
	if match := pattern.FindSubmatch(text); match != nil {
		for i, group := range groups {
			parts[i] = match[group]
		}
	}
	return parts
}

// feedSettled reads the n hottest settled terms.
func (a *answer) feedSettled(feeder *count.Feeder, n int64) (err error) {
	shape := a.logs.Shape()
	var term []byte
	for ; err == nil && n > 0; n-- {
		if a.section != settledSection {
			return fmt.Errorf("the answer from Trino ended %d terms early; run again", n)
		}
		term = term[:0]
		for i, field := range a.fields {
			term = shape.AppendPart(term, i, field)
		}
		if feeder.Add(term, a.requests); n > 1 {
			err = a.advance()
		}
	}
	return err
}
