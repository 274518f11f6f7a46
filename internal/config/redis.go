package config

// Redis is the `redis` section.
type Redis struct {
	URL string `yaml:"url"`
}
