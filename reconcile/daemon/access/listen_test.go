package access

import (
	"testing"

	"github.com/reconcile/reconcile/config"
)

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for listen, allowed := range map[string]bool{
		"": true, "127.0.0.1:1": true, "[::1]:1": true, "localhost:1": true,
		":1": false, "0.0.0.0:1": false, "[::]:1": false, "192.0.2.1:1": false, "localhost.example.org:1": false,
	} {
		if err := CheckExposure(&config.Config{Daemon: config.Daemon{Listen: listen}}); (err == nil) != allowed {
			t.Errorf("%q: %v", listen, err)
		}
		if err := CheckExposure(&config.Config{Daemon: config.Daemon{Listen: listen, Token: "t"}}); err != nil {
			t.Errorf("%q with a token: %v", listen, err)
		}
	}
}
