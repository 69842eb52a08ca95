package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// SignInPath is where a session begins. It and the paths below it need no token.
const SignInPath = "/sign-in"

const sessionLife = 7 * 24 * time.Hour

// Why a request may not act.
var (
	ErrNotSignedIn = errors.New(
		`values and actions need the action token: open the link that "reconcile dashboard" prints`)
	ErrWrongToken = errors.New(`that is not the action token: open the link that "reconcile dashboard" prints`)
)

// sessionCookie returns the cookie of a session that lasts until a time. It does not reveal the token, and is void once
// that changes. Browsers do not keep cookies apart by port, so the name tells this daemon's from another's.
func (g *Guard) sessionCookie(expires int64) *http.Cookie {
	mac := hmac.New(sha256.New, []byte(*g.actionToken.Load()))
	fmt.Fprint(mac, "session ", expires)
	cfg := g.config.Load()
	return &http.Cookie{
		Name:  fmt.Sprintf("reconcile-%.4x", sha256.Sum256([]byte(cfg.State))),
		Value: fmt.Sprintf("%d.%x", expires, mac.Sum(nil)), Expires: time.Unix(expires, 0),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
}

// MayAct reports whether a request has the action token, or a session that was begun with it.
func (g *Guard) MayAct(r *http.Request) bool {
	if cookie, err := r.Cookie(g.sessionCookie(0).Name); err == nil {
		text, _, _ := strings.Cut(cookie.Value, ".")
		expires, _ := strconv.ParseInt(text, 10, 64)
		if time.Now().Unix() < expires && sameSecret(cookie.Value, g.sessionCookie(expires).Value) {
			return true
		}
	}
	return presents(r, *g.actionToken.Load())
}

// SignIn begins a session for a form that has the action token.
func (g *Guard) SignIn(w http.ResponseWriter, r *http.Request) error {
	// "reconcile dashboard" may have replaced a token that was removed.
	if token, err := actionToken(g.config.Load()); err == nil {
		g.actionToken.Store(&token)
	}
	if !sameSecret(strings.TrimSpace(r.PostFormValue("token")), g.actionToken.Load().Reveal()) {
		return ErrWrongToken
	}
	cookie := g.sessionCookie(time.Now().Add(sessionLife).Unix())
	// Only the page's own origin tells whether a proxy has TLS.
	cookie.Secure = strings.HasPrefix(r.Header.Get("Origin"), "https:")
	http.SetCookie(w, cookie)
	return nil
}

// SignOut ends the session. Serve it beside [SignInPath], so that the cookie is the same one behind any proxy.
func (g *Guard) SignOut(w http.ResponseWriter) {
	http.SetCookie(w, &http.Cookie{Name: g.sessionCookie(0).Name, MaxAge: -1})
}
