package daemon

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/reconcile/reconcile/config"
)

// CheckExposure refuses a configuration that would serve sample keys to the network without a token.
func CheckExposure(cfg *config.Config) error {
	if cfg.Listen == "" || cfg.Token != "" || isLoopback(cfg.Listen) {
		return nil
	}
	return cfg.At("listen", fmt.Errorf(`%s is not a loopback address, so it needs a "token"`, cfg.Listen))
}

func listen(setup *setup) (net.Listener, error) {
	listener, err := net.Listen("tcp", setup.listen())
	if err != nil {
		return nil, setup.Config.At("listen", err)
	}
	if setup.Config.Token == "" && !isLoopback(listener.Addr().String()) {
		err := fmt.Errorf(`%s is %s here, which needs a "token"`, setup.listen(), listener.Addr())
		return nil, errors.Join(setup.Config.At("listen", err), listener.Close())
	}
	return listener, nil
}

// isLoopback takes a host, with or without a port. It resolves no name: a web
// page can make a name of its own resolve to 127.0.0.1.
func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// guard admits a request that has the token or, where there is none, one that is addressed to loopback.
func (d *daemon) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch token := d.setup.Load().Config.Token; {
		case token == "" && !isLoopback(r.Host):
			http.Error(w, `this host name is served only with a "token" in the configuration`, http.StatusForbidden)
		case token != "" && r.URL.Path != "/healthz" && !presents(r, token):
			header.Set("WWW-Authenticate", `Basic realm="reconcile"`)
			http.Error(w, "give the token as a bearer token, or as the password with any user name",
				http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func presents(r *http.Request, token config.Secret) bool {
	_, given, _ := r.BasicAuth()
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = bearer
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
