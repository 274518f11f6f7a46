package config

// Metrics is the `metrics` section.
type Metrics struct {
	Textfile string `yaml:"textfile"`
}
