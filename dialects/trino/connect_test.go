package trino

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

func TestBadAddressesShowNoSecret(t *testing.T) {
	for _, url := range []string{
		"trino://ada:hunter2@host",
		"trino://ada:hunter2@host/a/b/c",
		"trino://ada:hunter2#@host/hive",
		"trino://host/hive?extra_credentials=hunter2",
		"trino://host/hive?SSL=hunter2",
	} {
		_, err := Open(dataset.Connection{URL: url})
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error = %v", url, err)
		}
	}
}

// Behind a proxy that ends TLS, Trino may tell a client to poll it over plain HTTP.
func TestSecretsNeverFollowAPlainURL(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a request was sent in the clear")
	}))
	defer plain.Close()
	for _, url := range []string{
		"trino://ada:hunter2@host/hive",
		"trino://host/hive?accessToken=hunter2",
		"trino://host/hive?extra_credentials=a:hunter2",
	} {
		address, err := sqltable.ParseAddress(dataset.Connection{URL: url})
		if err != nil {
			t.Fatal(err)
		}
		cluster, err := newConnector(address, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := (&http.Client{Transport: &roundTripper{connector: cluster}}).Get(plain.URL)
		if err == nil {
			response.Body.Close()
		}
		if !errors.Is(err, errNoTLS) {
			t.Errorf("%s: error = %v", url, err)
		}
	}
}
