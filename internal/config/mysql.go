package config

// MySQL is the `mysql` section.
type MySQL struct {
	DSN string `yaml:"dsn"`
}
