package dialecttest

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
	"testing"
	"time"
)

// Certificate returns the files of a new self-signed certificate for 127.0.0.1
// and of its key, in a folder that the test's servers may read.
func Certificate(t *testing.T) (certificate, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{
			CommonName: "test",
		},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter:    time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	require(t, err)
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	require(t, err)

	box, err := newSandbox(true, recipes[Postgres].crash)
	require(t, err)
	t.Cleanup(func() { require(t, box.close()) })
	certificate, key = filepath.Join(box.dir, "server.crt"), filepath.Join(box.dir, "server.key")
	require(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	require(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600))
	_, err = box.command([]string{"true"}) // PostgreSQL takes only a key that its user owns.
	require(t, err)
	return certificate, key
}
