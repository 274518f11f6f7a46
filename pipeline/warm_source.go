package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"
)

// An origin says how the database that a snapshot was read from stands to the warmer's own.
// Staging and production can share a job's name and its snapshots, and replicas differ only in their address.
type origin uint8

const (
	// trusted is the same database, or one of the same name that cannot be compared with it.
	trusted origin = iota
	// lookalike is another server with mostly the same rows. They serve a restore, until they have been read again.
	lookalike
	// alien rows are never loaded.
	alien
)

// originPatience is how long a restore can afford to wait for the comparison.
const originPatience = 2 * time.Second

// originOf asks the database nothing unless the snapshot names another server.
func (r *run) originOf(ctx context.Context, snapshot Snapshot) (origin, error) {
	if r.Builder == nil || r.AllowMismatch {
		return trusted, nil
	}
	manifest, own := snapshot.Manifest(), r.Builder.Database.Source()
	switch {
	case own == "" || own == manifest.Source:
		return trusted, nil
	case databaseOf(own) != databaseOf(manifest.Source):
		return alien, nil
	}
	stored, err := Head(snapshot.Entries(ctx), comparedKeys)
	if err != nil {
		return alien, err
	}
	terms := make([]Count, len(stored))
	for i, entry := range stored {
		terms[i] = entry.Count
	}
	asking, cancel := context.WithTimeout(ctx, originPatience)
	defer cancel()
	_, present, err := r.Builder.Try(asking, manifest.Shape, terms)
	if err != nil {
		r.Log.Warn("the snapshot was read from another server, and could not be compared with this one; taking that for a replica",
			"snapshot_source", manifest.Source, "source", own, "reason", err)
		return trusted, context.Cause(ctx)
	}
	alike := 0
	for i, entry := range present {
		if bytes.Equal(entry.Value, stored[i].Value) {
			alike++
		}
	}
	if 2*alike > len(stored) {
		return lookalike, nil
	}
	return alien, nil
}

func databaseOf(source string) string { return source[strings.LastIndexByte(source, '/')+1:] }

// termsOnly is the plan for an alien snapshot. Its Bloom filter is of no use either.
func (l *loading) termsOnly(ctx context.Context) error {
	l.Log.Warn("the snapshot holds the rows of another database, so only its terms are used; give each database a name or a snapshot.dir of its own",
		"snapshot_source", l.manifest.Source, "source", l.Builder.Database.Source())
	pace := FullPace
	if l.restoring {
		pace = RestorePace
	}
	if err := l.loadReread(ctx, pace); err != nil {
		return fmt.Errorf("reading the snapshot's terms again: %w\nits stored values are of another database, %s; name an earlier snapshot with --snapshot or, if the data is the same, pass --allow-mismatch",
			err, l.manifest.Source)
	}
	return nil
}
