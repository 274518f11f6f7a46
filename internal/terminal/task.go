package terminal

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"preheat/pipeline"
)

// A task is the one model of progress, shown as a bar or as log lines.
type task struct {
	name  string
	total int64
	unit  pipeline.Unit
	done  atomic.Int64
	note  atomic.Pointer[string]
	ended chan struct{}
	end   func()
}

// startTask runs show beside the work. End closes task.ended and waits for show to return.
func startTask(name string, total int64, unit pipeline.Unit, show func(*task)) *task {
	t := &task{name: name, total: total, unit: unit, ended: make(chan struct{})}
	var showing sync.WaitGroup
	showing.Go(func() { show(t) })
	t.end = sync.OnceFunc(func() {
		close(t.ended)
		showing.Wait()
	})
	return t
}

func (t *task) Add(n int64)      { t.done.Add(n) }
func (t *task) Note(text string) { t.note.Store(&text) }
func (t *task) End()             { t.end() }

// lasts waits for interval, and reports whether the task is still running.
func (t *task) lasts(interval time.Duration) bool {
	select {
	case <-t.ended:
		return false
	case <-time.After(interval):
		return true
	}
}

func (t *task) String() string {
	amount, unit := humanize.Comma, " "+string(t.unit)
	if t.unit == pipeline.Bytes {
		amount, unit = func(n int64) string { return humanize.IBytes(uint64(n)) }, ""
	}
	text := amount(t.done.Load())
	if t.total > 0 {
		text += " of " + amount(t.total)
	}
	text += unit
	if note := t.note.Load(); note != nil {
		text += ", " + *note
	}
	return text
}

// progressLog reports a long task now and then, and a short one not at all.
type progressLog struct{ log *slog.Logger }

const logInterval = 10 * time.Second

func (p progressLog) Start(name string, total int64, unit pipeline.Unit) pipeline.Task {
	return startTask(name, total, unit, func(t *task) {
		for t.lasts(logInterval) {
			p.log.Info(t.name, "progress", t.String())
		}
	})
}
