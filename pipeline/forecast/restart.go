package forecast

import (
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Horizon is how much of the later traffic a restart replays: Span or Requests, whichever is more.
type Horizon struct {
	Span     time.Duration
	Requests int
}

// DefaultHorizon gives a quiet log, and one without times, enough requests to show a trend.
var DefaultHorizon = Horizon{Span: 15 * time.Minute, Requests: 20_000}

// A Restart is the start of the later traffic, replayed through empty and warmed caches.
type Restart struct {
	CacheKeys int `json:"cache_keys"`
	// WarmedKeys is the hot set, or as many of its hottest terms as fit.
	WarmedKeys int `json:"warmed_keys"`
	Requests   int `json:"requests"`
	// Seconds is 0 for logs without times.
	Seconds  float64      `json:"seconds,omitempty"`
	Steps    []Step       `json:"steps"`
	Policies []Comparison `json:"policies"`
}

// A Step is one stretch of a replay. In a log with times, steps are equally long and some may be empty.
type Step struct {
	Requests int     `json:"requests"`
	Seconds  float64 `json:"seconds,omitempty"`
}

// A Comparison sets a cold start beside a warmed one.
type Comparison struct {
	Policy Policy `json:"policy"`
	Cold   Replay `json:"cold"`
	Warmed Replay `json:"warmed"`
}

// Saved is the share of the cold start's database queries that warming spares.
func (c Comparison) Saved() float64 { return 1 - float64(c.Warmed.Queries)/float64(c.Cold.Queries) }

// A Replay is what one cache made of the traffic. Every miss is one database query.
type Replay struct {
	HitRatio      float64 `json:"hit_ratio"`
	Queries       int     `json:"queries"`
	QueriesByStep []int   `json:"queries_by_step"`
}

// simulateRestart takes the hot set hottest first, which is the order in which the warmer writes it.
func simulateRestart(ctx context.Context, later requests, hot []termID, terms, capacity int, horizon Horizon) (*Restart, error) {
	replayed := later.slice(0, later.within(horizon))
	hot = hot[:min(len(hot), capacity)]
	restart := &Restart{
		CacheKeys: capacity, WarmedKeys: len(hot), Requests: len(replayed.terms),
		Steps: replayed.steps(), Policies: make([]Comparison, len(policies)),
	}
	for _, step := range restart.Steps {
		restart.Seconds += step.Seconds
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	start := func(result *Replay, policy Policy, preloaded []termID) {
		group.Go(func() (err error) {
			c := newCache(policy, capacity, terms)
			for _, id := range preloaded {
				c.get(id)
			}
			*result, err = c.replay(ctx, replayed.terms, restart.Steps)
			return err
		})
	}
	for i, policy := range policies {
		comparison := &restart.Policies[i]
		comparison.Policy = policy
		start(&comparison.Cold, policy, nil)
		start(&comparison.Warmed, policy, hot)
	}
	return restart, group.Wait()
}

func (c *cache) replay(ctx context.Context, traffic []termID, steps []Step) (Replay, error) {
	result, rest := Replay{QueriesByStep: make([]int, len(steps))}, traffic
	for i, step := range steps {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		misses := 0
		for _, id := range rest[:step.Requests] {
			if !c.get(id) {
				misses++
			}
		}
		rest, result.QueriesByStep[i] = rest[step.Requests:], misses
		result.Queries += misses
	}
	result.HitRatio = 1 - float64(result.Queries)/float64(len(traffic))
	return result, nil
}

// within counts the lines up to the horizon.
func (r requests) within(horizon Horizon) int {
	inSpan := 0
	if r.times != nil {
		inSpan, _ = slices.BinarySearch(r.times, r.times[0]+horizon.Span.Milliseconds())
	}
	return min(max(inSpan, horizon.Requests, 1), len(r.terms))
}

const stepsWanted = 30

func (r requests) steps() []Step {
	lines := len(r.terms)
	if r.times == nil || r.times[0] == r.times[lines-1] {
		steps := make([]Step, min(stepsWanted, lines))
		for i := range steps {
			steps[i].Requests = (i+1)*lines/len(steps) - i*lines/len(steps)
		}
		return steps
	}
	// Most logs give whole seconds, so steps of any other length would hold uneven shares of them.
	second := func(line int) int64 { return (r.times[line] - r.times[0]) / 1000 }
	span := second(lines-1) + 1
	width := (span + stepsWanted - 1) / stepsWanted
	steps := make([]Step, (span+width-1)/width)
	for i := range steps {
		steps[i].Seconds = float64(min(width, span-int64(i)*width))
	}
	for line := range lines {
		steps[second(line)/width].Requests++
	}
	return steps
}
