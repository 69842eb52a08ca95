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

// CheckExposure refuses a configuration that would serve sample keys to the network without a token, or
// let the token that reads also act.
func CheckExposure(cfg *config.Config) error {
	if cfg.ActionToken != "" && cfg.ActionToken == cfg.Token {
		return cfg.At("action_token", errors.New(`must differ from "token", which only reads`))
	}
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

// liveHeader marks the requests of a page's script. A browser would answer their 401 with a dialog that asks for a
// password, and the script would never see it.
const liveHeader = "X-Reconcile-Live"

// guard admits a request that has a token or, where none is configured, one that is addressed to loopback. It refuses
// any request that changes something and comes from another site's page.
func (d *daemon) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, cfg := w.Header(), d.setup.Load().Config
		header.Set("Content-Security-Policy",
			"default-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "same-origin")
		origins := http.NewCrossOriginProtection()
		if public, err := url.Parse(cfg.PublicURL); err == nil && public.Host != "" {
			_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host)
		}
		open := r.URL.Path == "/healthz" || r.URL.Path == signInPath || strings.HasPrefix(r.URL.Path, signInPath+"/")
		switch {
		case cfg.Token == "" && !isLoopback(r.Host):
			http.Error(w, `this host name is served only with a "token" in the configuration`, http.StatusForbidden)
		case origins.Check(r) != nil:
			http.Error(w, "the request comes from another site's page", http.StatusForbidden)
		case cfg.Token != "" && !open && !presents(r, cfg.Token) && !d.mayAct(r):
			if r.Header.Get(liveHeader) == "" {
				header.Set("WWW-Authenticate", `Basic realm="reconcile"`)
			}
			http.Error(w, "give the token as a bearer token, or as the password with any user name, "+
				`or open the link that "reconcile dashboard" prints`, http.StatusUnauthorized)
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
	return sameSecret(given, token.Reveal())
}

func sameSecret(given, secret string) bool {
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && secret != ""
}
