package pipeline

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// A Job is what a snapshot must have been built for to be loaded.
type Job struct {
	Name      string
	ValueType ValueType
	// Settings shape keys and values. A setting that is not here is not compared.
	Settings map[string]string
}

// Open opens the snapshot at path or, if path is empty, the newest on the shelf.
// It refuses one of another job, or one whose keys or values were shaped by other settings.
func (j Job) Open(ctx context.Context, shelf SnapshotShelf, path string) (Snapshot, error) {
	snapshot, err := OpenSnapshot(ctx, shelf, path)
	if err != nil {
		return nil, err
	}
	if err := j.accepts(snapshot.Path(), snapshot.Manifest()); err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	return snapshot, nil
}

// Newest describes the newest snapshot on the shelf. It refuses what Open would, apart from damaged entries, which it does not read.
func (j Job) Newest(ctx context.Context, shelf SnapshotShelf) (path string, manifest Manifest, err error) {
	paths, err := shelf.Paths(ctx)
	if err != nil {
		return "", Manifest{}, err
	}
	if manifest, err = shelf.Manifest(ctx, paths[0]); err != nil {
		return "", Manifest{}, err
	}
	return paths[0], manifest, j.accepts(paths[0], manifest)
}

func (j Job) accepts(path string, manifest Manifest) error {
	if manifest.Job != j.Name {
		return fmt.Errorf("%s belongs to the job %q, not %q; use that job's config, or take only its terms with `hotstat build --terms-from`",
			path, manifest.Job, j.Name)
	}
	for _, setting := range slices.Sorted(maps.Keys(j.Settings)) {
		if built, now := manifest.Settings[setting], j.Settings[setting]; built != now {
			return fmt.Errorf("%s was built with %s = %q, and the config now says %q; run `hotstat build`, or `hotstat build --terms-from %[1]s` to keep its terms",
				path, setting, built, now)
		}
	}
	return nil
}

// OpenSnapshot opens the snapshot at path or, if path is empty, the newest on the shelf.
func OpenSnapshot(ctx context.Context, shelf SnapshotShelf, path string) (Snapshot, error) {
	if path != "" {
		return shelf.Open(ctx, path)
	}
	paths, err := shelf.Paths(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := shelf.Open(ctx, paths[0])
	if err != nil && len(paths) > 1 {
		err = fmt.Errorf("%w\nthe one before it can be used with --snapshot %s", err, paths[1])
	}
	return snapshot, err
}

// SoundSnapshots yields the snapshots on the shelf that open, newest first, and closes each afterwards.
func SoundSnapshots(ctx context.Context, shelf SnapshotShelf, observer Observer) iter.Seq[Snapshot] {
	return func(yield func(Snapshot) bool) {
		for _, path := range earlierPaths(ctx, shelf, observer) {
			snapshot, err := shelf.Open(ctx, path)
			if err != nil {
				observer.Log.Warn("passing over an earlier snapshot", "error", err)
				continue
			}
			more := yield(snapshot)
			_ = snapshot.Close()
			if !more {
				return
			}
		}
	}
}

func earlierPaths(ctx context.Context, shelf SnapshotShelf, observer Observer) []string {
	paths, err := shelf.Paths(ctx)
	if err != nil && !errors.Is(err, ErrNoSnapshot) {
		observer.Log.Warn("cannot list earlier snapshots", "error", err)
	}
	return paths
}

// StoredTerms is a TermSource that takes the hot set of a snapshot, of any job.
type StoredTerms struct {
	Shelf SnapshotShelf
	Path  string
}

// HotSet implements TermSource.
func (s StoredTerms) HotSet(ctx context.Context) (HotSet, error) {
	snapshot, err := s.Shelf.Open(ctx, s.Path)
	if err != nil {
		return HotSet{}, err
	}
	manifest := snapshot.Manifest()
	return HotSet{
		Shape: manifest.Shape, Tally: manifest.Tally, SelectedAt: manifest.SelectedAt,
		Terms: Map(snapshot.Entries(ctx), func(entry *Entry) Count { return entry.Count }),
		Close: func() { _ = snapshot.Close() },
	}, nil
}
