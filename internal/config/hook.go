package config

// A Hook is the `on_success` or the `on_failure` section.
type Hook struct {
	Command []string `yaml:"command"`
}
