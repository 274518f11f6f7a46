package count

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// So many terms share a 32-bit hash some ten times.
func TestDictionaryTellsTermsApartAndRanksThem(t *testing.T) {
	const terms = 300_000
	var list TermList
	texts, numbers, requests := make([]string, terms), make([]ID, terms), make([]int64, terms)
	for i := range ID(terms) {
		texts[i], numbers[i], requests[i] = strings.Repeat("x", int(i%41))+strconv.Itoa(int(i)), i, int64(i%3)
		list.Add([]byte(texts[i]))
	}
	d := NewDictionary()
	if ids := d.Find(nil, &list); !slices.Equal(ids, slices.Repeat([]ID{Unknown}, terms)) {
		t.Fatal("an empty dictionary knows a term")
	}
	for round, lookUp := range []func([]ID, *TermList) []ID{d.Number, d.Number, d.Find} {
		if !slices.Equal(lookUp(nil, &list), numbers) {
			t.Fatalf("round %d: the terms are not numbered in order", round)
		}
	}
	ids, counts := d.Rank(requests)
	hotter := func(a, b ID) int {
		return cmp.Or(cmp.Compare(requests[b], requests[a]), strings.Compare(texts[a], texts[b]))
	}
	if len(ids) != terms*2/3 {
		t.Fatalf("%d terms are ranked", len(ids))
	}
	for i, id := range ids {
		if counts[i] != requests[id] || counts[i] == 0 || string(d.Term(id)) != texts[id] || i > 0 && hotter(ids[i-1], id) >= 0 {
			t.Fatalf("rank %d is %q with %d requests", i+1, d.Term(id), counts[i])
		}
	}
}
