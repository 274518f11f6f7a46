package config

import (
	"strings"
	"time"
	_ "time/tzdata" // for hosts and images without a time zone database
)

// Schedule is the `schedule` section.
type Schedule struct {
	// Cron is empty for a job without windows. Package schedules checks it.
	Cron     string `yaml:"cron"`
	Timezone string `yaml:"timezone"`
	// Location is Timezone, loaded.
	Location *time.Location `yaml:"-"`
}

// Schedule returns the `schedule` section with its defaults.
func (f *File) Schedule() (Schedule, error) {
	section := Schedule{Timezone: "UTC"}
	if err := f.decode("schedule", &section); err != nil {
		return section, err
	}
	section.Cron = strings.TrimSpace(section.Cron)
	if section.Cron == "" && f.Has("schedule") {
		return section, f.invalid("schedule", `has no cron; give one such as cron: "0 */4 * * *", or remove the section to load on every run`)
	}
	var err error
	section.Location, err = time.LoadLocation(section.Timezone)
	// Hosts whose local zones differ would disagree about the windows.
	if err != nil || section.Timezone == "" || section.Timezone == "Local" {
		return section, f.invalid("schedule.timezone", "is %q; name a zone such as UTC or Europe/Berlin", section.Timezone)
	}
	return section, nil
}
