package web

import (
	"net/http"
	"net/url"
	"strings"
)

const apiRoot = "/api/v1"

func inAPI(path string) bool {
	return path == "/healthz" || path == "/readyz" || path == "/metrics" ||
		strings.HasPrefix(path, apiRoot+"/") || strings.HasPrefix(path, "/schedule/")
}

// localPath returns r's path below where the handler is mounted, still escaped and
// with a leading slash. It is not ok if r is for the prefix without its last slash.
func localPath(r *http.Request) (path string, ok bool) {
	path = escapedPath(r.URL)
	asked := askedURL(r)
	if path == "" {
		return "/", strings.HasSuffix(asked.Path, "/")
	}
	// A ServeMux leaves the prefix on, but says what it was.
	if asked.Path == r.URL.Path && strings.HasSuffix(r.Pattern, "/") && !inAPI(path) {
		for range strings.Count(r.Pattern, "/") {
			_, path, _ = strings.Cut(path, "/")
		}
		return "/" + path, true
	}
	return "/" + strings.TrimPrefix(path, "/"), true
}

// escapedPath is u.EscapedPath, but keeps a %2F even beside characters that the
// client did not escape.
func escapedPath(u *url.URL) string {
	if path, err := url.PathUnescape(u.RawPath); err == nil && path == u.Path {
		return u.RawPath
	}
	return u.EscapedPath()
}

// askedURL returns r's URL as it was before any prefix was stripped.
func askedURL(r *http.Request) *url.URL {
	if u, err := url.ParseRequestURI(r.RequestURI); err == nil {
		return u
	}
	return r.URL
}

// addSlash redirects /prefix to /prefix/. The location is relative, as a proxy may add a prefix too.
func addSlash(w http.ResponseWriter, r *http.Request) {
	_, last, _ := strings.CutLast(askedURL(r).EscapedPath(), "/")
	w.Header().Set("Location", "./"+last+"/")
	w.WriteHeader(http.StatusTemporaryRedirect)
}

func withPath(r *http.Request, escaped string) *http.Request {
	r = r.WithContext(r.Context())
	r.URL = new(*r.URL)
	r.URL.RawPath = escaped
	r.URL.Path, _ = url.PathUnescape(escaped) // it came from a parsed URL
	return r
}
