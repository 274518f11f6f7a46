package report

import (
	"fmt"
	"slices"

	"preheat/pipeline/forecast"
)

const sizeLabel = "Hot set, as a share of the earlier terms"

func (v view) curve(value func(forecast.Size) float64) []point {
	line := make([]point, len(v.Curve))
	for i, size := range v.Curve {
		line[i] = point{size.Share, value(size)}
	}
	return line
}

func (v view) HitChart() chart {
	c := chart{Title: "Requests answered", XLabel: sizeLabel, X: shareAxis(), Y: shareAxis()}
	c.addLine("Coverage of earlier requests", cool, v.curve(func(s forecast.Size) float64 { return s.Coverage }))
	c.addLine("Hit ratio on later requests", warm, v.curve(func(s forecast.Size) float64 { return s.HitRatio }))
	c.mark(point{v.Share, v.HitRatio})
	return c
}

func (v view) MemoryChart() chart {
	line := v.curve(func(s forecast.Size) float64 { return float64(s.RedisBytes) })
	c := chart{Title: "Redis memory", XLabel: sizeLabel, X: shareAxis(), Y: byteAxis(peakOf(line))}
	c.addLine("Estimated from the snapshot", warm, line)
	c.mark(point{v.Share, float64(v.RedisBytes)})
	return c
}

// A restartCharts is the pair of charts for one eviction policy.
type restartCharts struct {
	Policy        string
	Hits, Queries chart
}

func (v view) RestartCharts() []restartCharts {
	restart := v.Restart
	base := chart{XLabel: "Time since the restart", X: timeAxis(0, restart.Seconds)}
	queryTitle := "Database queries a second"
	if restart.Seconds == 0 {
		requests := float64(restart.Requests)
		base = chart{XLabel: "Requests since the restart", X: ticked(0, requests, max(roundStep(requests), 1), compact)}
		queryTitle = "Database queries so far"
	}
	var all []restartCharts
	for _, comparison := range restart.Policies {
		coldHits, coldQueries := trace(restart, comparison.Cold)
		warmHits, warmQueries := trace(restart, comparison.Warmed)
		pair := restartCharts{Policy: policyName(comparison.Policy), Hits: base, Queries: base}
		pair.Hits.Title, pair.Hits.Y = "Hit ratio under "+pair.Policy, shareAxis()
		pair.Hits.addLine("Cold", cool, coldHits)
		pair.Hits.addLine("Warmed", warm, warmHits)
		pair.Queries.Title, pair.Queries.Y = queryTitle, upTo(peakOf(coldQueries, warmQueries), compact)
		pair.Queries.addLine("Cold", cool, coldQueries)
		pair.Queries.addLine("Warmed", warm, warmQueries)
		all = append(all, pair)
	}
	return all
}

// trace gives queries as a rate where steps have a length in time, and otherwise as a running total.
func trace(restart *forecast.Restart, replay forecast.Replay) (hits, queries []point) {
	var elapsed, total float64
	for i, step := range restart.Steps {
		misses, length := float64(replay.QueriesByStep[i]), step.Seconds
		total += misses
		if length > 0 {
			queries = append(queries, point{elapsed + length/2, misses / length})
		} else {
			length = float64(step.Requests)
			queries = append(queries, point{elapsed + length, total})
		}
		if step.Requests > 0 {
			hits = append(hits, point{elapsed + length/2, 1 - misses/float64(step.Requests)})
		}
		elapsed += length
	}
	return hits, queries
}

func (v view) RankChart() chart {
	line := make([]point, len(v.Ranks))
	for i, rank := range v.Ranks {
		line[i] = point{float64(rank.Rank), float64(rank.Count)}
	}
	c := chart{Title: "Requests by rank", XLabel: "Rank of the term", X: logAxis(line[len(line)-1].x), Y: logAxis(peakOf(line))}
	c.addLine("Earlier requests, on log scales", warm, line)
	return c
}

func (v view) DayChart() chart {
	distinct, fresh := make([]int, len(v.Days)), make([]int, len(v.Days))
	c := chart{Title: "Distinct terms by day", XLabel: "Days with requests"}
	every := (len(v.Days) + maxIntervals - 1) / maxIntervals
	for i, day := range v.Days {
		distinct[i], fresh[i] = day.Distinct, day.New
		if i%every == 0 {
			c.X.Ticks = append(c.X.Ticks, tick{At: rounded(100 * (float64(i) + 0.5) / float64(len(v.Days))), Label: day.Day[len("2006-"):]})
		}
	}
	c.Y = countAxis(float64(slices.Max(distinct)))
	hint := func(i int) string {
		return fmt.Sprintf("%s: %s terms, %s of them new", v.Days[i].Day, number(distinct[i]), number(fresh[i]))
	}
	c.addBars("Seen before", warm, distinct, hint)
	c.addBars("New that day", cool, fresh, hint)
	return c
}

func (v view) ExpiryChart() chart {
	expiries := v.Stored.Expiries
	c := chart{Title: "Keys by expiry", XLabel: "Time after the rows were read", Y: countAxis(float64(slices.Max(expiries.Keys)))}
	c.X.Ticks = []tick{{At: 50, Label: span(expiries.FromSeconds)}}
	if expiries.ToSeconds > expiries.FromSeconds {
		c.X = timeAxis(expiries.FromSeconds, expiries.ToSeconds)
	}
	c.addBars("", warm, expiries.Keys, func(i int) string { return number(expiries.Keys[i]) + " keys" })
	return c
}
