package forecast

import (
	"cmp"
	"slices"
	"time"
)

// requests is a sequence of log lines, by column.
type requests struct {
	terms []termID
	// times holds Unix milliseconds, or is nil. Each of the undated lines has the time of a neighbour.
	times   []int64
	undated int
	// weights is nil if every line is one request.
	weights []int64
}

// append adds a line whose term is yet to be numbered, and returns the memory that it costs.
func (r *requests) append(at time.Time, weight int64) (cost int64) {
	cost = requestBytes
	when := at.UnixMilli()
	if at.IsZero() {
		if r.undated++; r.times != nil {
			when = r.times[len(r.times)-1]
		}
	} else if r.times == nil {
		r.times = slices.Repeat([]int64{when}, len(r.terms))
	}
	if r.times != nil {
		r.times = append(r.times, when)
		cost += columnBytes
	}
	if r.weights == nil && weight != 1 {
		r.weights = slices.Repeat([]int64{1}, len(r.terms))
	}
	if r.weights != nil {
		r.weights = append(r.weights, weight)
		cost += columnBytes
	}
	r.terms = append(r.terms, unknownTerm)
	return cost
}

func (r requests) weight(line int) int64 {
	if r.weights == nil {
		return 1
	}
	return r.weights[line]
}

func (r requests) total() (sum int64) {
	for line := range r.terms {
		sum += r.weight(line)
	}
	return sum
}

// counts returns the requests for each of so many terms.
func (r requests) counts(terms int) []int64 {
	counts := make([]int64, terms)
	for line, id := range r.terms {
		counts[id] += r.weight(line)
	}
	return counts
}

// maxUndated is the share of lines without a time past which the times of the others are not trusted.
const maxUndated = 0.05

// sortByTime keeps lines of the same time in the order of the log.
func (r *requests) sortByTime() {
	if ratio(r.undated, len(r.terms)) > maxUndated {
		r.times = nil
	}
	if slices.IsSorted(r.times) {
		return
	}
	order := make([]int32, len(r.times))
	for line := range order {
		order[line] = int32(line)
	}
	times := r.times
	slices.SortFunc(order, func(a, b int32) int {
		if times[a] == times[b] {
			return cmp.Compare(a, b)
		}
		return cmp.Compare(times[a], times[b])
	})
	r.terms, r.times, r.weights = reordered(r.terms, order), reordered(r.times, order), reordered(r.weights, order)
}

func reordered[T any](column []T, order []int32) []T {
	if column == nil {
		return nil
	}
	result := make([]T, len(order))
	for i, line := range order {
		result[i] = column[line]
	}
	return result
}

func (r requests) slice(from, to int) requests {
	r.terms = r.terms[from:to]
	if r.times != nil {
		r.times = r.times[from:to]
	}
	if r.weights != nil {
		r.weights = r.weights[from:to]
	}
	return r
}

func (r requests) timeOf(line int) time.Time { return time.UnixMilli(r.times[line]).UTC() }
