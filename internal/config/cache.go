package config

// Cache is the `cache` section.
type Cache struct {
	Key string `yaml:"key"`
}
