package forecast

import (
	"cmp"
	"math"
	"slices"

	"preheat/pipeline"
)

// A Size is what a hot set of one size is worth.
type Size struct {
	Selected int `json:"selected"`
	// Share is the hot set's share of the earlier terms.
	Share float64 `json:"share"`
	// Coverage is the share of the earlier requests that asked for a hot term, and HitRatio that of the later ones.
	Coverage float64 `json:"coverage"`
	HitRatio float64 `json:"hit_ratio"`
	// RedisBytes is 0 without a snapshot.
	RedisBytes int64 `json:"redis_bytes,omitempty"`
}

// A Rank is a point of the rank-frequency plot.
type Rank struct {
	Rank  int   `json:"rank"`
	Count int64 `json:"count"`
}

// A ranking holds the earlier terms in the order of a hot set.
type ranking struct {
	ids    []termID
	counts []int64
	// later is indexed by term, not by rank.
	later      []int64
	footprints footprints
}

func (t *Traffic) rank(earlier, later []int64) ranking {
	type counted struct {
		pipeline.Count
		id termID
	}
	var all []counted
	for id, count := range earlier {
		if count > 0 {
			all = append(all, counted{pipeline.Count{Term: t.terms[id], Requests: count}, termID(id)})
		}
	}
	slices.SortFunc(all, func(a, b counted) int {
		if a.Requests != b.Requests {
			return cmp.Compare(b.Requests, a.Requests)
		}
		return cmp.Compare(a.Term, b.Term)
	})
	ranked := ranking{ids: make([]termID, len(all)), counts: make([]int64, len(all)), later: later}
	for i, term := range all {
		ranked.ids[i], ranked.counts[i] = term.id, term.Requests
	}
	return ranked
}

// fitting cuts the selection where its keys would need more than maxBytes, if their sizes are known.
func (r ranking) fitting(selected int, maxBytes int64) int {
	if maxBytes == 0 || r.footprints.known == nil {
		return selected
	}
	for i, id := range r.ids[:selected] {
		if maxBytes -= r.footprints.of(id); maxBytes < 0 {
			return i
		}
	}
	return selected
}

// fill walks down the ranking once, and gives the report its hot set, its curve and its rank-frequency plot.
func (r ranking) fill(report *Report, selected int) {
	const rankGrowth = 1.1
	var covered, hits, noKey, bytes int64
	nextRank := 1
	for i, id := range r.ids {
		rank := i + 1
		covered += r.counts[i]
		hits += r.later[id]
		if r.footprints.known != nil {
			bytes += r.footprints.of(id)
			if r.footprints.of(id) == 0 {
				noKey += r.later[id]
			}
		}
		size := Size{
			Selected: rank, Share: ratio(rank, len(r.ids)), RedisBytes: bytes,
			Coverage: ratio(covered, report.Earlier.Requests), HitRatio: ratio(hits, report.Later.Requests),
		}
		if rank == selected {
			report.Size, report.NoKey = size, ratio(noKey, report.Later.Requests)
		}
		for percent := len(report.Curve) + 1; percent*len(r.ids) <= 100*rank; percent++ {
			report.Curve = append(report.Curve, size)
		}
		if rank == nextRank || rank == len(r.ids) {
			report.Ranks = append(report.Ranks, Rank{Rank: rank, Count: r.counts[i]})
			nextRank = int(math.Ceil(float64(rank) * rankGrowth))
		}
	}
}

func ratio[T int | int64](part, whole T) float64 { return float64(part) / float64(whole) }
