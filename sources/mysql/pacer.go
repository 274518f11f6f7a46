package mysql

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"preheat/internal/config"
	"preheat/pipeline"
)

const (
	firstBatch = 8
	maxBatch   = 1024
	// Batches are sized for roundBytes of rows. One that passes maxRoundBytes ends early.
	roundBytes    = 2 << 20
	maxRoundBytes = 8 << 20
	// joinRest is how many terms do without the join for each in a batch where it was little use.
	joinRest = 15
)

// A pacer holds a fetch to its rate, and sizes its batches by the memory and time that the last ones took.
type pacer struct {
	connections int
	// limiter is nil without a rate.
	limiter *rate.Limiter
	largest int
	// Batches are sized for roundTime. One that passes maxRoundTime, if set, ends early.
	roundTime, maxRoundTime time.Duration

	size      atomic.Int64
	joinPause atomic.Int64
}

func newPacer(section config.MySQL, pace pipeline.Pace) *pacer {
	p := &pacer{connections: section.Connections, largest: maxBatch, roundTime: 2 * time.Second}
	perSecond := section.Rate
	if pace == pipeline.RestorePace {
		p.connections, p.roundTime, p.maxRoundTime = 1, 400*time.Millisecond, time.Second
		if perSecond == 0 || section.RestoreRate < perSecond {
			perSecond = section.RestoreRate
		}
	}
	p.roundTime = min(p.roundTime, section.Timeout.Std()/4)
	if perSecond > 0 {
		p.largest = min(max(perSecond/10, 1), maxBatch)
		p.limiter = rate.NewLimiter(rate.Limit(perSecond), p.largest)
	}
	p.size.Store(int64(min(firstBatch, p.largest)))
	return p
}

func (p *pacer) batchSize() int { return int(p.size.Load()) }

func (p *pacer) wait(ctx context.Context, terms int) error {
	if p.limiter == nil {
		return ctx.Err()
	}
	// The limiter's own Wait fails early when ctx has a deadline that it would miss.
	select {
	case <-time.After(p.limiter.ReserveN(time.Now(), terms).Delay()):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// record takes in what a round cost. A few terms that came in good time say nothing against more.
func (p *pacer) record(terms, bytes int, took time.Duration) {
	room := min(roundBytes/float64(bytes+1), float64(p.roundTime)/float64(took+1))
	size := int(float64(terms) * min(room, 4))
	if room >= 1 {
		size = max(size, min(p.batchSize(), int(float64(terms)*roundBytes/float64(bytes+1))))
	}
	p.size.Store(int64(min(max(size, 1), p.largest)))
}

func (p *pacer) joinIsDue(terms int) bool { return p.joinPause.Add(-int64(terms)) < 0 }

// recordJoin rests the join when it left most of its terms open.
func (p *pacer) recordJoin(terms, open int) {
	if open > terms*3/4 {
		p.joinPause.Store(int64(terms) * joinRest)
	}
}
