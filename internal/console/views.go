package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed templates static
var files embed.FS

type view struct{ lang, name string }

// views holds each page's template in each language, parsed on first use.
type views map[view]func() *template.Template

func (c *console) parseViews() views {
	all := views{}
	names, _ := fs.Glob(files, "templates/*.html") // the pattern is good
	for _, l := range languages {
		for _, file := range names {
			all[view{l.Lang, strings.TrimSuffix(path.Base(file), ".html")}] = sync.OnceValue(func() *template.Template {
				return template.Must(template.New("layout.html").Funcs(c.funcs(l)).ParseFS(files, "templates/shared/*.html", file))
			})
		}
	}
	return all
}

func (c *console) funcs(l *language) template.FuncMap {
	return template.FuncMap{
		"t": l.T, "reason": l.Reason, "words": l.words,
		"relative": func(t time.Time) string { return l.relative(t.Sub(c.now())) },
		"stamp":    c.stamp,
		"standing": c.standing,
		"exact":    func(t time.Time) string { return t.In(c.zone()).Format("2006-01-02 15:04:05.000 -07:00") },
		"readable": func(log string) string { return readable(log, c.zone()) },
		"took":     c.took,
		"zone":     c.s.Zone,
		"asset":    func(name string) string { return link(name, "v", staticVersion()) },
		"runLink":  runLink,
		"runNote":  l.runNote,
		"link":     link, "clip": clip, "brief": brief, "count": count, "pretty": pretty, "lateness": lateness,
		"list": func(items ...string) []string { return items },
		"join": strings.Join,
	}
}

func (c *console) now() time.Time { return time.Unix(0, c.e.Now()) }

func (c *console) stamp(t time.Time) string { return t.In(c.zone()).Format(time.DateTime) }

// zone returns the zone that listings show times in.
func (c *console) zone() *time.Location {
	if loc, err := c.e.Location(""); err == nil {
		return loc
	}
	return time.UTC
}

var staticTypes = map[string]string{
	"/console.css": "text/css; charset=utf-8",
	"/console.js":  "text/javascript; charset=utf-8",
	"/icon.svg":    "image/svg+xml",
}

// staticVersion changes whenever a static file does.
var staticVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "static/*") // neither call can fail on embedded files
	for _, name := range names {
		data, _ := files.ReadFile(name)
		sum.Write(data)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

// serveStatic serves r if it is for a static file.
func serveStatic(w http.ResponseWriter, r *http.Request) bool {
	kind, ok := staticTypes[r.URL.Path]
	if !ok {
		return false
	}
	w.Header().Set("Content-Type", kind)
	// During an upgrade, a page from one node may ask another for its files.
	if r.URL.Query().Get("v") == staticVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "static"+r.URL.Path)
	return true
}
