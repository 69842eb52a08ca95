package files_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/dialects/files/internal/filetest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// checkParts stores some files below root with put, and reads them in each way that an address can name them.
func checkParts(t *testing.T, root string, put func(name, content string)) {
	for name, content := range map[string]string{
		"orders/a.csv": "id,v\n1,x\n", "orders/b.tsv": "V\tid\ny\t2\n", "orders/c.csv": "",
		"orders/~$book.xlsx": "?", "orders/Thumbs.db": "?", "orders/old_$folder$": "",
		"orders/_SUCCESS": "ok", "orders/.a.csv.crc": "?", "orders/_temporary/d.csv": "id,v\n9,z\n",
		"orders_old.csv":                                 "id\n7\n",
		"days/day=2024-01-01/at=a%2Fb/0.csv":             "id\n1\n",
		"days/day=__HIVE_DEFAULT_PARTITION__/at=c/0.csv": "id,w\n2,z\n",
		"odd/a.csv": "id\n1\n", "odd/README": "id\n2\n", "lake/a.csv": "id\n1\n", "lake/_delta_log/0.json": "{}",
	} {
		put(name, content)
	}
	const days = "id|w|day|at / 1|NULL|2024-01-01|a/b / 2|z|NULL|c"
	for address, want := range map[string]string{
		"orders": "id|v / 1|x / 2|y", "orders/": "id|v / 1|x / 2|y", "orders/*.csv": "id|v / 1|x",
		"orders/b.tsv": "V|id / y|2", "orders_*": "id / 7", "days": days, "days/**/*.csv": days,
		"days/day=2024-*": "id|day|at / 1|2024-01-01|a/b",
		"odd":             "!unknown file type", "lake": "!Delta Lake", "none/*.csv": "!no ",
	} {
		filetest.Expect(t, dataset.File{Path: root + "/" + address}, want)
	}
	filetest.Expect(t, dataset.File{Path: root + "/odd", Format: "csv"}, "id / 2 / 1")

	for name, content := range map[string]string{"orders/e.csv": "id,v\n5,z\n", "orders/b.tsv": "V\tid\nother\t2\n"} {
		_, err := filetest.Scan(t, dataset.File{Path: root + "/orders"}, func(value.Cells) error {
			put(name, content)
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "changed while") {
			t.Errorf("after a write to %s: got %v", name, err)
		}
	}
}

func TestFolders(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	checkParts(t, root, func(name, content string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	})
}

func TestS3(t *testing.T) {
	bucket := dialecttest.NewBucket(t)
	checkParts(t, bucket.URL, bucket.Put)

	columns := []dataset.Column{{Name: "id", Type: value.Type{Kind: value.Number}}}
	local, err := filetest.Create(t, "parquet", columns, []value.Cells{value.Row(value.Of(value.Number, "3"))})
	content, _ := os.ReadFile(local.Path)
	if err != nil {
		t.Fatal(err)
	}
	bucket.Put("one.parquet", string(content))
	object := dataset.File{Path: bucket.URL + "/one.parquet"}
	filetest.Expect(t, object, "id / number:3")

	t.Run("replaced after the listing", func(t *testing.T) {
		bucket.Put("new/a.csv", "id\n1\n")
		opened, _ := files.Open(dataset.File{Path: bucket.URL + "/new"})
		if paths, err := opened.(dataset.Parted).Parts(t.Context()); len(paths) != 1 {
			t.Fatalf("got %v, %v", paths, err)
		}
		bucket.Put("new/a.csv", "id\n2\n")
		if _, err := opened.Describe(t.Context()); err == nil || !strings.Contains(err.Error(), "changed while") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("cut", func(t *testing.T) {
		server, _ := url.Parse(bucket.Endpoint)
		proxy := httputil.NewSingleHostReverseProxy(server)
		proxy.FlushInterval, proxy.ModifyResponse = -1, func(r *http.Response) error {
			if r.Request.Method == http.MethodGet {
				r.Body = io.NopCloser(io.MultiReader(io.LimitReader(r.Body, 5), iotest.ErrReader(context.Canceled)))
			}
			return nil
		}
		cutting := httptest.NewServer(proxy)
		defer cutting.Close()
		t.Setenv("AWS_ENDPOINT_URL_S3", cutting.URL)
		filetest.Expect(t, dataset.File{Path: bucket.URL + "/orders/a.csv"}, "!the download was cut short")
	})
	t.Run("refused", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		filetest.Expect(t, object, "!signature")
	})
}

func TestPartsOfOtherTypes(t *testing.T) {
	t.Parallel()
	type nulls struct {
		N float32
		S *string
	}
	type filled struct {
		N float64
		S string
	}
	root := t.TempDir()
	untyped := parquet.NewSchema("", parquet.Group{
		"N": parquet.Leaf(parquet.FloatType), "S": parquet.Optional(parquet.Leaf(parquet.NullType)),
	})
	err := errors.Join(parquet.WriteFile(filepath.Join(root, "a.parquet"), []nulls{{N: 0.5}}, untyped),
		parquet.WriteFile(filepath.Join(root, "b.parquet"), []filled{{0.1, "x"}}))
	if err != nil {
		t.Fatal(err)
	}
	schema, err := filetest.Scan(t, dataset.File{Path: root}, filetest.Discard)
	if err != nil || schema.Columns[0].Type.Kind != value.Float || schema.Columns[1].Type.Kind != value.Text {
		t.Errorf("got %+v, %v", schema.Columns, err)
	}
	if err := os.WriteFile(filepath.Join(root, "c.csv"), []byte("N,S\n1,y\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	filetest.Expect(t, dataset.File{Path: root}, "!cannot mix Parquet with other formats")
}
