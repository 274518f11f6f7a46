package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// An axis maps values to percentages of a plot's width or height.
type axis struct {
	from, to float64
	log      bool
	Ticks    []tick
}

type tick struct {
	At    float64
	Label string
}

func (a axis) at(value float64) float64 {
	if a.log {
		value = math.Log10(value)
	}
	return rounded(100 * (value - a.from) / (a.to - a.from))
}

func rounded(percent float64) float64 { return math.Round(100*percent) / 100 }

// maxIntervals keeps an axis's labels apart at a phone's width.
const maxIntervals = 5

func ticked(from, to, step float64, label func(float64) string) axis {
	a := axis{from: from, to: to}
	const slack = 1e-9
	for i := int(math.Ceil(from/step - slack)); float64(i) <= to/step+slack; i++ {
		value := float64(i) * step
		a.Ticks = append(a.Ticks, tick{At: a.at(value), Label: label(value)})
	}
	return a
}

// roundStep is the least of 1, 2 and 5 times a power of ten that crosses length in maxIntervals.
func roundStep(length float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(length/maxIntervals)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power*maxIntervals >= length {
			return factor * power
		}
	}
	return 10 * power
}

// upTo runs from 0 to a round number that is at least peak.
func upTo(peak float64, label func(float64) string) axis {
	if peak <= 0 {
		peak = 1
	}
	step := roundStep(peak)
	return ticked(0, math.Ceil(peak/step)*step, step, label)
}

// countAxis has no tick between whole numbers.
func countAxis(peak float64) axis { return upTo(max(peak, maxIntervals), compact) }

func shareAxis() axis {
	return upTo(1, func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) })
}

func byteAxis(peak float64) axis {
	unit := math.Pow(1024, math.Floor(math.Log(max(peak, 1))/math.Log(1024)))
	_, name, _ := strings.Cut(size(int64(unit)), " ")
	a := upTo(peak/unit, func(value float64) string { return compact(value) + " " + name })
	a.to *= unit
	return a
}

func timeAxis(from, to float64) axis {
	const minute, hour, day = 60, 3600, 86400
	for _, step := range []float64{1, 2, 5, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day} {
		if step*maxIntervals > to-from {
			return ticked(from, to, step, span)
		}
	}
	return ticked(from, to, day*roundStep((to-from)/day), span)
}

// logAxis runs from 1 to a power of ten that is at least peak.
func logAxis(peak float64) axis {
	decades := max(math.Ceil(math.Log10(peak)), 1)
	a := ticked(0, decades, math.Ceil(decades/(maxIntervals+1)), func(power float64) string { return compact(math.Pow(10, power)) })
	a.log = true
	return a
}

// compact writes 0.25, 40, 1.5k or 2M.
func compact(value float64) string {
	if value < 1000 {
		return humanize.Ftoa(value)
	}
	scaled, prefix := humanize.ComputeSI(value)
	return humanize.Ftoa(scaled) + prefix
}
