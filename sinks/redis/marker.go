package redis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"preheat/pipeline"
)

// markerSample is how many keys a marker names.
const markerSample = 32

// A storedMarker is the JSON that every master holds.
type storedMarker struct {
	// WindowMS comes first, where mark.lua reads it.
	WindowMS int64 `json:"window_ms"`
	pipeline.Marker
	ID      string         `json:"id"`
	Masters []markedMaster `json:"masters"`
	Sample  []markedKey    `json:"sample"`
}

type markedMaster struct {
	Name     string `json:"name"`
	Identity string `json:"identity"`
	Home     home   `json:"home"`
}

type markedKey struct {
	Key    []byte `json:"key"`
	Expiry int64  `json:"expiry_ms"`
}

// MarkDone implements pipeline.Cache.
func (c *Cache) MarkDone(ctx context.Context, marker pipeline.Marker, keepUntil time.Time) error {
	defer func() { c.attempt = nil }()
	if c.options.DryRun {
		return nil
	}
	masters, err := c.joinAttempt(ctx)
	if err != nil {
		return err
	}
	ctx, stopWatching := c.attempt.watch(ctx)
	defer stopWatching()
	if err := c.attempt.feelPulses(ctx); err != nil {
		return err
	}
	stored, err := c.newMarker(ctx, marker, masters)
	if err != nil {
		return err
	}
	text, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	for _, m := range masters {
		life := max(keepUntil.UnixMilli()-m.now(), 0) + time.Second.Milliseconds()
		if err := c.run(ctx, markScript, 3, c.attempt.pulseAt(m).key, c.indexKey(m.home), c.markerKey(m.home), text, stored.WindowMS, life).Err(); err != nil {
			return fmt.Errorf("setting the done marker: %w", err)
		}
	}
	// A flush just before the marker would otherwise leave it vouching for nothing.
	if _, err := c.attempt.confirm(ctx); err != nil {
		for _, m := range masters {
			_ = c.run(ctx, unmarkScript, 1, c.markerKey(m.home), text)
		}
		return err
	}
	var pulses []string
	for _, p := range c.attempt.pulses {
		pulses = append(pulses, p.key)
	}
	return c.unlink(ctx, pulses)
}

func (c *Cache) unlink(ctx context.Context, keys []string) error {
	commands := make([]redis.Cmder, len(keys))
	for i, key := range keys {
		commands[i] = redis.NewIntCmd(ctx, "unlink", key)
	}
	return c.send(ctx, commands...)
}

func (c *Cache) newMarker(ctx context.Context, marker pipeline.Marker, masters []*master) (*storedMarker, error) {
	stored := &storedMarker{Marker: marker, ID: c.attempt.id}
	if !marker.Window.IsZero() {
		stored.WindowMS = marker.Window.UnixMilli()
	}
	for _, m := range masters {
		stored.Masters = append(stored.Masters, markedMaster{Name: m.name(), Identity: m.identity(), Home: m.home})
	}
	// A later load of the attempt may have changed the expiry of what an earlier one sampled.
	var keys []string
	var lives []redis.Cmder
	for i := 0; i < len(c.attempt.sample); i += 1 + len(c.attempt.sample)/markerSample {
		key := c.attempt.sample[i]
		keys, lives = append(keys, key), append(lives, redis.NewIntCmd(ctx, "pttl", key))
	}
	now := masters[0].now()
	if err := c.send(ctx, lives...); err != nil {
		return nil, err
	}
	for i, key := range keys {
		if life := lives[i].(*redis.IntCmd).Val(); life > 0 {
			stored.Sample = append(stored.Sample, markedKey{Key: []byte(key), Expiry: now + life})
		}
	}
	return stored, nil
}

// LastLoad implements pipeline.Cache.
func (c *Cache) LastLoad(ctx context.Context) (*pipeline.LastLoad, error) {
	masters, err := c.masters(ctx)
	if err != nil {
		return nil, err
	}
	newest, err := c.newestMarker(ctx, masters)
	if newest == nil {
		return nil, err
	}
	last := &pipeline.LastLoad{Marker: newest.Marker, Loss: pipeline.MasterLost}
	if last.Evidence, err = c.lostMaster(ctx, newest, masters); err == nil && last.Evidence == "" {
		last.Loss = pipeline.KeysGone
		last.Evidence, err = c.goneKeys(ctx, newest.Sample, masters[0].now())
	}
	if err != nil {
		return nil, err
	}
	if last.Evidence == "" {
		last.Loss = pipeline.Intact
	}
	return last, nil
}

// newestMarker returns nil when there is none.
func (c *Cache) newestMarker(ctx context.Context, masters []*master) (*storedMarker, error) {
	homes := make([]home, len(masters))
	for i, m := range masters {
		homes[i] = m.home
	}
	markers, err := c.readMarkers(ctx, homes)
	if markers = slices.DeleteFunc(markers, func(m storedMarker) bool { return m.ID == "" }); len(markers) == 0 {
		return nil, err
	}
	return new(slices.MaxFunc(markers, func(a, b storedMarker) int {
		return cmp.Or(a.Window.Compare(b.Window), a.LoadedAt.Compare(b.LoadedAt))
	})), nil
}

// readMarkers gives a marker without an ID where there is none, or none that can be read.
func (c *Cache) readMarkers(ctx context.Context, homes []home) ([]storedMarker, error) {
	reads := make([]redis.Cmder, len(homes))
	for i, h := range homes {
		reads[i] = redis.NewStringCmd(ctx, "get", c.markerKey(h))
	}
	if err := c.send(ctx, reads...); err != nil {
		return nil, err
	}
	markers := make([]storedMarker, len(homes))
	for i, read := range reads {
		text, err := read.(*redis.StringCmd).Bytes()
		if err != nil && !errors.Is(err, redis.Nil) {
			return nil, refusal(err)
		}
		if json.Unmarshal(text, &markers[i]) != nil {
			markers[i] = storedMarker{}
		}
	}
	return markers, nil
}

// lostMaster looks for each copy of the marker under the key that it was given, which a resharding takes along.
func (c *Cache) lostMaster(ctx context.Context, marker *storedMarker, present []*master) (evidence string, err error) {
	homes := make([]home, len(marker.Masters))
	for i, m := range marker.Masters {
		if find(present, m.Identity) == nil {
			return m.Name + " has restarted or been replaced since the load", nil
		}
		homes[i] = m.Home
	}
	copies, err := c.readMarkers(ctx, homes)
	if i := slices.IndexFunc(copies, func(m storedMarker) bool { return m.ID != marker.ID }); i >= 0 {
		return marker.Masters[i].Name + " has lost its done marker", nil
	}
	return "", err
}

func (c *Cache) goneKeys(ctx context.Context, sample []markedKey, now int64) (evidence string, err error) {
	// Keys that are about to expire prove nothing, and a few left over prove little.
	margin := c.settings.ReplyTimeout().Milliseconds()
	var keys []string
	for _, key := range sample {
		if key.Expiry > now+margin {
			keys = append(keys, string(key.Key))
		}
	}
	if 4*len(keys) <= len(sample) {
		return "", nil
	}
	there, err := c.exist(ctx, keys)
	if err != nil || slices.Contains(there, true) {
		return "", err
	}
	return fmt.Sprintf("none of %d sampled keys is left", len(keys)), nil
}
