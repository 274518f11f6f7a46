package count

import (
	"maps"
	"math/bits"
	"slices"
)

// A Share is a fraction in billionths, so that a cut is exact.
type Share int64

// Shares to build others from.
const (
	Whole   Share = 1e9
	Percent Share = Whole / 100
)

// Of returns the share of n, rounded up. The share is at most Whole.
func (s Share) Of(n int64) int64 {
	high, low := bits.Mul64(uint64(s), uint64(n))
	quotient, remainder := bits.Div64(high, low, uint64(Whole))
	return int64(quotient + min(remainder, 1))
}

// A Rule says how many of the hottest terms to select. Each field that
// is not zero is a limit, so the zero rule selects every term.
type Rule struct {
	// Share is a share of the distinct terms.
	Share Share
	// Terms is a number of terms.
	Terms int64
	// Coverage stops at the fewest terms that make up this share of the requests.
	Coverage Share
	// MinCount leaves out terms with fewer requests.
	MinCount int64
}

// A Histogram holds, for each number of requests, how many terms have it.
type Histogram map[int64]int64

// A Cut is where a rule falls in a count.
type Cut struct {
	Distinct, Requests int64
	Selected, Covered  int64
	// Floor is the number of requests of the last term selected.
	Floor int64
}

// Cut applies the rule to a count.
func (r Rule) Cut(histogram Histogram) Cut {
	var cut Cut
	for requests, terms := range histogram {
		cut.Distinct += terms
		cut.Requests += terms * requests
	}
	maxTerms, enough := cut.Distinct, cut.Requests
	if r.Share > 0 {
		maxTerms = r.Share.Of(cut.Distinct)
	}
	if r.Terms > 0 {
		maxTerms = min(maxTerms, r.Terms)
	}
	if r.Coverage > 0 {
		enough = r.Coverage.Of(cut.Requests)
	}
	for _, requests := range slices.Backward(slices.Sorted(maps.Keys(histogram))) {
		terms := min(histogram[requests], maxTerms-cut.Selected, (enough-cut.Covered+requests-1)/requests)
		if terms <= 0 || requests < r.MinCount {
			break
		}
		cut.Selected += terms
		cut.Covered += terms * requests
		cut.Floor = requests
	}
	return cut
}

func (h Histogram) add(other Histogram) {
	for requests, terms := range other {
		h[requests] += terms
	}
}

func (h Histogram) atLeast(floor int64) (terms int64) {
	for requests, n := range h {
		if requests >= floor {
			terms += n
		}
	}
	return terms
}
