package address

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
)

func at(url string) config.Connection { return config.Connection{URL: config.Secret(url)} }

func testConfig() *config.Config {
	return &config.Config{
		Dir: "/etc/r",
		Connections: map[string]config.Connection{
			"shop":  at("postgres://h/shop"),
			"local": at("sqlite://x.db?mode=ro"),
		},
		Datasets: map[string]config.Dataset{
			"crm":  {From: "crm.csv"},
			"paid": {From: "shop", Query: "select 1"},
			"hen":  {From: "egg"}, "egg": {From: "hen"},
		},
	}
}

func TestAddresses(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"day=1.csv", "a#1.xlsx"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shop := at("postgres://h/shop")
	for address, want := range map[string]Location{
		"postgres://h/shop":     {Connection: shop},
		"postgres://h/shop#s.t": {Name: "t", Connection: shop, Table: Table{Schema: "s", Name: "t"}},
		"x=shop#t":              {Name: "x", Connection: shop, Table: Table{Name: "t"}},
		`shop#"a.""b"."c@#d"`:   {Name: "c@#d", Connection: shop, Table: Table{Schema: `a."b`, Name: "c@#d"}},
		"shop#`a.b`":            {Name: "a.b", Connection: shop, Table: Table{Name: "a.b"}},
		"shop#s.*":              {Connection: shop, Table: Table{Schema: "s", All: true}},
		`shop#"*"`:              {Name: "*", Connection: shop, Table: Table{Name: "*"}},
		"mysql://u:p%23@h:1/d?u=a@b#t": {
			Name: "t", Connection: at("mysql://u:p%23@h:1/d?u=a@b"), Table: Table{Name: "t"},
		},
		"mysql://h:1/d?user=a@b.org#t": {
			Name: "t", Connection: at("mysql://h:1/d?user=a@b.org"), Table: Table{Name: "t"},
		},
		"sqlite:app.db#Größe":          {Name: "Größe", Connection: at("sqlite:app.db"), Table: Table{Name: "Größe"}},
		"sqlite:/home/a@b/new.db":      {Connection: at("sqlite:/home/a@b/new.db")},
		"local":                        {Connection: at("sqlite:" + filepath.Join("/etc/r", "x.db") + "?mode=ro")},
		"paid":                         {Name: "paid", Connection: shop, Query: "select 1"},
		"crm":                          {Name: "crm", File: reconcile.File{Path: filepath.Join("/etc/r", "crm.csv")}},
		"old=exports/people.v2.csv.gz": {Name: "old", File: reconcile.File{Path: "exports/people.v2.csv.gz"}},
		"exports/people.v2.csv.gz":     {Name: "people.v2", File: reconcile.File{Path: "exports/people.v2.csv.gz"}},
		"day=1.csv":                    {Name: "day=1", File: reconcile.File{Path: "day=1.csv"}},
		"a#1.xlsx#Sheet #2":            {Name: "a#1", File: reconcile.File{Path: "a#1.xlsx", Part: "Sheet #2"}},
	} {
		got, err := Locate(testConfig(), config.Dataset{From: config.Secret(address)}, "")
		got.Reading, got.ConnectionName = config.Reading{}, ""
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngave %+v at %s, %v\nwant %+v", address, got, got.Connection.URL.Reveal(), err, want)
		}
	}
}

func TestBadAddressesShowNoPassword(t *testing.T) {
	for _, address := range []string{
		"postgres://u:hun#ter2@h/db#t", "postgres://u:hun#ter2@h/db", `postgres://u:hun#"ter2@h/db`,
		"postgres://u:12#ter2@h/db",
		"postgres://u:hun@x#ter2@h/db", "postgres://u:12/ter2@h/db#t", "postgres://u:12?ter2@h/db#t",
		"postgres:/u:hunter2@h/db", "postgres//u:hunter2@h.org/db", "://u:hunter2@h/db.x",
		"root:hunter2@tcp(h:3306)/db", "jdbc:postgresql://u:hunter2@h/db",
		"host=h.org password=hunter2", "password=hunter2 host=h",
		"shop#a.b.c", "shop#a.", "shop#*.t", `shop#"a`, "hen",
	} {
		p, err := Locate(testConfig(), config.Dataset{From: config.Secret(address)}, "")
		if err == nil || strings.Contains(err.Error(), "hun") || strings.Contains(err.Error(), "ter2") {
			t.Errorf("%s gave %+v, %v", address, p, err)
		}
	}
}

func TestFilesInAURLStartAtTheConfigsFolder(t *testing.T) {
	for given, want := range map[string]string{
		"postgres://h/d?sslrootcert=ca.pem&sslkey=/k": "postgres://h/d?sslrootcert=%2Fetc%2Fr%2Fca.pem&sslkey=/k",
		"mysql://h/d?ssl-ca=../my%20ca.pem":           "mysql://h/d?ssl-ca=%2Fetc%2Fmy%20ca.pem",
		"postgres://h/d?sslrootcert=system":           "postgres://h/d?sslrootcert=system",
		"postgres://h/d?sslinline=true&sslkey=KEY":    "postgres://h/d?sslinline=true&sslkey=KEY",
	} {
		got, err := Locate(testConfig(), config.Dataset{From: config.Secret(given)}, "/etc/r")
		if err != nil || got.Connection.URL.Reveal() != want {
			t.Errorf("%s gave %s, %v", given, got.Connection.URL.Reveal(), err)
		}
	}
}
