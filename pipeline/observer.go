package pipeline

import "log/slog"

// An Observer is told what a run is doing.
type Observer struct {
	Log      *slog.Logger
	Progress Progress
}

// A Unit is what a task counts.
type Unit string

// The units of progress.
const (
	Bytes Unit = "bytes"
	Terms Unit = "terms"
	Keys  Unit = "keys"
)

// Progress shows long tasks.
type Progress interface {
	// Start begins a task. A total of 0 means that it is not known.
	Start(name string, total int64, unit Unit) Task
}

// A Task is one running piece of work. It is safe for concurrent use.
type Task interface {
	Add(n int64)
	// Note sets a short remark beside the task, such as an estimate.
	Note(text string)
	// End removes the task, whether it finished or not.
	End()
}

// Silent returns an observer that shows nothing.
func Silent() Observer {
	return Observer{Log: slog.New(slog.DiscardHandler), Progress: unseen{}}
}

type unseen struct{}

func (unseen) Start(string, int64, Unit) Task { return unseen{} }
func (unseen) Add(int64)                      {}
func (unseen) Note(string)                    {}
func (unseen) End()                           {}
