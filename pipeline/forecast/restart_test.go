package forecast

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// plainCache is the reference: it searches all its keys for the one to evict.
type plainCache struct {
	policy   Policy
	capacity int
	keys     []plainKey
	clock    int
}

type plainKey struct {
	id                 termID
	added, used, count int
}

func (c *plainCache) get(id termID) bool {
	c.clock++
	if i := slices.IndexFunc(c.keys, func(key plainKey) bool { return key.id == id }); i >= 0 {
		c.keys[i].used = c.clock
		c.keys[i].count++
		return true
	}
	if len(c.keys) == c.capacity {
		worth := func(key plainKey) int {
			return map[Policy]int{LRU: key.used, FIFO: key.added, LFU: key.count<<20 + key.used}[c.policy]
		}
		slices.SortFunc(c.keys, func(a, b plainKey) int { return worth(a) - worth(b) })
		c.keys = c.keys[1:]
	}
	c.keys = append(c.keys, plainKey{id: id, added: c.clock, used: c.clock})
	return false
}

func TestPoliciesAgreeWithAPlainCache(t *testing.T) {
	const terms = 12
	rapid.Check(t, func(t *rapid.T) {
		policy := rapid.SampledFrom([]Policy{LRU, LFU, FIFO}).Draw(t, "policy")
		capacity := rapid.IntRange(1, terms+2).Draw(t, "capacity")
		fast, plain := newCache(policy, capacity, terms), &plainCache{policy: policy, capacity: capacity}
		for i, id := range rapid.SliceOfN(rapid.Int32Range(0, terms-1), 60, lfuTiers).Draw(t, "requests") {
			if got, want := fast.get(id), plain.get(id); got != want {
				t.Fatalf("request %d, for %d: hit is %v, want %v", i, id, got, want)
			}
		}
	})
}

func TestLFUKeepsAKeyPastItsHighestCount(t *testing.T) {
	c := newCache(LFU, 2, 4)
	for _, id := range append(slices.Repeat([]termID{0}, 2*lfuTiers), 1, 2, 3) {
		c.get(id)
	}
	equal(t, "hits", []bool{c.get(0), c.get(3), c.get(1)}, []bool{true, true, false})
}

// A loop over one key more than fits never hits under LRU or FIFO. Under random eviction a miss
// is followed by the next one after half the loop on average.
func TestRandomEvictionOnALoop(t *testing.T) {
	const capacity, requests = 9, 50_000
	c, misses := newCache(Random, capacity, capacity+1), 0
	for i := range requests {
		if !c.get(termID(i % (capacity + 1))) {
			misses++
		}
	}
	if got, want := ratio(misses, requests), 2.0/(capacity+1); math.Abs(got-want) > 0.01 {
		t.Fatalf("missed %.3f of requests, want %.3f", got, want)
	}
}

func TestRestart(t *testing.T) {
	later := slices.Concat(timed(0, "a b a"), timed(2*time.Second, "c a"), timed(time.Minute, "x y z"))
	options := top(2)
	options.Horizon = Horizon{Span: time.Minute}
	restart := mustForecast(t, options, untimed("a a b"), later).Restart
	equal(t, "keys and requests", []int{restart.CacheKeys, restart.WarmedKeys, restart.Requests}, []int{4, 2, 5})
	equal(t, "steps", restart.Steps, []Step{{3, 1}, {0, 1}, {2, 1}})
	for i, policy := range policies {
		equal(t, "comparison", restart.Policies[i], Comparison{policy, Replay{0.4, 3, []int{2, 0, 1}}, Replay{0.8, 1, []int{0, 0, 1}}})
	}

	options.CacheKeys, options.Horizon = 1, Horizon{Requests: 1}
	restart = mustForecast(t, options, untimed("a a b"), later).Restart
	equal(t, "a small cache takes the hottest", restart.Policies[0].Warmed, Replay{1, 0, []int{0}})
}

func TestStepsHoldEveryRequest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := slices.Sorted(slices.Values(rapid.SliceOfN(rapid.Int64Range(-1e7, 1e7), 1, 100).Draw(t, "times")))
		replayed := requests{terms: make([]termID, len(times))}
		if rapid.Bool().Draw(t, "timed") {
			replayed.times = times
		}
		steps, sum := replayed.steps(), 0
		for _, step := range steps {
			sum += step.Requests
		}
		if sum != len(times) || len(steps) > stepsWanted {
			t.Fatalf("%d requests in %d steps, want %d", sum, len(steps), len(times))
		}
	})
}
