package schedules

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

func parseCalendar(expression string, zone *time.Location) (*calendar, error) {
	if strings.Contains(expression, "TZ=") {
		return nil, errors.New("the time zone is a setting of its own; move it to schedule.timezone")
	}
	fields := strings.Fields(expression)
	if len(fields) == 5 {
		fields[4] = sevenAsSunday(fields[4])
	}
	parsed, err := cron.ParseStandard("CRON_TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf(`%w; write minute, hour, day, month and weekday, such as "0 */4 * * *", or @hourly, @daily or "@every 90m"`, err)
	}
	wall, ok := parsed.(*cron.SpecSchedule)
	if !ok || wall.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("no date ever matches it; check the day and the month")
	}
	return &calendar{wall: wall, zone: zone}, nil
}

var (
	weekdays      = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	rangeToSunday = regexp.MustCompile(`^([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)(?:/([1-7]))?$`)
)

// sevenAsSunday rewrites a weekday field for the library, whose week ends at 6 while cron's ends at 7.
func sevenAsSunday(field string) string {
	ranges := strings.Split(strings.ToLower(field), ",")
	for i, text := range ranges {
		if text == "7" {
			ranges[i] = "0"
		}
		match := rangeToSunday.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		first, err := strconv.Atoi(match[1])
		if err != nil {
			first = slices.Index(weekdays, match[1])
		}
		step, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		var days []string
		for day := first; day <= 7; day += step {
			days = append(days, weekdays[day%7])
		}
		ranges[i] = strings.Join(days, ",")
	}
	return strings.Join(ranges, ",")
}
