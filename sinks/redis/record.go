package redis

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// A segment is a list in Redis, of entries of one class. The index at its home names it and counts them.
type segment struct {
	class
	home home
	// name is empty for a segment that has been rebuilt, and is not in Redis yet.
	name    string
	entries int
	// damaged means that Redis no longer has all its entries.
	damaged bool
	// number is the segment's place in its table.
	number int
}

func (c *Cache) segmentKey(h home, name string) string { return c.indexKey(h) + ":" + name }

// A record is what loads have written, as read at one time. Close it.
type record struct {
	// tables gets a second if the record is rebuilt.
	tables atomic.Pointer[[]*table]
	homes  []home
	// stored lists every segment that an index names, and lapsed those of them that are of no more use.
	stored, lapsed []*segment
	// doubtful means that values may be ours although the record does not say so; damaged that part of it is known to be gone.
	doubtful, damaged bool
}

// claims appends what the record says about a key.
func (r *record) claims(claims []claim, key keyHash) []claim {
	for _, t := range *r.tables.Load() {
		claims = t.appendClaims(claims, key)
	}
	return claims
}

// pins lists the entries of pinned keys.
func (r *record) pins() (pinned []claim) {
	for _, t := range *r.tables.Load() {
		for slot, pin := range t.pins {
			pinned = append(pinned, t.claimAt(slot, hashKey(pin.key)))
		}
	}
	return pinned
}

// valuesOn counts the values that loads may have left on a master.
func (r *record) valuesOn(m *master) (values int64) {
	for _, s := range r.stored {
		if s.home == m.home && s.kind != noRowsKind && s.until > m.now() {
			values += int64(s.entries)
		}
	}
	return values
}

func (r *record) close() {
	for _, t := range *r.tables.Load() {
		t.close()
	}
}

// readRecord reads the entries of the wanted keys, or all if wanted is nil.
func (c *Cache) readRecord(ctx context.Context, masters []*master, wanted map[keyHash]bool) (*record, error) {
	r := &record{}
	if err := c.readIndexes(ctx, masters, r); err != nil {
		return nil, err
	}
	slices.SortFunc(r.stored, func(a, b *segment) int { return cmp.Compare(b.generation, a.generation) })
	var live []*segment
	for _, s := range r.stored {
		if s.until <= masters[0].now() || len(live) == maxSegments {
			r.lapsed = append(r.lapsed, s)
			continue
		}
		live = append(live, s)
	}
	t, err := newTable(live, c.drift(), func(s *segment, add func([]entry)) error {
		return c.readSegment(ctx, s, func(entries []entry) {
			if wanted != nil {
				entries = slices.DeleteFunc(entries, func(e entry) bool { return !wanted[e.key] })
			}
			add(entries)
		})
	})
	if err != nil {
		return nil, err
	}
	r.damaged = slices.ContainsFunc(live, func(s *segment) bool { return s.damaged && s.until > masters[0].now() })
	r.doubtful = r.doubtful || r.damaged
	r.tables.Store(&[]*table{t})
	return r, nil
}

// readIndexes starts at the masters' homes and follows the links to earlier ones, whose slots have since been moved.
func (c *Cache) readIndexes(ctx context.Context, masters []*master, r *record) error {
	for _, m := range masters {
		r.homes = append(r.homes, m.home)
	}
	sound, linked := map[home]bool{}, map[home]bool{}
	for i := 0; i < len(r.homes); i++ {
		index := redis.NewMapStringStringCmd(ctx, "hgetall", c.indexKey(r.homes[i]))
		if err := c.send(ctx, index); err != nil {
			return err
		}
		if err := index.Err(); err != nil {
			return refusal(err)
		}
		if index.Val()["sound"] == "1" {
			sound[r.homes[i]] = true
		}
		for field, value := range index.Val() {
			if number, isLink := strings.CutPrefix(field, "home:"); isLink {
				h, _ := strconv.Atoi(number)
				if linked[home(h)] = true; !slices.Contains(r.homes, home(h)) {
					r.homes = append(r.homes, home(h))
				}
			} else if class, isSegment := parseSegmentName(field); isSegment {
				entries, _ := strconv.Atoi(value)
				r.stored = append(r.stored, &segment{class: class, home: r.homes[i], name: field, entries: max(entries, 0)})
			}
		}
	}
	// A home that no load has used yet has lost nothing.
	r.doubtful = len(sound) == 0 || slices.ContainsFunc(masters, func(m *master) bool { return linked[m.home] && !sound[m.home] })
	return nil
}

// readSegment reads as many entries as the index counted, and no more: another load may be adding to them.
func (c *Cache) readSegment(ctx context.Context, s *segment, add func([]entry)) error {
	const blocksPerPage = batchBytes / 2 / (batchKeys * entryBytes)
	var entries []entry
	for first, unread := 0, s.entries; unread > 0; first += blocksPerPage {
		page := redis.NewStringSliceCmd(ctx, "lrange", c.segmentKey(s.home, s.name), first, first+blocksPerPage-1)
		if err := c.send(ctx, page); err != nil {
			return err
		}
		if len(page.Val()) == 0 {
			s.damaged = true
			break
		}
		for _, block := range page.Val() {
			entries = appendEntries(entries[:0], []byte(block), s.kind)
			n := min(len(entries), unread)
			add(entries[:n])
			unread -= n
		}
	}
	return nil
}
