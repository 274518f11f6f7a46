package config

// Bloom is the `bloom` section.
type Bloom struct {
	Query string `yaml:"query"`
}
