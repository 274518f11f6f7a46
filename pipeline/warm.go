package pipeline

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A Warmer loads a job's snapshots into its cache.
type Warmer struct {
	Job   Job
	Host  string
	Cache Cache
	Lock  Lock
	Shelf SnapshotShelf
	// Schedule is nil for a job without windows.
	Schedule Schedule
	// Builder is nil for a job that cannot reach its database.
	Builder *Builder
	// Filter is nil for a job without a Bloom filter.
	Filter   FilterKeeper
	Lifetime Lifetime
	// MaxAge is the age up to which a window loads stored values.
	MaxAge time.Duration
	// RestoreRate is the terms a second that the database is expected to give at RestorePace.
	RestoreRate int
	// Sniff names the encoding that a value plainly has, or gives "".
	Sniff func(value []byte) string
	Observer
}

// A Request says what one run is to do.
type Request struct {
	// Force restores, whatever the marker says.
	Force bool
	// Build, if set, is built from first, under the lock.
	Build TermSource
	// DryRun takes no lock. The warmer's cache and publisher must drop writes.
	DryRun bool
	// Snapshot is the path to load; empty means the newest.
	Snapshot string
	// StaleFor serves expired values in absent keys for this long.
	StaleFor time.Duration
	// AllowMismatch loads although the application's values look unlike ours.
	AllowMismatch bool
	// Unattended is set by the serve loop, which must not undo an unload.
	Unattended bool
	// MarkerSeen means that the cache is known to have held a marker, so its absence shows a loss.
	MarkerSeen bool
}

// A run is one call of Run.
type run struct {
	*Warmer
	Request
	summary Summary
	window  time.Time
	last    *LastLoad
	// restoring puts stored values first, as the database may be suffering.
	restoring bool
}

// Run loads the current window unless another has. The summary is filled in on failure too.
func (w *Warmer) Run(ctx context.Context, request Request) (Summary, error) {
	started := time.Now()
	r := &run{Warmer: w, Request: request, summary: Summary{Job: w.Job.Name, DryRun: request.DryRun}}
	err := r.once(ctx)
	r.summary.Seconds = time.Since(started).Seconds()
	if err != nil {
		r.summary.Status, r.summary.Error, r.summary.LockLost = Failed, err.Error(), errors.Is(err, ErrLockLost)
		if _, waitedOut := errors.AsType[*LockedError](err); waitedOut {
			r.summary.Status = Locked
		}
	}
	return r.summary, err
}

func (r *run) once(ctx context.Context) error {
	if done, err := r.alreadyDone(ctx); done || err != nil {
		return err
	}
	if r.DryRun {
		return r.buildAndLoad(ctx)
	}
	return Holding(ctx, r.Lock, func(held context.Context) error {
		// The wait may have let another finish, or a new window begin.
		if done, err := r.alreadyDone(held); done || err != nil {
			return err
		}
		return r.buildAndLoad(held)
	})
}

// Holding does work under the lock. Work that is cut short reports why.
func Holding(ctx context.Context, lock Lock, work func(held context.Context) error) error {
	held, release, err := lock.Acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err = work(held); err != nil && held.Err() != nil {
		return context.Cause(held)
	}
	return err
}

// alreadyDone reads the marker, and settles which window this is and whether it is a restore.
func (r *run) alreadyDone(ctx context.Context) (done bool, err error) {
	if r.Schedule != nil {
		r.window = r.Schedule.Window(time.Now()).UTC()
		r.summary.Window = new(r.window)
	}
	if r.last, err = r.Cache.LastLoad(ctx); err != nil {
		return false, err
	}
	r.restoring = r.Force || r.StaleFor > 0 || r.last == nil && r.MarkerSeen
	if r.Force || r.Schedule == nil || r.last == nil || r.last.Window.Before(r.window) {
		return false, nil
	}
	switch {
	case r.last.Unloaded:
		done = r.Unattended
	case r.last.Loss != Intact:
		r.restoring = true
	case r.DryRun:
		r.Log.Info("this window is done, so a real run would need --force", "by", r.last.Host)
	default:
		done = true
	}
	if done {
		r.summary.Status = AlreadyDone
		r.summary.describe(r.last.Marker)
	}
	return done, nil
}

func (r *run) buildAndLoad(ctx context.Context) error {
	lost := r.last != nil && r.last.Loss != Intact && !r.last.Unloaded
	if lost && r.restoring {
		r.Log.Warn("the last load's data is gone; restoring it", "evidence", r.last.Evidence)
	}
	if err := r.watchFilter(ctx, r.restoring || lost && r.last.Loss == MasterLost); err != nil {
		return err
	}
	path, plan := r.Snapshot, (*loading).forWindow
	if r.restoring {
		plan = (*loading).restore
	}
	var buildErr error
	if r.shouldBuild(ctx) {
		if path, _, buildErr = r.Builder.Build(ctx, r.Build); buildErr == nil {
			plan = (*loading).justBuilt
		} else {
			plan = (*loading).afterFailedBuild
			buildErr = fmt.Errorf("the build failed: %w", buildErr)
		}
	}
	if buildErr != nil && ctx.Err() != nil {
		return buildErr
	}
	err := r.loadSnapshot(ctx, path, plan, buildErr == nil)
	switch {
	case buildErr == nil:
		return err
	case errors.Is(err, ErrNoSnapshot):
		return buildErr
	case err != nil:
		return fmt.Errorf("%w\nfalling back on the last good snapshot failed too: %w", buildErr, err)
	}
	return fmt.Errorf("%w\nthe cache was warmed with the terms of the last good snapshot", buildErr)
}

// shouldBuild is false for a restore that nobody asked for: counting logs would only delay it.
func (r *run) shouldBuild(ctx context.Context) bool {
	if r.Build == nil {
		return false
	}
	if r.Force || !r.restoring {
		return true
	}
	_, err := r.Shelf.Paths(ctx)
	return errors.Is(err, ErrNoSnapshot)
}

func (r *run) watchFilter(ctx context.Context, inDoubt bool) error {
	if r.Filter == nil {
		return nil
	}
	if inDoubt {
		if err := r.Filter.Drop(ctx); err != nil {
			return err
		}
	}
	return r.Filter.Watch(ctx)
}

// loadAttempts bounds how often one run starts over after a change of master.
const loadAttempts = 3

// loadSnapshot checks a snapshot, loads it by plan and, if the window is then to count as done, sets the marker.
func (r *run) loadSnapshot(ctx context.Context, path string, plan func(*loading, context.Context) error, completesWindow bool) error {
	snapshot, err := r.Job.Open(ctx, r.Shelf, path)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	manifest := snapshot.Manifest()
	r.summary.Coverage, r.summary.RedisBytes = manifest.Tally.Coverage(), manifest.RedisBytes
	if r.last != nil && manifest.SelectedAt.Before(r.last.SelectedAt) {
		r.Log.Warn("this host's hot set is older than the one last loaded; check that `hotstat build` runs here",
			"selected", manifest.SelectedAt, "last_selected", r.last.SelectedAt, "last_host", r.last.Host)
	}
	if err := r.compareWithApplication(ctx, snapshot); err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		err = r.attempt(ctx, snapshot, plan, completesWindow)
		if !errors.Is(err, ErrMasterChanged) || attempt == loadAttempts || ctx.Err() != nil {
			return err
		}
		r.Log.Warn("loading again", "reason", err)
	}
}

func (r *run) attempt(ctx context.Context, snapshot Snapshot, plan func(*loading, context.Context) error, completesWindow bool) error {
	load, err := r.newLoading(ctx, snapshot)
	if err != nil {
		return err
	}
	err = plan(load, ctx)
	r.summary.Outcomes = load.outcomes.total()
	load.marker.Partial = r.summary.LeftOut > 0
	r.summary.describe(load.marker)
	switch {
	case err != nil:
		return err
	case load.marker.Partial && r.summary.served() == 0:
		return errors.New("Redis has no room for even the hottest key; raise maxmemory or free some memory") //nolint:staticcheck // a name
	case r.summary.served() == 0:
		return load.allExpired(errors.New("check the clocks of MySQL and Redis, or run `hotstat build`"))
	case !completesWindow:
		return nil
	}
	if r.summary.LoadedAt, err = r.markDone(ctx, load.marker); err != nil {
		return err
	}
	r.summary.Status = Loaded
	if load.marker.Partial {
		r.summary.Status = Partial
	}
	return nil
}

// markDone sets a marker that outlives both its window and its keys.
func (w *Warmer) markDone(ctx context.Context, marker Marker) (loadedAt time.Time, err error) {
	if marker.LoadedAt, err = w.Cache.Now(ctx); err != nil {
		return time.Time{}, err
	}
	marker.LoadedAt = marker.LoadedAt.UTC()
	life := w.Lifetime.TTL + w.Lifetime.Jitter
	if w.Schedule != nil {
		life = max(life, time.Until(w.Schedule.Next(w.Schedule.Next(time.Now())))+time.Minute)
	}
	if err := w.Cache.MarkDone(ctx, marker, marker.LoadedAt.Add(life)); err != nil {
		return time.Time{}, err
	}
	return marker.LoadedAt, nil
}
