package testserver

import (
	"path/filepath"
	"testing"
)

// StartMySQLTLS starts a server that offers TLS. Its certificate, in the PEM
// files cert and key, is for 127.0.0.1 and is also the authority's and a client's.
func StartMySQLTLS(t testing.TB) (server *MySQL, cert, key string) {
	t.Helper()
	dir := ShortTempDir(t)
	cert, key = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	if err := (&RedisTLS{Cert: cert, Key: key}).writeCertificate(); err != nil {
		t.Fatal(err)
	}
	return StartMySQL(t, "--ssl-ca="+cert, "--ssl-cert="+cert, "--ssl-key="+key), cert, key
}
