package config

import (
	"strings"
	"time"
)

// Bloom is the `bloom` section.
type Bloom struct {
	// Query selects every valid key, with a column for each part.
	Query             string  `yaml:"query"`
	FalsePositiveRate float64 `yaml:"false_positive_rate"`
	// MaxLag is the longest time from an application's addition to the row being visible to the scan,
	// beyond the lag that the scan can measure.
	MaxLag Duration `yaml:"max_lag"`
	// TTL is the life of a filter, and of the record of additions after a run.
	TTL Duration `yaml:"ttl"`
	// Timeout bounds the scan.
	Timeout Duration `yaml:"timeout"`
}

// Bloom returns the `bloom` section with its defaults. A job has a filter only if Has("bloom").
func (f *File) Bloom() (Bloom, error) {
	section := Bloom{FalsePositiveRate: 0.01, MaxLag: Duration(10 * time.Minute), TTL: Duration(48 * time.Hour), Timeout: Duration(10 * time.Minute)}
	if err := f.decode("bloom", &section); err != nil {
		return section, err
	}
	section.Query = strings.TrimRight(section.Query, "; \t\r\n")
	rateInRange := section.FalsePositiveRate >= 1e-6 && section.FalsePositiveRate <= 0.5
	switch {
	case section.Query == "":
		return section, f.invalid("bloom.query", "is missing; select every valid key, such as SELECT id FROM products")
	case !rateInRange:
		return section, f.invalid("bloom.false_positive_rate", "is %g; give 0.000001 to 0.5, such as 0.01 for one in a hundred", section.FalsePositiveRate)
	case section.TTL <= section.MaxLag:
		return section, f.invalid("bloom.ttl", "is %s; give more than bloom.max_lag, which is %s, and more than the time between two builds",
			section.TTL.Std(), section.MaxLag.Std())
	case section.Timeout.Std() < time.Millisecond || section.Timeout.Std() > 24*time.Hour:
		return section, f.invalid("bloom.timeout", "is %s; give 1ms to 24h", section.Timeout.Std())
	}
	return section, nil
}
