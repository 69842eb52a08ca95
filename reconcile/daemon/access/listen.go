package access

import (
	"cmp"
	"errors"
	"fmt"
	"net"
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

// Address returns the host and port on which a configuration's daemon listens.
func Address(cfg *config.Config) string { return cmp.Or(cfg.Listen, config.DefaultListen) }

// Listen opens the daemon's socket. Without a token, it refuses a name that has resolved to more than loopback.
func Listen(cfg *config.Config) (net.Listener, error) {
	listener, err := net.Listen("tcp", Address(cfg))
	if err != nil {
		return nil, cfg.At("listen", err)
	}
	if cfg.Token == "" && !isLoopback(listener.Addr().String()) {
		err := fmt.Errorf(`%s is %s here, which needs a "token"`, Address(cfg), listener.Addr())
		return nil, errors.Join(cfg.At("listen", err), listener.Close())
	}
	return listener, nil
}

// isLoopback takes a host, with or without a port. It resolves no name: a web
// page can make a name of its own resolve to 127.0.0.1.
func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
