package config

// Trino is the `logs.trino` section.
type Trino struct {
	DSN string `yaml:"dsn"`
}
