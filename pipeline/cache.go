package pipeline

import (
	"context"
	"errors"
	"time"
)

// BookkeepingPrefix begins every key that preheat keeps for itself, as "preheat:JOB:...".
// A term whose key would begin with it is rejected.
const BookkeepingPrefix = "preheat:"

// A Write is what one entry asks of the cache.
type Write struct {
	Rank int64
	Key  string
	// Value is nil when there is nothing to cache. Then, and when ExpiresAt has passed on the
	// server, nothing is written, and a value from an earlier generation is removed.
	Value []byte
	// ExpiresAt is the latest moment at which the key may expire.
	ExpiresAt time.Time
	// UnpinnedAt is set for a pinned key: the expiry that it goes back to when a later load no longer pins it.
	UnpinnedAt time.Time
	// NoRows means that the term had no rows, so no older generation may bring its rows back.
	NoRows bool
	// AbsentOnly leaves an existing key alone, whoever wrote it.
	AbsentOnly bool
}

// An Outcome is what became of a write.
type Outcome uint8

// The outcomes. The zero value means that the write has not been decided.
const (
	Written Outcome = iota + 1
	Renewed
	Kept
	Removed
	Expired // lapsed, or nothing to cache
	LeftOut // no room
)

// A Load is one pass of writes, hottest first, whose rows were all read at one time.
type Load struct {
	// Generation is the time of the read. A load replaces only values of earlier generations.
	Generation time.Time
	Writes     Stream[Write]
	// Keys and Bytes foretell the number of writes and the sum of their footprints.
	Keys, Bytes int64
	// Whole means that Writes covers the whole hot set, so that any other key has left it.
	Whole bool
	// Earlier yields the writes of the older snapshots kept, for rebuilding a lost record of earlier loads. It may be nil.
	Earlier func(yield func(generation time.Time, writes Stream[Write]) bool)
	// Decided is told the outcome of every write exactly once, by one goroutine at a time. It must not keep the slices.
	Decided func(writes []Write, outcomes []Outcome)
}

// A Marker records a finished load.
type Marker struct {
	// Window is zero for a job without a schedule.
	Window     time.Time `json:"window,omitzero"`
	Host       string    `json:"host"`
	Snapshot   string    `json:"snapshot"`
	SelectedAt time.Time `json:"selected_at"`
	ReadAt     time.Time `json:"read_at"`
	LoadedAt   time.Time `json:"loaded_at"`
	Partial    bool      `json:"partial"`
	// Stale means that stored values were left in place without being read again.
	Stale bool `json:"stale"`
	// Unloaded means that the window's load has been undone on purpose.
	Unloaded bool `json:"unloaded,omitempty"`
}

// A Loss says how much of a finished load is in doubt.
type Loss uint8

const (
	// Intact means that there is no sign of loss.
	Intact Loss = iota
	// KeysGone means that no sampled key is left, which eviction or invalidation can cause too.
	KeysGone
	// MasterLost means that a master has changed, restarted or lost its marker.
	MasterLost
)

// A LastLoad is the newest marker in the cache, and whether its data is still there.
type LastLoad struct {
	Marker
	Loss Loss
	// Evidence tells a person what showed the loss.
	Evidence string
}

// Held is what the cache holds under a key.
type Held struct {
	// Type is empty for an absent key.
	Type ValueType
	// Value is set for strings and hashes.
	Value []byte
}

// Gone describes loaded keys that an evicting cache no longer has.
type Gone struct {
	Ranks []int64
	// Deletes counts the commands with which the application has deleted any keys meanwhile.
	Deletes int64
}

// ErrMasterChanged is wrapped by the error of a load or marker whose writes may have
// gone to a master that has since been replaced or emptied. The remedy is to load again.
var ErrMasterChanged = errors.New("a Redis master changed during the load")

// A Cache is the Redis that a job warms. Every call returns promptly once ctx ends.
type Cache interface {
	// Now reads the server's clock.
	Now(ctx context.Context) (time.Time, error)
	// LastLoad returns nil when no master holds a marker. It is cheap enough to poll.
	LastLoad(ctx context.Context) (*LastLoad, error)
	// Peek reads keys, one Held for each.
	Peek(ctx context.Context, keys []string) ([]Held, error)
	// Foreign is Peek with the values that preheat wrote reported as absent.
	Foreign(ctx context.Context, keys []string) ([]Held, error)
	// Size is the number of keys on all masters, or 0 where the server will not tell.
	Size(ctx context.Context) (int64, error)
	// Load returns nil only when every write is decided and a sample has been read back.
	// If Writes fails, Load first decides the writes that it has been given.
	Load(ctx context.Context, load Load) error
	// Evicted finds the loaded writes whose keys are gone before their time.
	// Unless a master has evicted something since the first load that MarkDone would vouch for, it does not look.
	// It leaves room for the marker, so that MarkDone evicts nothing more.
	Evicted(ctx context.Context, loaded Stream[Write]) (Gone, error)
	// MarkDone sets the marker on every master, to last at least until keepUntil.
	// It vouches for the loads since the last MarkDone or ErrMasterChanged.
	MarkDone(ctx context.Context, marker Marker, keepUntil time.Time) error
}
