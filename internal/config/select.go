package config

import (
	"fmt"
	"strconv"

	"preheat/pipeline/count"
)

// Select is the `select` section.
type Select struct {
	Top      Top     `yaml:"top"`
	Coverage Percent `yaml:"coverage"`
	MinCount int64   `yaml:"min_count"`
	MaxBytes Size    `yaml:"max_bytes"`
}

// Select returns the `select` section.
func (f *File) Select() (Select, error) {
	section := Select{MinCount: 1}
	switch err := f.decode("select", &section); {
	case err != nil:
		return section, err
	case f.Has("select.top") && f.Has("select.coverage"):
		return section, f.invalid("select.coverage", "is given beside select.top; keep one of them")
	case f.Has("select.max_bytes") && section.MaxBytes == 0:
		return section, f.invalid("select.max_bytes", "is 0; give a size such as 2GiB, or leave it out")
	case f.Has("select.coverage") && section.Coverage == 0:
		return section, f.invalid("select.coverage", "is 0%%; give a share such as 90%%")
	case section.MinCount < 1:
		return section, f.invalid("select.min_count", "is %d; give 1 or more", section.MinCount)
	}
	return section, nil
}

// Rule returns the section as the counter takes it. With neither top nor coverage it is the top 20%.
func (s Select) Rule() count.Rule {
	rule := count.Rule{Share: s.Top.Share, Terms: s.Top.Terms, Coverage: count.Share(s.Coverage), MinCount: s.MinCount}
	if s.Top == (Top{}) && s.Coverage == 0 {
		rule.Share = 20 * count.Percent
	}
	return rule
}

// A Top is a share of the distinct terms or a number of terms.
type Top struct {
	Share count.Share
	Terms int64
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Top) UnmarshalText(text []byte) error {
	var percent Percent
	if terms, err := strconv.ParseInt(string(text), 10, 64); err == nil && terms > 0 {
		*t = Top{Terms: terms}
	} else if percent.UnmarshalText(text) == nil && percent > 0 {
		*t = Top{Share: count.Share(percent)}
	} else {
		return fmt.Errorf("%q is not a size for the hot set; write a share such as 20%%, or a number of terms such as 1000", text)
	}
	return nil
}
