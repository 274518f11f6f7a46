package config

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"preheat/pipeline/count"
)

// A Duration is a span of time such as 90s, 15m, 5h or 30d. It is never negative.
type Duration time.Duration

// maxDuration keeps sums of durations far from overflowing.
const maxDuration = 3650 * 24 * time.Hour

var leadingDays = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	clock, days := string(text), 0
	if match := leadingDays.FindStringSubmatch(clock); match != nil {
		days, _ = strconv.Atoi(match[1])
		clock = "0s" + match[2]
	}
	span, err := time.ParseDuration(clock)
	total := span + time.Duration(days)*24*time.Hour
	if err != nil || span < 0 || span > maxDuration || total > maxDuration {
		return fmt.Errorf("%q is not a span of time; write a number with a unit, such as 90s, 15m, 5h or 30d (at most 3650d)", text)
	}
	*d = Duration(total)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.Std().String()), nil }

// Std returns d as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// A Size is a number of bytes such as 512MiB or 2GB.
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	// The library drops commas, and would take 1,5GB for 15GB.
	if err != nil || size > math.MaxInt64 || bytes.ContainsRune(text, ',') {
		return fmt.Errorf("%q is not a size; write one such as 512MiB or 1.5GB", text)
	}
	*s = Size(size)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (s Size) MarshalText() ([]byte, error) { return []byte(humanize.IBytes(uint64(s))), nil }

// A Percent is a share written as 90% or 0.5%.
type Percent count.Share

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Percent) UnmarshalText(text []byte) error {
	number, marked := strings.CutSuffix(string(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent <= 100; err != nil || !inRange || !marked && percent != 0 {
		return fmt.Errorf("%q is not a share; write one from 0%% to 100%%, with the %% sign", text)
	}
	*p = Percent(math.Round(percent * float64(count.Percent)))
	return nil
}

func (p Percent) String() string {
	return strconv.FormatFloat(float64(p)/float64(count.Percent), 'f', -1, 64) + "%"
}

// MarshalText implements encoding.TextMarshaler.
func (p Percent) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Fraction runs from 0 to 1.
func (p Percent) Fraction() float64 { return float64(p) / float64(count.Whole) }
