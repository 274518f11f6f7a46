// Package snapshot finds and opens a job's snapshots.
package snapshot

import (
	"context"
	"fmt"

	"preheat/internal/config"
	"preheat/internal/snapshotfile"
	"preheat/pipeline"
)

// A Shelf is the pipeline.SnapshotShelf of one job.
type Shelf struct{ job, dir string }

// NewShelf touches nothing until it is asked for a snapshot.
func NewShelf(job string, settings config.Snapshot) *Shelf {
	return &Shelf{job: job, dir: settings.Dir}
}

// Paths implements pipeline.SnapshotShelf.
func (s *Shelf) Paths(ctx context.Context) ([]string, error) {
	var names []string
	store, err := snapshotfile.StoreAt(ctx, s.dir)
	if err == nil {
		names, err = store.List(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list the snapshots in %s (snapshot.dir): %w", s.dir, err)
	}
	var paths []string
	for _, name := range snapshotfile.Snapshots(s.job, names) {
		paths = append(paths, store.Path(name))
	}
	if paths == nil {
		return nil, fmt.Errorf("%w of the job %q in %s; make one with `hotstat build`", pipeline.ErrNoSnapshot, s.job, s.dir)
	}
	return paths, nil
}

// Open implements pipeline.SnapshotShelf.
func (*Shelf) Open(ctx context.Context, path string) (pipeline.Snapshot, error) {
	return Open(ctx, path)
}

// Manifest implements pipeline.SnapshotShelf.
func (*Shelf) Manifest(ctx context.Context, path string) (pipeline.Manifest, error) {
	return ReadManifest(ctx, path)
}
