package dashboard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzhttp"

	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/api"
)

//go:embed web
var web embed.FS

// page is what the layout around every page is given.
type page[T any] struct {
	// Root leads from the page to the dashboard's top, which a proxy may serve under a path. Static leads on to the
	// styles and scripts.
	Root, Static string
	SignedIn     bool
	Notices      []notice
	Content      T
}

func parsePage(file string) *template.Template {
	return template.Must(template.New("layout.html").Funcs(templateFuncs).
		ParseFS(web, "web/layout.html", "web/parts.html", "web/"+file))
}

// render serves a page. A request that already has it as it stands gets no body, so an open page costs little.
func render[T any](d *Dashboard, file string, read func(*http.Request) (T, error)) http.Handler {
	content := sync.OnceValue(func() *template.Template { return parsePage(file) })
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var html bytes.Buffer
		view, err := read(r)
		if err == nil {
			err = content().Execute(&html, newPage(d, r, view))
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if err != nil {
			w.WriteHeader(api.StatusOf(err))
			_ = errorPage().Execute(w, newPage(d, r, err.Error()))
			return
		}
		version := fmt.Sprintf("%.12x", sha256.Sum256(html.Bytes()))
		w.Header().Set("ETag", `W/"`+version+`"`)
		if strings.Contains(r.Header.Get("If-None-Match"), version) {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		_, _ = html.WriteTo(w)
	}))
}

var errorPage = sync.OnceValue(func() *template.Template { return parsePage("error.html") })

func newPage[T any](d *Dashboard, r *http.Request, content T) page[T] {
	p := page[T]{
		Root:   cmp.Or(strings.Repeat("../", strings.Count(r.URL.EscapedPath(), "/")-1), "./"),
		Static: "web/static", SignedIn: d.Guard.MayAct(r), Content: content,
	}
	if strings.HasPrefix(r.URL.Path, access.SignInPath) {
		p.Static = access.SignInPath[1:] + "/" + p.Static // Anyone may see this page, so it has no notices.
	} else {
		about, _ := any(content).(jobPage)
		p.Notices = d.notices(r, about)
	}
	return p
}
