package pipeline

// outcomeByRank holds one outcome for each entry, however many passes write it.
type outcomeByRank []Outcome

func (o outcomeByRank) record(writes []Write, outcomes []Outcome) {
	for i, outcome := range outcomes {
		recorded := &o[writes[i].Rank-1]
		// A second pass that only confirms the first does not hide what the first changed.
		confirms := *recorded == Written && outcome == Renewed || *recorded == Removed && outcome == Expired
		if !confirms {
			*recorded = outcome
		}
	}
}

func (o outcomeByRank) count(matches func(Outcome) bool) (n int64) {
	for _, outcome := range o {
		if matches(outcome) {
			n++
		}
	}
	return n
}

// total leaves out the entries that a failed load never reached.
func (o outcomeByRank) total() Outcomes {
	var n [LeftOut + 1]int64
	for _, outcome := range o {
		n[outcome]++
	}
	return Outcomes{
		Entries: int64(len(o)) - n[0],
		Written: n[Written], Renewed: n[Renewed], Kept: n[Kept], Removed: n[Removed], Expired: n[Expired], LeftOut: n[LeftOut],
	}
}
