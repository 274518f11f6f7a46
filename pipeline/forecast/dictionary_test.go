package forecast

import (
	"strconv"
	"testing"

	"preheat/pipeline"
)

// So many terms share a 32-bit hash some ten times.
func TestDictionaryTellsTermsApart(t *testing.T) {
	const terms = 300_000
	d := newDictionary()
	for round, wantAdded := range []bool{true, false} {
		for i := range termID(terms) {
			term := strconv.Itoa(int(i))
			known := findAll(d, []string{term}, func(s *string) pipeline.Term { return pipeline.Term(*s) })[0] != unknownTerm
			if id, added := d.intern([]byte(term), d.hash([]byte(term))); id != i || added != wantAdded || known == wantAdded || string(d.bytes(id)) != term {
				t.Fatalf("round %d: %s is number %d, added %v, known %v", round, term, id, added, known)
			}
		}
	}
}
