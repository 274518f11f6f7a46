package workload

import "testing"

func TestRanksNeverShareAPhrase(t *testing.T) {
	rankOf := map[string]uint64{}
	for lap := range uint64(3) {
		for offset := range uint64(20_000) {
			rank := lap<<24 + offset
			phrase := string(AppendPhrase(nil, rank))
			if other, taken := rankOf[phrase]; taken {
				t.Fatalf("ranks %d and %d are both %q", other, rank, phrase)
			}
			rankOf[phrase] = rank
		}
	}
}
