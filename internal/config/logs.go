package config

// Logs is the `logs` section.
type Logs struct {
	Paths []string `yaml:"paths"`
	Trino *Trino   `yaml:"trino"`
}
