package config

// Select is the `select` section.
type Select struct {
	MaxBytes Size `yaml:"max_bytes"`
}
