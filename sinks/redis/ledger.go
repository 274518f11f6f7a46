package redis

import (
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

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

func sampleOf(w *pipeline.Write) sampled {
	return sampled{key: strings.Clone(w.Key), valueHash: xxh3.Hash(w.Value), expiry: w.ExpiresAt.UnixMilli()}
}

func (s sampled) isIntact(h held) bool {
	return h.expiry == s.expiry && xxh3.HashString(h.value) == s.valueHash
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
	writes, outcomes := make([]pipeline.Write, 0, len(items)), make([]pipeline.Outcome, 0, len(items))
	for i := range items {
		if it := &items[i]; it.outcome != 0 {
			writes, outcomes = append(writes, it.Write), append(outcomes, it.outcome)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, outcome := range outcomes {
		if !isLoaded(outcome) {
			continue
		}
		if l.loaded++; len(l.sample) < sampleSize {
			l.sample = append(l.sample, sampleOf(&writes[i]))
		} else if place := sampleHead + rand.IntN(l.loaded-sampleHead); place < sampleSize {
			l.sample[place] = sampleOf(&writes[i])
		}
	}
	if len(writes) > 0 {
		l.decided(writes, outcomes)
	}
}

func (p *pulse) witness(items []item) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := 0; i < len(items) && len(p.witnesses) < sampleSize; i++ {
		if it := &items[i]; it.outcome != 0 && it.needsEntry() {
			p.witnesses = append(p.witnesses, sampleOf(&it.Write))
		}
	}
}
