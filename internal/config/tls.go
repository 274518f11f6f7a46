package config

import (
	"crypto/tls"
	"crypto/x509"
	"os"

	"preheat/pipeline"
)

// TLS is `mysql.tls`, `redis.tls` or `lock.tls`. CA, Cert and Key are paths of PEM files.
type TLS struct {
	CA         string `yaml:"ca"`
	Cert       string `yaml:"cert"`
	Key        string `yaml:"key"`
	ServerName string `yaml:"server_name"`
}

// settleTLS checks the TLS settings at a path, and makes their files start at the config's folder.
func (f *File) settleTLS(path string, section *TLS) error {
	if (section.Cert == "") != (section.Key == "") {
		return f.invalid(path, "has only one of cert and key; a client certificate needs both")
	}
	for _, file := range []*string{&section.CA, &section.Cert, &section.Key} {
		if *file != "" {
			*file = f.resolve(*file)
		}
	}
	return nil
}

// Client reads the files, and names path in its errors. Without a ServerName,
// a certificate is checked against the host that is dialled.
func (t TLS) Client(path string) (*tls.Config, error) {
	client := &tls.Config{ServerName: t.ServerName}
	if t.CA != "" {
		authorities, err := os.ReadFile(t.CA)
		if err != nil {
			return nil, pipeline.Usagef("%s.ca cannot be read: %w", path, err)
		}
		client.RootCAs = x509.NewCertPool()
		if !client.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, pipeline.Usagef("%s.ca is %s, which holds no certificate; give a PEM file", path, t.CA)
		}
	}
	if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, pipeline.Usagef("%s.cert and %[1]s.key must be a matching pair of PEM files: %w", path, err)
		}
		client.Certificates = []tls.Certificate{pair}
	}
	return client, nil
}
