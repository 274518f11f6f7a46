package forecast

import (
	"errors"
	"math"
	"time"

	"preheat/pipeline/count"
)

// Traffic holds requests in memory. The zero value is not usable; see NewTraffic.
type Traffic struct {
	terms *dictionary
	// room is what is left of the memory limit.
	room          int64
	requests      int64
	logs, against requests
	waiting       waitingTerms
}

// waitingTerms are those of the last lines of some requests. They are numbered together, which is several times as fast.
type waitingTerms struct {
	of     *requests
	text   []byte
	ends   []int
	hashes []uint32
}

// ErrTooLarge is returned for a request that the memory limit has no room for.
var ErrTooLarge = errors.New("the requests do not fit in memory")

// What a term beside its text, and a request, cost at the peak of a forecast.
const (
	termBytes    = 100
	requestBytes = 8
	columnBytes  = 20 // for a time, or a weight
)

// NewTraffic returns empty traffic that may take about so many bytes of memory.
func NewTraffic(memory int64) *Traffic {
	// Both terms and requests are numbered in 31 bits.
	return &Traffic{terms: newDictionary(), room: min(memory, math.MaxInt32*requestBytes)}
}

// Add records a line of the logs that the hot set comes from. The time is zero if it is not known, and the weight is 1 or more.
func (t *Traffic) Add(term []byte, at time.Time, weight int64) error {
	return t.add(&t.logs, term, at, weight)
}

// AddAgainst records a line of the traffic to replay in place of the logs' later half.
func (t *Traffic) AddAgainst(term []byte, at time.Time, weight int64) error {
	return t.add(&t.against, term, at, weight)
}

func (t *Traffic) add(to *requests, term []byte, at time.Time, weight int64) error {
	if t.requests += weight; t.requests > count.MaxRequests {
		return errors.New("the weights add up to more requests than can be counted; check that logs.weight (--weight) names a count")
	}
	w := &t.waiting
	if w.of != to {
		t.numberWaiting()
		w.of = to
	}
	w.text = append(w.text, term...)
	w.ends, w.hashes = append(w.ends, len(w.text)), append(w.hashes, t.terms.hash(term))
	if t.room -= to.append(at, weight); len(w.ends) == warmedTerms || t.room < costOfTerms(len(w.ends), len(w.text)) {
		t.numberWaiting()
	}
	if t.room < 0 {
		return ErrTooLarge
	}
	return nil
}

func costOfTerms(terms, bytes int) int64 { return int64(terms*termBytes + 2*bytes) }

func (t *Traffic) numberWaiting() {
	w, start := &t.waiting, 0
	t.terms.warm(w.hashes)
	for i, end := range w.ends {
		id, added := t.terms.intern(w.text[start:end], w.hashes[i])
		if w.of.terms[len(w.of.terms)-len(w.ends)+i] = id; added {
			t.room -= costOfTerms(1, end-start)
		}
		start = end
	}
	w.text, w.ends, w.hashes = w.text[:0], w.ends[:0], w.hashes[:0]
}
