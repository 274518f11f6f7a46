package redis

import (
	"slices"

	"github.com/zeebo/xxh3"

	"preheat/pipeline"
)

// An item is a write on its way to an outcome.
type item struct {
	change
	hash      keyHash
	valueHash uint64
	claims    []claim
	// certain is false while seen is a guess, which is good enough for a change, as that checks it.
	certain bool
	// owner is the claim to what was seen.
	owner   *claim
	outcome pipeline.Outcome
	// noted means that the record knows of the value, and noRoom that the server has refused it.
	noted, noRoom bool
}

func newItem(w *pipeline.Write) item {
	return item{change: change{Write: w, expiry: w.ExpiresAt.UnixMilli()}, hash: hashKey(w.Key), valueHash: xxh3.Hash(w.Value)}
}

// entry is the record's account of an item's write.
func (it *item) entry(generation int64) (class, entry) {
	k, e := valueKind, entry{key: it.hash, seal: sealOf(it.valueHash, it.expiry)}
	if !it.UnpinnedAt.IsZero() {
		k, e.pin = pinnedKind, pin{key: it.Key, unpinnedAt: it.UnpinnedAt.UnixMilli()}
	}
	return classOf(generation, k, it.expiry), e
}

// A judge applies the rules of overwriting to the writes of one load.
type judge struct {
	// generation is in Unix microseconds.
	generation int64
	valueType  pipeline.ValueType
	overwrite  string
}

// decide sets an item's action, and the outcome if that succeeds. now is the server's clock.
func (j judge) decide(it *item, now int64) {
	it.owner = owner(it.claims, &it.seen)
	always := j.overwrite == overwriteAlways
	// Redis has no empty hashes.
	nothing := it.Value == nil || len(it.Value) == 0 && j.valueType == pipeline.HashValue
	switch {
	case it.seen.exists() && (it.AbsentOnly || j.overwrite == overwriteNever):
		it.action, it.outcome = leave, pipeline.Kept
	case nothing || it.expiry <= now:
		it.action, it.outcome = j.withNothingToWrite(it, now)
	case !it.NoRows && !always && slices.ContainsFunc(it.claims, j.laterFoundNoRows):
		it.action, it.outcome = leave, pipeline.Kept
	case !it.seen.exists():
		it.action, it.outcome = create, pipeline.Written
	case it.seen.has(j.valueType, it.Value):
		it.action, it.outcome = j.withSameBytes(it), pipeline.Renewed
	case always || j.isEarlier(it.owner):
		it.action, it.outcome = replace, pipeline.Written
	default:
		it.action, it.outcome = leave, pipeline.Kept
	}
	it.regardless = always && (it.action == replace || it.action == remove && it.owner == nil && it.certain)
}

func (j judge) isEarlier(c *claim) bool { return c != nil && c.generation < j.generation }
func (j judge) isSame(c *claim) bool    { return c != nil && c.generation == j.generation }
func (j judge) laterFoundNoRows(c claim) bool {
	return c.kind == noRowsKind && c.generation > j.generation
}

func (j judge) withNothingToWrite(it *item, now int64) (action, pipeline.Outcome) {
	switch {
	case !it.seen.exists():
		return leave, pipeline.Expired
	case j.isEarlier(it.owner),
		j.isSame(it.owner) && it.owner.kind == pinnedKind && it.owner.flags()&current == 0,
		j.overwrite == overwriteAlways && it.NoRows && it.expiry > now:
		return remove, pipeline.Removed
	case j.isSame(it.owner):
		// The value is being served past its time on purpose.
		return leave, pipeline.Expired
	}
	return leave, pipeline.Kept
}

func (j judge) withSameBytes(it *item) action {
	lastsLonger := it.seen.expiry == noExpiry || it.seen.expiry > it.expiry
	switch {
	case j.isSame(it.owner):
		// An owner is already current when a hotter entry with the same key has pinned it.
		if it.seen.expiry == it.expiry || lastsLonger && it.owner.flags()&current != 0 {
			return leave
		}
		return renew
	case j.isEarlier(it.owner), j.overwrite == overwriteAlways, it.owner == nil && !lastsLonger:
		return renew
	}
	return leave
}

// withoutRoom turns down an item's action. An outdated value of ours goes all the same.
func (j judge) withoutRoom(it *item) {
	if it.action == replace && j.isEarlier(it.owner) {
		it.action, it.regardless = remove, false
	} else {
		it.action = leave
	}
	it.outcome = pipeline.LeftOut
}

// supersede flags a decided item's claims, so that the record can drop those that are no longer true.
func (j judge) supersede(it *item) {
	for i := range it.claims {
		switch c := &it.claims[i]; {
		case c == it.owner && it.action == leave, c.kind == noRowsKind && j.isSame(c):
			c.flag(visited | current)
		case c.generation <= j.generation:
			c.flag(visited)
		}
	}
}
