package forecast

import (
	"encoding/json"

	"preheat/pipeline"
)

// A HotTerm is a term with its count of requests.
type HotTerm struct {
	Rank  int64 `json:"rank"`
	Term  Term  `json:"term"`
	Count int64 `json:"count"`
	// Later counts the later requests. It is nil for a term that comes from a snapshot.
	Later *int64 `json:"later,omitempty"`
}

const termsListed = 15

// A Term holds the text of each part that its Shape names.
type Term struct {
	Shape pipeline.Shape
	Parts []string
}

// TermOf splits a packed term.
func TermOf(shape pipeline.Shape, term pipeline.Term) Term {
	return Term{Shape: shape, Parts: shape.Split(nil, term)}
}

// MarshalJSON gives a string or, for a term of several parts, an object.
func (t Term) MarshalJSON() ([]byte, error) {
	if len(t.Parts) == 1 {
		return json.Marshal(t.Parts[0])
	}
	named := map[string]string{}
	for i, part := range t.Parts[:min(len(t.Parts), len(t.Shape))] {
		named[t.Shape[i]] = part
	}
	return json.Marshal(named)
}
