package forecast

import (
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
	order := orderOf(r.times)
	r.terms, r.times, r.weights = reordered(r.terms, order), reordered(r.times, order), reordered(r.weights, order)
}

// orderOf sorts line numbers by radix, which is stable, and as quick for files in the wrong order as for any other.
func orderOf(times []int64) []int32 {
	const digitBits = 14
	order, spare := make([]int32, len(times)), make([]int32, len(times))
	for line := range order {
		order[line] = int32(line)
	}
	earliest := slices.Min(times)
	for span, shift := slices.Max(times)-earliest, 0; span>>shift > 0; shift += digitBits {
		digitOf := func(at int64) int64 { return (at - earliest) >> shift & (1<<digitBits - 1) }
		var next [1<<digitBits + 1]int32
		for _, at := range times {
			next[digitOf(at)+1]++
		}
		for digit := range 1 << digitBits {
			next[digit+1] += next[digit]
		}
		for _, line := range order {
			place := &next[digitOf(times[line])]
			spare[*place] = line
			*place++
		}
		order, spare = spare, order
	}
	return order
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
