package logs

import (
	"context"
	"time"

	"preheat/internal/config"
	"preheat/internal/savedcounts"
	"preheat/pipeline"
	"preheat/pipeline/count"
)

// CountByDay counts every term for each day. savedcounts.CutDay takes the hot set's terms apart, and
// the tally's Distinct counts such pairs. If day is not zero, all lines are taken to be of that day.
func (s *Source) CountByDay(ctx context.Context, day time.Time) (pipeline.HotSet, error) {
	need := timeRequired
	if !day.IsZero() {
		need = timeIfBounded
	}
	return s.count(ctx, need, count.Rule{}, func(feeder *count.Feeder) sink {
		key := savedcounts.AppendDay(make([]byte, 0, 256), day)
		dayBytes := len(key)
		var start, end instant
		return sink{feeder: feeder, visit: func(term []byte, at instant, weight int64) bool {
			if day.IsZero() && (at < start || at >= end) {
				local := at.time().In(s.settings.Timezone.Location())
				year, month, date := local.Date()
				start = instantOf(config.StartOfDay(year, month, date, local.Location()))
				end = instantOf(config.StartOfDay(year, month, date+1, local.Location()))
				key = savedcounts.AppendDay(key[:0], local)
			}
			key = append(key[:dayBytes], term...)
			feeder.Add(key, weight)
			return true
		}}
	})
}
