// Package job wires the parts that both commands need from a config.
package job

import (
	"maps"
	"slices"

	"preheat/internal/cli"
	"preheat/internal/config"
	"preheat/pipeline"
	snapshots "preheat/sources/snapshot"
)

// A Job is a config with the sections that every use of its snapshots needs.
type Job struct {
	pipeline.Job
	pipeline.Observer
	File     *config.File
	Cache    config.Cache
	Snapshot config.Snapshot
	Shelf    pipeline.SnapshotShelf

	closers []func()
	// heapFloor is never touched, so it takes no memory. Streaming keeps little alive,
	// and without it the collector would run every few megabytes and take a quarter of the time.
	heapFloor []byte
}

// Load reads the app's config. Close the job afterwards.
func Load(app *cli.App) (j *Job, err error) {
	j = &Job{Observer: app.Observer, heapFloor: make([]byte, 24<<20)}
	if j.File, err = app.Config(); err != nil {
		return nil, err
	}
	if j.Name, err = j.File.Name(); err != nil {
		return nil, err
	}
	if j.Cache, err = j.File.Cache(); err != nil {
		return nil, err
	}
	if j.Snapshot, err = j.File.Snapshot(); err != nil {
		return nil, err
	}
	j.ValueType, j.Settings = j.Cache.ValueType(), j.Cache.Shaping()
	if j.File.Has("mysql") {
		query, err := j.File.MySQLShaping()
		if err != nil {
			return nil, err
		}
		maps.Copy(j.Settings, query)
	}
	j.Shelf = snapshots.NewShelf(j.Name, j.Snapshot)
	return j, nil
}

// OnClose has Close call undo.
func (j *Job) OnClose(undo func()) { j.closers = append(j.closers, undo) }

// Close frees what was opened for the job, last first.
func (j *Job) Close() {
	for _, undo := range slices.Backward(j.closers) {
		undo()
	}
}
