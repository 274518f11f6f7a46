package config

// Schedule is the `schedule` section.
type Schedule struct {
	Cron string `yaml:"cron"`
}
