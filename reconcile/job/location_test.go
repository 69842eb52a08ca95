package job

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

func testRunner() *Runner {
	return &Runner{Config: &config.Config{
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
	}}
}

func TestAddresses(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"day=1.csv", "a#1.xlsx"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shop := at("postgres://h/shop")
	for address, want := range map[string]location{
		"postgres://h/shop":     {connection: shop},
		"postgres://h/shop#s.t": {name: "t", connection: shop, table: table{schema: "s", name: "t"}},
		"x=shop#t":              {name: "x", connection: shop, table: table{name: "t"}},
		`shop#"a.""b"."c@#d"`:   {name: "c@#d", connection: shop, table: table{schema: `a."b`, name: "c@#d"}},
		"shop#`a.b`":            {name: "a.b", connection: shop, table: table{name: "a.b"}},
		"shop#s.*":              {connection: shop, table: table{schema: "s", all: true}},
		`shop#"*"`:              {name: "*", connection: shop, table: table{name: "*"}},
		"mysql://u:p%23@h:1/d?u=a@b#t": {
			name: "t", connection: at("mysql://u:p%23@h:1/d?u=a@b"), table: table{name: "t"},
		},
		"mysql://h:1/d?user=a@b.org#t": {
			name: "t", connection: at("mysql://h:1/d?user=a@b.org"), table: table{name: "t"},
		},
		"sqlite:app.db#Größe":          {name: "Größe", connection: at("sqlite:app.db"), table: table{name: "Größe"}},
		"sqlite:/home/a@b/new.db":      {connection: at("sqlite:/home/a@b/new.db")},
		"local":                        {connection: at("sqlite:" + filepath.Join("/etc/r", "x.db") + "?mode=ro")},
		"paid":                         {name: "paid", connection: shop, query: "select 1"},
		"crm":                          {name: "crm", file: reconcile.File{Path: filepath.Join("/etc/r", "crm.csv")}},
		"old=exports/people.v2.csv.gz": {name: "old", file: reconcile.File{Path: "exports/people.v2.csv.gz"}},
		"exports/people.v2.csv.gz":     {name: "people.v2", file: reconcile.File{Path: "exports/people.v2.csv.gz"}},
		"day=1.csv":                    {name: "day=1", file: reconcile.File{Path: "day=1.csv"}},
		"a#1.xlsx#Sheet #2":            {name: "a#1", file: reconcile.File{Path: "a#1.xlsx", Part: "Sheet #2"}},
	} {
		got, err := testRunner().locate(config.Dataset{From: config.Secret(address)}, "")
		got.readOptions, got.connectionName = config.Reading{}, ""
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngave %+v at %s, %v\nwant %+v", address, got, got.connection.URL.Reveal(), err, want)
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
		p, err := testRunner().locate(config.Dataset{From: config.Secret(address)}, "")
		if err == nil || strings.Contains(err.Error(), "hun") || strings.Contains(err.Error(), "ter2") {
			t.Errorf("%s gave %+v, %v", address, p, err)
		}
	}
}
