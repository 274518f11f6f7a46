package logs

import (
	"bytes"
	"math"
	"strings"
	"time"

	"preheat/internal/config"
)

// An instant is microseconds since 1970.
type instant int64

const (
	unknownTime instant = math.MinInt64
	second      instant = 1e6
)

func instantOf(t time.Time) instant { return instant(t.UnixMicro()) }

func (i instant) time() time.Time {
	if i == unknownTime {
		return time.Time{}
	}
	return time.UnixMicro(int64(i)).UTC()
}

// ParseTime reads a time in any form that a log may have without a layout. One that names no zone is taken to be in zone.
func ParseTime(text string, zone *time.Location) (time.Time, bool) {
	at := (&clock{zone: zone}).parse([]byte(text))
	return at.time(), at != unknownTime
}

// A clock parses times. Each worker has its own.
type clock struct {
	zone   *time.Location
	layout string
	// day is the last date seen, as it was written, and midnight its start in UTC.
	day      [len("02/Jan/2006")]byte
	midnight instant
	// Neighbouring lines mostly have the same time, so the last answers of package time are kept:
	// laidOut for the text in layout, and the zone's offset for the second on the wall clock.
	text               []byte
	laidOut            instant
	wallSecond, offset instant
}

// parse returns unknownTime for what it cannot read.
func (c *clock) parse(text []byte) instant {
	if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
		text = bytes.TrimSpace(text)
	}
	if c.layout != "" {
		return c.byLayout(text)
	}
	switch {
	case len(text) >= 10 && (text[4] == '-' || text[4] == '/') && text[7] == text[4]:
		return c.timeOfDay(text, 10)
	case len(text) >= 11 && text[2] == '/' && text[6] == '/':
		return c.timeOfDay(text, 11)
	case len(text) > 2 && text[0] == '[' && text[1] != '[' && text[len(text)-1] == ']':
		return c.parse(text[1 : len(text)-1])
	}
	return parseEpoch(text)
}

func (c *clock) byLayout(text []byte) instant {
	if len(text) == 0 || string(text) != string(c.text) {
		c.text, c.laidOut = append(c.text[:0], text...), unknownTime
		if t, err := time.ParseInLocation(c.layout, string(text), c.zone); err == nil && t.Year() > 0 && c.knowsZoneOf(t) {
			c.laidOut = instantOf(t)
		}
	}
	return c.laidOut
}

// knowsZoneOf is false for a bare abbreviation from another zone, which package time takes for UTC.
func (c *clock) knowsZoneOf(t time.Time) bool {
	if t.Location() == c.zone || strings.Contains(c.layout, "-07") || strings.Contains(c.layout, "Z07") {
		return true
	}
	name, _ := t.Zone()
	return name == "UTC" || name == "GMT"
}

// timeOfDay reads a time whose date takes so many bytes.
func (c *clock) timeOfDay(text []byte, dateSize int) instant {
	var day [len(c.day)]byte
	if *(*[10]byte)(day[:]) = [10]byte(text); dateSize > 10 {
		day[10] = text[10]
	}
	if day != c.day {
		midnight := parseDate(text[:dateSize])
		if midnight == unknownTime {
			return unknownTime
		}
		c.day, c.midnight = day, midnight
	}
	rest := text[dateSize:]
	if len(rest) == 0 {
		year, month, date := c.midnight.time().Date()
		return instantOf(config.StartOfDay(year, month, date, c.zone))
	}
	if len(rest) < 6 || rest[0] != 'T' && rest[0] != ' ' && rest[0] != ':' && rest[0] != 't' && rest[0] != '\t' || rest[3] != ':' {
		return unknownTime
	}
	hour, minute, seconds := twoDigits(rest[1:]), twoDigits(rest[4:]), 0
	var fraction instant
	if rest = rest[6:]; len(rest) >= 3 && rest[0] == ':' {
		seconds = twoDigits(rest[1:])
		fraction, rest = parseFraction(rest[3:])
	}
	if hour > 23 || minute > 59 || seconds > 60 {
		return unknownTime
	}
	return c.inZone(c.midnight+instant(hour*3600+minute*60+min(seconds, 59))*second+fraction, rest)
}

// inZone turns a reading of a wall clock into an instant.
func (c *clock) inZone(wall instant, zone []byte) instant {
	if len(zone) > 1 && zone[0] == ' ' {
		zone = zone[1:]
	}
	switch {
	case len(zone) == 1 && zone[0]|0x20 == 'z', len(zone) == 0 && c.zone == time.UTC, string(zone) == "UTC", string(zone) == "GMT":
		return wall
	case len(zone) == 0:
		if wall < second || wall/second != c.wallSecond {
			t := wall.time()
			c.wallSecond = wall / second
			c.offset = wall - instantOf(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), c.zone))
		}
		return wall - c.offset
	case len(zone) < 3 || zone[0] != '+' && zone[0] != '-':
		return unknownTime
	}
	hours, minutes := twoDigits(zone[1:]), 0
	if len(zone) == 5 || len(zone) == 6 && zone[3] == ':' {
		minutes = twoDigits(zone[len(zone)-2:])
	} else if len(zone) != 3 {
		return unknownTime
	}
	if hours > 23 || minutes > 59 {
		return unknownTime
	}
	offset := instant(hours*3600+minutes*60) * second
	if zone[0] == '-' {
		return wall + offset
	}
	return wall - offset
}

// parseDate reads 2006-01-02 or 02/Jan/2006.
func parseDate(text []byte) instant {
	century, year, month, day := twoDigits(text), twoDigits(text[2:]), twoDigits(text[5:]), twoDigits(text[8:])
	if len(text) > 10 {
		century, year, day = twoDigits(text[7:]), twoDigits(text[9:]), twoDigits(text)
		name := strings.Index("JanFebMarAprMayJunJulAugSepOctNovDec", string(text[3:6]))
		if month = name/3 + 1; name%3 != 0 {
			return unknownTime
		}
	}
	midnight := time.Date(century*100+year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if century < 1 || century > 98 || year > 99 || month < 1 || month > 12 || day < 1 || day > 31 || day > 28 && midnight.Day() != day {
		return unknownTime
	}
	return instantOf(midnight)
}

// twoDigits returns more than 99 for anything else.
func twoDigits(text []byte) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return 100
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

// parseFraction reads the fraction of a second, if text begins with one.
func parseFraction(text []byte) (fraction instant, rest []byte) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	rest = text[1:]
	for unit := second / 10; len(rest) > 0 && isDigit(rest[0]); unit /= 10 {
		fraction, rest = fraction+instant(rest[0]-'0')*unit, rest[1:]
	}
	return fraction, rest
}

// parseEpoch knows the unit by the number of digits, and refuses those that a packed date such as 20060102 has.
func parseEpoch(text []byte) instant {
	var number uint64
	digits := 0
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		number = number*10 + uint64(text[digits]-'0')
	}
	fraction, rest := parseFraction(text[digits:])
	switch {
	case len(rest) > 0:
	case digits == 9 || digits == 10:
		return instant(number)*second + fraction
	case digits == 13:
		return instant(number)*1000 + fraction/1000
	case digits == 16:
		return instant(number)
	case digits == 19:
		return instant(number / 1000)
	}
	return unknownTime
}
