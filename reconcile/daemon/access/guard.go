package access

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/reconcile/reconcile/config"
)

// Guard checks a daemon's requests. It is safe for concurrent use.
type Guard struct {
	config      atomic.Pointer[config.Config]
	actionToken atomic.Pointer[config.Secret]
}

// Configure puts a configuration's tokens in force, and must come before any request. If it cannot read or keep the
// action token, it says why, and nobody can act.
func (g *Guard) Configure(cfg *config.Config) error {
	token, err := actionToken(cfg)
	if err != nil {
		token = config.Secret(rand.Text())
	}
	g.config.Store(cfg)
	g.actionToken.Store(&token)
	return err
}

// liveHeader marks the requests of a page's script. A browser would answer their 401 with a dialog that asks for a
// password, and the script would never see it.
const liveHeader = "X-Reconcile-Live"

// Wrap admits a request that has a token or, where none is configured, one that is addressed to loopback. It refuses
// any request that changes something and comes from another site's page.
func (g *Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, cfg := w.Header(), g.config.Load()
		header.Set("Content-Security-Policy",
			"default-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "same-origin")
		origins := http.NewCrossOriginProtection()
		if public, err := url.Parse(cfg.PublicURL); err == nil && public.Host != "" {
			_ = origins.AddTrustedOrigin(public.Scheme + "://" + public.Host)
		}
		open := r.URL.Path == "/healthz" || r.URL.Path == SignInPath || strings.HasPrefix(r.URL.Path, SignInPath+"/")
		switch {
		case cfg.Token == "" && !isLoopback(r.Host):
			http.Error(w, `this host name is served only with a "token" in the configuration`, http.StatusForbidden)
		case origins.Check(r) != nil:
			http.Error(w, "the request comes from another site's page", http.StatusForbidden)
		case cfg.Token != "" && !open && !presents(r, cfg.Token) && !g.MayAct(r):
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
