package config

// Lock is the `lock` section.
type Lock struct {
	Backend string `yaml:"backend"`
}
