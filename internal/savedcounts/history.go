package savedcounts

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"preheat/pipeline/normalize"
)

// The keys of a History in a file's footer.
const (
	stepsKey    = "preheat.counts.normalize"
	settingsKey = "preheat.counts.settings"
)

// A History is what saved terms have already been through, and must not go through twice.
type History struct {
	Steps []normalize.Step
	// Settings has a line for each setting that made or filtered the terms.
	Settings []string
}

// HistoryOf returns nil for a file that does not hold saved counts.
func HistoryOf(file *parquet.File) (*History, error) {
	steps, saved := file.Lookup(stepsKey)
	if !saved {
		return nil, nil
	}
	history := &History{}
	for step := range strings.FieldsFuncSeq(steps, func(c rune) bool { return strings.ContainsRune("[, ]", c) }) {
		history.Steps = append(history.Steps, normalize.Step(step))
	}
	settings, _ := file.Lookup(settingsKey)
	return history, json.Unmarshal([]byte(settings), &history.Settings)
}

// Footer returns the metadata that HistoryOf reads.
func (h History) Footer() map[string]string {
	settings, _ := json.Marshal(h.Settings) // Strings always encode.
	return map[string]string{stepsKey: strings.ReplaceAll(fmt.Sprint(h.Steps), " ", ", "), settingsKey: string(settings)}
}

// StepsLeft returns the steps that the terms have yet to go through. One that they have been
// through is repeated only after a new one, and only if a repeat takes nothing more off a term.
func (h History) StepsLeft(steps []normalize.Step) (left []normalize.Step) {
	done := slices.Clone(h.Steps)
	for _, step := range steps {
		if i := slices.Index(done, step); i >= 0 && (left == nil || step == normalize.URLDecode || step == normalize.Unquote) {
			done = slices.Delete(done, i, i+1)
		} else {
			left = append(left, step)
		}
	}
	return left
}

// Add takes in the history of counts that are merged into these.
func (h *History) Add(other History) {
	h.Steps, h.Settings = union(h.Steps, other.Steps), union(h.Settings, other.Settings)
}

// union has each item as often as the list that has it most often.
func union[T comparable](first, second []T) []T {
	second = slices.Clone(second)
	for _, item := range first {
		if i := slices.Index(second, item); i >= 0 {
			second = slices.Delete(second, i, i+1)
		}
	}
	return slices.Concat(first, second)
}
