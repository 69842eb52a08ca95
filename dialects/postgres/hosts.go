package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/watchdog"
)

// unusualHosts matches a URL with a list of hosts or with a percent-encoded socket, which [url.Parse] may refuse.
var unusualHosts = regexp.MustCompile(`^(\w+://(?:[^/?#]*@)?)([^/?#@]*[,%][^/?#@]*)(/[^?]*)?(?:\?(.*))?$`)

// hostsAsOptions moves such hosts to the options host and port. The URL's own options come later, and so win.
func hostsAsOptions(address string) string {
	parts := unusualHosts.FindStringSubmatch(address)
	if parts == nil {
		return address
	}
	var hosts, ports []string
	for server := range strings.SplitSeq(parts[2], ",") {
		host, port, err := net.SplitHostPort(server)
		if err != nil {
			host, port = strings.Trim(server, "[]"), ""
		}
		if host, err = url.PathUnescape(host); err != nil {
			return address
		}
		hosts, ports = append(hosts, host), append(ports, port)
	}
	options := url.Values{"host": {strings.Join(hosts, ",")}}
	if strings.Join(ports, "") != "" {
		options.Set("port", strings.Join(ports, ","))
	}
	return parts[1] + cmp.Or(parts[3], "/") + "?" + strings.TrimSuffix(options.Encode()+"&"+parts[4], "&")
}

// hostChoice keeps all the connections of a database to the first of its hosts that takes one. Reads from several
// servers, which may be at different points in time, would not add up to one table.
type hostChoice struct {
	mu     sync.Mutex
	chosen *pq.ConfigMultihost
}

// opener opens a connection to the one host of a config.
type opener func(context.Context, pq.Config) (driver.Conn, *watchdog.Socket, error)

func (h *hostChoice) open(ctx context.Context, config pq.Config, open opener) (driver.Conn, *watchdog.Socket, error) {
	if len(config.Multi) == 0 {
		return open(ctx, config)
	}
	h.mu.Lock()
	if chosen := h.chosen; chosen != nil {
		h.mu.Unlock()
		return open(ctx, onHost(config, *chosen))
	}
	defer h.mu.Unlock()
	hosts := hostsOf(config)
	if config.LoadBalanceHosts == pq.LoadBalanceHostsRandom {
		rand.Shuffle(len(hosts), func(i, k int) { hosts[i], hosts[k] = hosts[k], hosts[i] })
	}
	wanted := []pq.TargetSessionAttrs{config.TargetSessionAttrs}
	if wanted[0] == pq.TargetSessionAttrsPreferStandby {
		wanted = []pq.TargetSessionAttrs{pq.TargetSessionAttrsStandby, pq.TargetSessionAttrsAny}
	}
	var failures []error
	for _, config.TargetSessionAttrs = range wanted {
		failures = nil
		for _, host := range hosts {
			conn, socket, err := open(ctx, onHost(config, host))
			if err == nil {
				h.chosen = &host
				return conn, socket, nil
			}
			failures = append(failures, fmt.Errorf("%s, port %d: %w", host.Host, host.Port, err))
			if isRefusal(err) {
				return nil, nil, failures[len(failures)-1]
			}
		}
	}
	return nil, nil, errors.Join(failures...)
}

// isRefusal reports whether a host is up, but will not have this client or cannot prove who it is. As in libpq, the
// next host is then not tried, since it would hide a fault in the settings.
func isRefusal(err error) bool {
	const notReady = "57P03"
	if answer, ok := errors.AsType[*pq.Error](err); ok {
		return answer.Code != notReady
	}
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	return unverified
}

func hostsOf(config pq.Config) []pq.ConfigMultihost {
	return slices.Insert(slices.Clone(config.Multi), 0,
		pq.ConfigMultihost{Host: config.Host, Hostaddr: config.Hostaddr, Port: config.Port})
}

func onHost(config pq.Config, host pq.ConfigMultihost) pq.Config {
	config.Host, config.Hostaddr, config.Port, config.Multi = host.Host, host.Hostaddr, host.Port, nil
	return config
}
