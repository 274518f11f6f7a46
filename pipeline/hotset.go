package pipeline

import (
	"context"
	"time"
)

// A Count is a term and the number of requests for it.
type Count struct {
	Term     Term
	Requests int64
}

// A Tally accounts for a count: Lines = Counted + Skipped + Malformed.
type Tally struct {
	Lines     int64 `json:"lines"`
	Counted   int64 `json:"counted"`
	Skipped   int64 `json:"skipped"`
	Malformed int64 `json:"malformed"`
	Distinct  int64 `json:"distinct"`
	Selected  int64 `json:"selected"`
	// Requests equals Counted unless lines carry a weight.
	Requests int64 `json:"requests"`
	// Covered is the number of requests for the selected terms.
	Covered int64 `json:"covered"`
}

// Coverage is the share of requests, from 0 to 1, that asked for a selected term.
func (t Tally) Coverage() float64 {
	if t.Requests == 0 {
		return 0
	}
	return float64(t.Covered) / float64(t.Requests)
}

// A HotSet is the selected terms, hottest first, ties in byte order.
type HotSet struct {
	Shape      Shape
	Tally      Tally
	SelectedAt time.Time
	// Terms can be read once.
	Terms Stream[Count]
	// Close frees what backs Terms, such as temporary files.
	Close func()
}

// A TermSource finds the hot set: in logs, on a cluster or in a snapshot.
type TermSource interface {
	HotSet(ctx context.Context) (HotSet, error)
}
