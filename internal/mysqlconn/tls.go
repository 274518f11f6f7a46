package mysqlconn

import (
	"crypto/tls"
	"crypto/x509"
	"os"

	"preheat/internal/config"
	"preheat/pipeline"
)

// verifiedTLS leaves an empty ServerName for the driver to take from the address.
func verifiedTLS(section config.MySQLTLS) (*tls.Config, error) {
	settings := &tls.Config{ServerName: section.ServerName}
	if section.CA != "" {
		text, err := os.ReadFile(section.CA)
		if err != nil {
			return nil, pipeline.Usagef("mysql.tls.ca cannot be read: %w", err)
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM(text) {
			return nil, pipeline.Usagef("mysql.tls.ca is %s, which holds no certificate; give a PEM file", section.CA)
		}
	}
	if section.Cert != "" {
		pair, err := tls.LoadX509KeyPair(section.Cert, section.Key)
		if err != nil {
			return nil, pipeline.Usagef("mysql.tls.cert and mysql.tls.key must be a matching pair of PEM files: %w", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}
