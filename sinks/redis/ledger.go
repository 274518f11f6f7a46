package redis

import (
	"math/rand/v2"
	"strings"
	"sync"

	"preheat/pipeline"
)

const (
	// A sample is the first sampleHead keys loaded, and a random choice of the others.
	sampleHead = 16
	sampleSize = 256
)

// A sampled is a key as a load left it.
type sampled struct {
	key       string
	valueHash uint64
	expiry    int64
}

func sampleOf(it *item) sampled {
	return sampled{key: strings.Clone(it.Key), valueHash: it.valueHash, expiry: it.expiry}
}

func (s sampled) isIntact(h held) bool {
	return h.expiry == s.expiry && h.valueHash == s.valueHash
}

func sampledKeys(sample []sampled) []string {
	keys := make([]string, len(sample))
	for i := range sample {
		keys[i] = sample[i].key
	}
	return keys
}

// A ledger passes outcomes on, and samples the keys that are now in place.
type ledger struct {
	decided func([]pipeline.Write, []pipeline.Outcome)

	mu     sync.Mutex
	sample []sampled
	loaded int
	// writes and outcomes are lent to decided.
	writes   []pipeline.Write
	outcomes []pipeline.Outcome
}

func newLedger(decided func([]pipeline.Write, []pipeline.Outcome)) *ledger {
	if decided == nil {
		decided = func([]pipeline.Write, []pipeline.Outcome) {}
	}
	return &ledger{decided: decided}
}

func isLoaded(outcome pipeline.Outcome) bool {
	return outcome == pipeline.Written || outcome == pipeline.Renewed
}

// report takes the items of a batch that have an outcome.
func (l *ledger) report(s *shard, items []item) {
	s.pulse.witness(items)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writes, l.outcomes = l.writes[:0], l.outcomes[:0]
	for i := range items {
		it := &items[i]
		if it.outcome != 0 {
			l.writes, l.outcomes = append(l.writes, *it.Write), append(l.outcomes, it.outcome)
		}
		if !isLoaded(it.outcome) {
			continue
		}
		if l.loaded++; len(l.sample) < sampleSize {
			l.sample = append(l.sample, sampleOf(it))
		} else if place := sampleHead + rand.IntN(l.loaded-sampleHead); place < sampleSize {
			l.sample[place] = sampleOf(it)
		}
	}
	if len(l.writes) > 0 {
		l.decided(l.writes, l.outcomes)
	}
	clear(l.writes)
}

func (p *pulse) witness(items []item) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; i < len(items) && len(p.witnesses) < sampleSize; i++ {
		if it := &items[i]; it.outcome != 0 && it.needsEntry() {
			p.witnesses = append(p.witnesses, sampleOf(it))
		}
	}
}
