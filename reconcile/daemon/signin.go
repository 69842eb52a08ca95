package daemon

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/history"
)

const (
	signInPath  = "/sign-in"
	sessionLife = 7 * 24 * time.Hour
)

var (
	errNotSignedIn = errors.New(
		`values and actions need the action token: open the link that "reconcile dashboard" prints`)
	errWrongToken = errors.New(`that is not the action token: open the link that "reconcile dashboard" prints`)
)

// actionToken returns the token that allows values and actions: the configured one, or else the state folder's.
func actionToken(cfg *config.Config) (config.Secret, error) {
	if cfg.ActionToken != "" {
		return cfg.ActionToken, nil
	}
	token, err := history.ActionToken(string(cfg.State))
	if err != nil {
		return "", fmt.Errorf("action token: %w", err)
	}
	return config.Secret(token), nil
}

// renewActionToken puts the action token in force. While that cannot be read or kept, nobody can act.
func (d *daemon) renewActionToken() {
	token, err := actionToken(d.setup.Load().Config)
	if err != nil {
		d.Log.Error("nobody can sign in", zap.Error(err))
		token = config.Secret(rand.Text())
	}
	d.actionToken.Store(&token)
}

// SignInLink returns the address that signs a browser in. The token is in the fragment, which reaches no server's log.
func SignInLink(cfg *config.Config) (string, error) {
	if err := cfg.Unset(config.InDaemon, ""); err != nil {
		return "", err
	}
	if cfg.ActionToken == "" && !history.Exists(string(cfg.State)) {
		return "", fmt.Errorf("the daemon has not run in %s yet, so there is no token", cfg.State)
	}
	token, err := actionToken(cfg)
	host, port, _ := net.SplitHostPort(cmp.Or(cfg.Listen, config.DefaultListen))
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	base := cmp.Or(strings.TrimSuffix(cfg.PublicURL, "/"), "http://"+net.JoinHostPort(host, port))
	return base + signInPath + "#" + url.PathEscape(token.Reveal()), err
}

// sessionCookie returns the cookie of a session that lasts until a time. It does not reveal the token, and is void once
// that changes. Browsers do not keep cookies apart by port, so the name tells this daemon's from another's.
func (d *daemon) sessionCookie(expires int64) *http.Cookie {
	mac := hmac.New(sha256.New, []byte(*d.actionToken.Load()))
	fmt.Fprint(mac, "session ", expires)
	cfg := d.setup.Load().Config
	return &http.Cookie{
		Name:  fmt.Sprintf("reconcile-%.4x", sha256.Sum256([]byte(cfg.State))),
		Value: fmt.Sprintf("%d.%x", expires, mac.Sum(nil)), Expires: time.Unix(expires, 0),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
}

// mayAct reports whether a request has the action token, or a session that was begun with it.
func (d *daemon) mayAct(r *http.Request) bool {
	if cookie, err := r.Cookie(d.sessionCookie(0).Name); err == nil {
		text, _, _ := strings.Cut(cookie.Value, ".")
		expires, _ := strconv.ParseInt(text, 10, 64)
		if time.Now().Unix() < expires && sameSecret(cookie.Value, d.sessionCookie(expires).Value) {
			return true
		}
	}
	return presents(r, *d.actionToken.Load())
}

// signIn begins a session for a form that has the action token.
func (d *daemon) signIn(w http.ResponseWriter, r *http.Request) {
	answer(w, func() (notice, error) {
		// "reconcile dashboard" may have replaced a token that was removed.
		if token, err := actionToken(d.setup.Load().Config); err == nil {
			d.actionToken.Store(&token)
		}
		if !sameSecret(strings.TrimSpace(r.PostFormValue("token")), d.actionToken.Load().Reveal()) {
			return notice{}, errWrongToken
		}
		cookie := d.sessionCookie(time.Now().Add(sessionLife).Unix())
		// Only the page's own origin tells whether a proxy has TLS.
		cookie.Secure = strings.HasPrefix(r.Header.Get("Origin"), "https:")
		http.SetCookie(w, cookie)
		return notice{Message: "Signed in."}, nil
	})
}

// signOut ends the session. Its path is beside that of signIn, so that the cookie is the same one behind any proxy.
func (d *daemon) signOut(w http.ResponseWriter, _ *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: d.sessionCookie(0).Name, MaxAge: -1})
	answer(w, func() (notice, error) { return notice{Message: "Signed out."}, nil })
}
