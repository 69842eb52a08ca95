package access

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/history"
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

// SignInLink returns the address that signs a browser in. The token is in the fragment, which reaches no server's log.
func SignInLink(cfg *config.Config) (string, error) {
	if err := cfg.Unset(config.InDaemon, ""); err != nil {
		return "", err
	}
	if cfg.ActionToken == "" && !history.Exists(string(cfg.State)) {
		return "", fmt.Errorf("the daemon has not run in %s yet, so there is no token", cfg.State)
	}
	token, err := actionToken(cfg)
	host, port, _ := net.SplitHostPort(Address(cfg))
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	base := cmp.Or(strings.TrimSuffix(cfg.PublicURL, "/"), "http://"+net.JoinHostPort(host, port))
	return base + SignInPath + "#" + url.PathEscape(token.Reveal()), err
}
