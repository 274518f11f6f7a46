// Package savedcounts holds what the writer and the reader of `hotstat count` files agree on.
package savedcounts

import (
	"strings"

	"preheat/pipeline/normalize"
)

// The columns beside those of the term's parts.
const (
	DayColumn   = "day"
	CountColumn = "count"
)

// MarkKey is in the footer of saved counts. Its value is the Mark of the steps that their terms have been through.
const MarkKey = "preheat.counts.normalize"

// Mark names normalisation steps.
func Mark(steps []normalize.Step) string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = string(step)
	}
	return "[" + strings.Join(names, ", ") + "]"
}
