package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const verifyCA = "verify-ca"

// tlsModes turns the modes of the engines' own clients into the driver's option tls.
var tlsModes = map[string]string{
	"disable": "false", "disabled": "false", "prefer": "preferred", "preferred": "preferred",
	"require": "skip-verify", "required": "skip-verify",
	verifyCA: "true", "verify-full": "true", "verify-identity": "true",
}

// tlsOptions are the options for TLS that the driver lacks.
type tlsOptions struct{ mode, authority, certificate, key string }

// takeTLSOptions removes them from a URL's, and sets the driver's option tls.
func takeTLSOptions(options url.Values) (tlsOptions, error) {
	mode := cmp.Or(take(options, "sslmode"), take(options, "ssl-mode"))
	o := tlsOptions{
		mode:      strings.ReplaceAll(strings.ToLower(mode), "_", "-"),
		authority: take(options, "ssl-ca"), certificate: take(options, "ssl-cert"), key: take(options, "ssl-key"),
	}
	switch known := tlsModes[o.mode]; {
	case o.key != "" && o.certificate == "":
		return o, errors.New("ssl-key needs ssl-cert")
	case known != "":
		options.Set("tls", known)
	case o.mode != "":
		return o, errors.New("sslmode should be disable, prefer, require, verify-ca or verify-full")
	case options.Has("tls"):
	case o.certificate != "":
		options.Set("tls", "skip-verify")
	case !options.Has("socket"):
		options.Set("tls", "preferred")
	}
	return o, nil
}

// apply completes the driver's settings. With an authority, the host's name is verified too, except by verify-ca.
func (o tlsOptions) apply(config *mysql.Config, host string) error {
	if o.authority != "" {
		certificates, err := os.ReadFile(o.authority)
		if err != nil {
			return fmt.Errorf("ssl-ca: %w", err)
		}
		config.AllowFallbackToPlaintext, config.TLS = false, &tls.Config{RootCAs: x509.NewCertPool(), ServerName: host}
		if !config.TLS.RootCAs.AppendCertsFromPEM(certificates) {
			return fmt.Errorf("ssl-ca: %s holds no PEM certificate", o.authority)
		}
	}
	if o.mode == verifyCA {
		config.TLS.InsecureSkipVerify, config.TLS.VerifyConnection = true, verifyChain(config.TLS.RootCAs)
	}
	if o.certificate == "" || config.TLS == nil {
		return nil
	}
	identity, err := tls.LoadX509KeyPair(o.certificate, cmp.Or(o.key, o.certificate))
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		unread.Path = "its file" // The option may hold the key itself.
	}
	if err != nil {
		return fmt.Errorf("ssl-cert or ssl-key: %w", err)
	}
	config.TLS.Certificates = []tls.Certificate{identity}
	return nil
}

// verifyChain checks that one of roots vouches for the server, under whatever name. Nil stands for the system's.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
