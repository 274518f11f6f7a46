package main

import (
	"fmt"
	"log/slog"

	"preheat/pipeline"
)

// A countSummary is the part of a JSON result that accounts for a count.
type countSummary struct {
	Lines     int64   `json:"lines"`
	Counted   int64   `json:"counted"`
	Skipped   int64   `json:"skipped"`
	Malformed int64   `json:"malformed"`
	Distinct  int64   `json:"distinct"`
	Selected  int64   `json:"selected"`
	Coverage  float64 `json:"coverage"`
}

func summarizeCount(tally pipeline.Tally) countSummary {
	return countSummary{
		Lines: tally.Lines, Counted: tally.Counted, Skipped: tally.Skipped, Malformed: tally.Malformed,
		Distinct: tally.Distinct, Selected: tally.Selected, Coverage: tally.Coverage(),
	}
}

func (s countSummary) log(log *slog.Logger) {
	log.Info("counted", "lines", s.Lines, "counted", s.Counted, "skipped", s.Skipped, "malformed", s.Malformed,
		"distinct", s.Distinct, "selected", s.Selected, "coverage", fmt.Sprintf("%.1f%%", 100*s.Coverage))
}
