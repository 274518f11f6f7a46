package testserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// A RedisTLS is a server with a second port, which takes only TLS with a client certificate.
type RedisTLS struct {
	*Redis
	TLSAddr string
	// Cert and Key are PEM files. The certificate is the authority's, the server's and a client's.
	Cert, Key string
}

// StartRedisTLS starts a server whose certificate is for 127.0.0.1.
func StartRedisTLS(t testing.TB, args ...string) *RedisTLS {
	t.Helper()
	dir, port := ShortTempDir(t), FreePort(t)
	server := &RedisTLS{TLSAddr: Loopback(port), Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
	if err := server.writeCertificate(); err != nil {
		t.Fatal(err)
	}
	server.Redis = StartRedis(t, append([]string{
		"--tls-port", strconv.Itoa(port), "--tls-cert-file", server.Cert, "--tls-key-file", server.Key, "--tls-ca-cert-file", server.Cert,
	}, args...)...)
	awaitRedis(t, "the TLS port", func() bool { return Listening(server.TLSAddr)() == nil })
	return server
}

// URL names the TLS port.
func (r *RedisTLS) URL() string { return "rediss://" + r.TLSAddr }

func (r *RedisTLS) writeCertificate() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "preheat test"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := os.WriteFile(r.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600); err != nil {
		return err
	}
	return os.WriteFile(r.Key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600)
}
