package forecast

import (
	"time"

	"preheat/pipeline/hugepage"
)

// A Day is the traffic of one day.
type Day struct {
	Day      string `json:"day"`
	Requests int64  `json:"requests"`
	Distinct int    `json:"distinct"`
	// New counts the terms that no earlier day had.
	New int `json:"new"`
}

// days needs the requests in the order of their times. Days without a request are left out.
func (r requests) days(terms int, zone *time.Location) []Day {
	var days []Day
	var checkAt int64
	lastSeen := hugepage.Make[int32](terms) // as a count of days, so that 0 is never
	for line, at := range r.times {
		if days == nil || at >= checkAt {
			now := r.timeOf(line)
			if date := now.In(zone).Format(time.DateOnly); days == nil || date > days[len(days)-1].Day {
				days = append(days, Day{Day: date})
			}
			// In any zone, a day begins on a whole minute.
			checkAt = now.Truncate(time.Minute).Add(time.Minute).UnixMilli()
		}
		day, today, id := &days[len(days)-1], int32(len(days)), r.terms[line]
		day.Requests += r.weight(line)
		if lastSeen[id] == 0 {
			day.New++
		}
		if lastSeen[id] != today {
			day.Distinct++
			lastSeen[id] = today
		}
	}
	return days
}
