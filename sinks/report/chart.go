package report

import (
	"fmt"
	"strings"
)

// A chart is drawn in percentages of its box, from the top left, so that its text keeps its size at any width.
type chart struct {
	Title, XLabel string
	X, Y          axis
	Series        []series
	Marker        *marker
}

// A tone is a colour of the page: the subject, or what it is set against.
type tone string

const (
	warm tone = "warm"
	cool tone = "cool"
)

// A series has either Points or Bars. One without a Name stays out of the legend.
type series struct {
	Name   string
	Tone   tone
	Points string
	Bars   []bar
}

type bar struct {
	X, Y, Width, Height float64
	Hint                string
}

type marker struct{ X, Y float64 }

type point struct{ x, y float64 }

func peakOf(lines ...[]point) (peak float64) {
	for _, line := range lines {
		for _, p := range line {
			peak = max(peak, p.y)
		}
	}
	return peak
}

func fromTop(percent float64) float64 { return rounded(100 - percent) }

func (c *chart) addLine(name string, colour tone, line []point) {
	if len(line) == 1 {
		line = append(line, line[0]) // A line of no length is drawn as a dot.
	}
	var points strings.Builder
	for _, p := range line {
		fmt.Fprintf(&points, "%g,%g ", c.X.at(p.x), fromTop(c.Y.at(p.y)))
	}
	c.Series = append(c.Series, series{Name: name, Tone: colour, Points: points.String()})
}

// addBars gives each value an equal share of the width.
func (c *chart) addBars(name string, colour tone, values []int, hint func(i int) string) {
	const filled = 0.8
	bars, pitch := make([]bar, len(values)), 100/float64(len(values))
	width := min(pitch*filled, 12)
	for i, value := range values {
		height := c.Y.at(float64(value))
		bars[i] = bar{X: rounded(pitch*(float64(i)+0.5) - width/2), Y: fromTop(height), Width: rounded(width), Height: height, Hint: hint(i)}
	}
	c.Series = append(c.Series, series{Name: name, Tone: colour, Bars: bars})
}

func (c *chart) mark(p point) { c.Marker = &marker{X: c.X.at(p.x), Y: fromTop(c.Y.at(p.y))} }
