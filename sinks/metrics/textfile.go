package metrics

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// updateTextfile changes the samples in a file, and replaces it by rename.
// The file is the only memory that one-off runs have.
func updateTextfile(path string, change func(samples)) error {
	folder, err := lockFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	stored, err := readTextfile(path)
	if err != nil {
		return err
	}
	change(stored)
	registry := prometheus.NewRegistry()
	registry.MustRegister(stored)
	return prometheus.WriteToTextfile(path, registry)
}

// lockFolder makes runs that end together take turns, until the folder is closed.
// It gives up waiting for one that is paused, and so risks a count rather than hang.
func lockFolder(path string) (*os.File, error) {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
	}
	return folder, nil
}

func readTextfile(path string) (samples, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	parsed, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s does not hold metrics (%w); delete it, or name another file", path, err)
	}
	stored := samples{}
	for name, metrics := range parsed {
		if _, ours := families[name]; !ours {
			return nil, fmt.Errorf("%s holds another program's metric %s; give preheat a file of its own", path, name)
		}
		for _, metric := range metrics.GetMetric() {
			key := series{name: name}
			for _, label := range metric.GetLabel() {
				if label.GetName() == jobLabel {
					key.job = label.GetValue()
				} else {
					key.label = label.GetValue()
				}
			}
			stored[key] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	return stored, nil
}
