package redis

import "sync/atomic"

// A claim is an entry in a table.
type claim struct {
	*segment
	table *table
	slot  int
	key   keyHash
}

func (c *claim) seal() seal       { return seal(c.table.word(c.slot) >> 16) }
func (c *claim) flags() uint64    { return c.table.word(c.slot) & (visited | current) }
func (c *claim) superseded() bool { return c.flags() == visited }
func (c *claim) entry() entry     { return entry{key: c.key, seal: c.seal(), pin: c.table.pins[c.slot]} }

// flag sets flags, and reports whether that changed any.
func (c *claim) flag(flags uint64) bool {
	return atomic.OrUint64(&c.table.words[c.slot], flags)&flags != flags
}

// sealedExpiry is the expiry that a load gave the value, if the claim can be to that value at all.
func (c *claim) sealedExpiry(valueHash uint64) (expiry int64, ok bool) {
	low := c.seal() ^ sealOf(valueHash, 0)
	return c.until - int64(uint32(c.until)-uint32(low)), c.kind != noRowsKind && low>>32 == 0
}

// owner returns the newest of a key's claims to the value and expiry that it holds, or nil if no load wrote them.
func owner(claims []claim, h *held) (newest *claim) {
	if len(claims) == 0 || h.expiry <= 0 {
		return nil
	}
	for i := range claims {
		c := &claims[i]
		if expiry, ok := c.sealedExpiry(h.valueHash); ok && c.table.drift.allows(expiry, h.expiry) && (newest == nil || c.generation > newest.generation) {
			newest = c
		}
	}
	return newest
}

// likelyExpiry is the expiry that a value has if it is one that a load wrote, and otherwise most often noExpiry.
func likelyExpiry(claims []claim, valueHash uint64) int64 {
	likely, newest := int64(noExpiry), int64(0)
	for i := range claims {
		if expiry, ok := claims[i].sealedExpiry(valueHash); ok && claims[i].generation >= newest {
			likely, newest = expiry, claims[i].generation
		}
	}
	return likely
}

// A drift is how many milliseconds an expiry can move without the application's doing.
type drift int32

// drift is not 0 in a cluster: MIGRATE carries the time left, so a moved key gains the time on the way and the clocks' difference.
func (c *Cache) drift() drift {
	if c.cluster != nil {
		return 1000
	}
	return 0
}

// allows compares the low 32 bits, which are all that a seal keeps.
func (d drift) allows(given, held int64) bool {
	moved := drift(held - given)
	return -d <= moved && moved <= d
}
