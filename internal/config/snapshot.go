package config

import (
	"regexp"
	"strings"
	"time"
)

// Snapshot is the `snapshot` section.
type Snapshot struct {
	Dir  string `yaml:"dir"`
	Keep int    `yaml:"keep"`
	// MaxAge is nil unless set; see MaxAgeFor.
	MaxAge *Duration `yaml:"max_age"`
}

var bucketURL = regexp.MustCompile(`^s3://[\w.-]+(/|$)`)

// Snapshot returns the `snapshot` section with its defaults.
func (f *File) Snapshot() (Snapshot, error) {
	section := Snapshot{Dir: "snapshots", Keep: 3}
	if err := f.decode("snapshot", &section); err != nil {
		return section, err
	}
	if section.Dir == "" {
		return section, f.invalid("snapshot.dir", "is empty; name a folder, or leave it out for `snapshots`")
	}
	if scheme, _, isURL := strings.Cut(section.Dir, "://"); isURL && !bucketURL.MatchString(section.Dir) {
		return section, f.invalid("snapshot.dir", "is a %s:// URL that names no S3 bucket; give a folder, or s3://BUCKET/PREFIX without credentials", scheme)
	}
	if section.Keep < 1 {
		return section, f.invalid("snapshot.keep", "is %d; keep at least 1", section.Keep)
	}
	section.Dir = f.resolve(section.Dir)
	return section, nil
}

// MaxAgeFor is the age up to which a window loads stored values, for keys that live for ttl.
func (s Snapshot) MaxAgeFor(ttl time.Duration) time.Duration {
	if s.MaxAge != nil {
		return s.MaxAge.Std()
	}
	return min(15*time.Minute, ttl/4)
}
