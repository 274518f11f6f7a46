package config

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"

	"preheat/pipeline/count"
	"preheat/pipeline/normalize"
)

// Logs is the `logs` section.
type Logs struct {
	Paths []string `yaml:"paths"`
	Trino *Trino   `yaml:"trino"`

	// Format is empty when each file's extension decides.
	Format    Format    `yaml:"format"`
	Encoding  Encoding  `yaml:"encoding"`
	Delimiter Delimiter `yaml:"delimiter"`
	// Header is nil when the file decides.
	Header *bool `yaml:"header"`

	Term      TermFields `yaml:"term"`
	Pattern   Pattern    `yaml:"pattern"`
	Normalize Steps      `yaml:"normalize"`
	Weight    string     `yaml:"weight"`
	Include   Filters    `yaml:"include"`
	Exclude   Filters    `yaml:"exclude"`

	Time       string     `yaml:"time"`
	TimeLayout TimeLayout `yaml:"time_layout"`
	Timezone   LogZone    `yaml:"timezone"`
	Period     Period     `yaml:"period"`

	MaxMalformed Percent `yaml:"max_malformed"`
	// Memory is 0 for a share of the machine's; see CountOptions.
	Memory  Size   `yaml:"memory"`
	TempDir string `yaml:"temp_dir"`
}

// DefaultLogs is the section with nothing set.
func DefaultLogs() Logs {
	return Logs{Normalize: Steps{normalize.Trim}, MaxMalformed: Percent(5 * count.Percent)}
}

// Logs returns the `logs` section with its defaults.
func (f *File) Logs() (Logs, error) {
	section, err := f.LogsToAmend()
	if err != nil {
		return section, err
	}
	if len(section.Paths) == 0 && section.Trino == nil {
		return section, f.invalid("logs.paths", "is missing; list the log files, folders or globs, such as [logs/access.log*]")
	}
	section, fault := section.Settled()
	if fault != nil {
		return section, f.Explain(fault)
	}
	return section, nil
}

// LogsToAmend returns the section for flags to change. The caller then calls Settled.
func (f *File) LogsToAmend() (Logs, error) {
	section := DefaultLogs()
	if err := f.decode("logs", &section); err != nil {
		return section, err
	}
	for i, path := range section.Paths {
		if strings.TrimSpace(path) == "" {
			return section, f.invalid("logs.paths", "has an empty entry; name a file, folder or glob")
		}
		section.Paths[i] = f.resolve(path)
	}
	if section.TempDir != "" {
		section.TempDir = f.resolve(section.TempDir)
	}
	return section, nil
}

// A LogsFault is a setting of the `logs` section that does not fit the others.
type LogsFault struct {
	// Setting is its name within the section, and Problem reads on from that.
	Setting, Problem string
}

func faultIn(setting, format string, args ...any) *LogsFault {
	return &LogsFault{Setting: setting, Problem: fmt.Sprintf(format, args...)}
}

// Explain reports a fault with its place in the file.
func (f *File) Explain(fault *LogsFault) error {
	return f.invalid("logs."+fault.Setting, "%s", fault.Problem)
}

// Settled checks that the settings fit together, and returns them as their readers take them.
// What depends on a file's format is checked when that is opened.
func (l Logs) Settled() (Logs, *LogsFault) {
	if l.Memory != 0 && l.Memory < 1<<20 {
		return l, faultIn("memory", "is %d bytes; give a size with its unit, such as 512MiB", l.Memory)
	}
	if l.Trino != nil {
		if fault := l.checkTrino(); fault != nil {
			return l, fault
		}
		l.Term = l.Trino.Term
	}
	_, fault := l.termSources()
	return l, fault
}

// programMemory is about what a process takes beside its counts.
const programMemory = 32 << 20

// CountOptions returns the bounds for a counter, once the program and its read buffers have had their part of Memory.
func (l Logs) CountOptions() count.Options {
	buffersOfWorker := int64(8 << 20)
	if slices.ContainsFunc(l.Paths, func(path string) bool { return strings.Contains(path, "://") }) {
		buffersOfWorker = 48 << 20 // Objects are fetched ahead.
	}
	limit := int64(l.Memory)
	if limit == 0 {
		limit = int64(availableMemory() / 4)
	}
	workers := min(int64(runtime.GOMAXPROCS(0)), max(limit/(4*buffersOfWorker), 1))
	return count.Options{
		Memory:  max(limit-programMemory-workers*buffersOfWorker, limit/4),
		TempDir: l.TempDir,
		Workers: int(workers),
	}
}

func availableMemory() uint64 {
	if limit, err := memlimit.FromCgroup(); err == nil {
		return min(limit, memory.TotalMemory())
	}
	return memory.TotalMemory()
}
