package forecast

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLinesAreOrderedAsByAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, span := range []int64{2, 1 << 14, 1<<14 + 1, 1 << 30, 1 << 48} {
		times, want := make([]int64, 2000), make([]int32, 2000)
		for line := range times {
			times[line], want[line] = random.Int64N(span)-span/2, int32(line)
		}
		slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
		if !slices.Equal(orderOf(times), want) {
			t.Errorf("times within %d ms are out of order", span)
		}
	}
}
