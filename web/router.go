package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/console"
)

// A route is one operation of the API.
type route struct {
	method, path, summary string
	role                  Role
	params, conditions    []string // names of query parameters, and of headers
	in, out               reflect.Type
	serve                 func(*call) (any, error)
	plain                 http.Handler // serves instead, for what is not JSON
}

// noContent is the answer of a route that has nothing to say.
type noContent struct{}

func on[Out any](pattern string, role Role, summary string, serve func(*call) (Out, error)) *route {
	method, path, _ := strings.Cut(pattern, " ")
	return &route{
		method: method, path: path, role: role, summary: summary, out: reflect.TypeFor[Out](),
		serve: func(c *call) (any, error) { return serve(c) },
	}
}

func (rt *route) query(names ...string) *route   { rt.params = names; return rt }
func (rt *route) headers(names ...string) *route { rt.conditions = names; return rt }
func (rt *route) takes(body any) *route          { rt.in = reflect.TypeOf(body); return rt }

// match returns the values of the route's wildcards, if it has the given path.
//
// A ServeMux would do this, but it redirects paths that look unclean and cannot
// match the id "/", and ids are any text.
func (rt *route) match(segments []string) (values map[string]string, ok bool) {
	if strings.Count(rt.path, "/")+1 != len(segments) {
		return nil, false
	}
	values = map[string]string{}
	for want := range strings.SplitSeq(rt.path, "/") {
		got := segments[0]
		if segments = segments[1:]; strings.HasPrefix(want, "{") && got != "" {
			values[strings.Trim(want, "{}")] = got
		} else if got != want {
			return nil, false
		}
	}
	return values, true
}

// find returns the route for a request and the values of its wildcards.
func (h *server) find(w http.ResponseWriter, method, path string) (*route, map[string]string, error) {
	const deepest = 8
	segments := strings.SplitN(path, "/", deepest)
	for i, s := range segments {
		segments[i], _ = url.PathUnescape(s) // it came from a parsed URL
	}
	var others []string
	for _, rt := range h.routes {
		values, ok := rt.match(segments)
		if ok && (rt.method == method || rt.method == http.MethodGet && method == http.MethodHead) {
			return rt, values, nil
		} else if ok {
			others = append(others, rt.method)
		}
	}
	if others == nil {
		return nil, nil, refuse(http.StatusNotFound, "there is no route %.200s; a slash in an id is written %%2F", path)
	}
	slices.Sort(others)
	allowed := strings.Join(others, ", ")
	w.Header().Set("Allow", allowed)
	return nil, nil, refuse(http.StatusMethodNotAllowed, "this route takes %s, not %.20s", allowed, method)
}

func (h *server) serveAPI(w http.ResponseWriter, r *http.Request, path string) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := h.dispatch(w, r, path); err != nil {
		h.fail(w, r, err)
	}
}

func (h *server) dispatch(w http.ResponseWriter, r *http.Request, path string) (err error) {
	rt, values, unrouted := h.find(w, r.Method, path)
	c := &call{w: w, r: r, path: values, status: http.StatusOK}
	if rt == nil || rt.role != anyone {
		if c.who, err = h.identify(r); err != nil {
			return err
		}
	}
	if rt == nil {
		return unrouted
	}
	if err := c.need(rt.role); err != nil {
		return err
	}
	if rt.plain != nil {
		rt.plain.ServeHTTP(w, r)
		return nil
	}
	if err := cmp.Or(c.parseQuery(rt), c.checkConditions(rt)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(belfry.WithActor(r.Context(), c.who.Name), console.StoreTimeout)
	defer cancel()
	c.ctx = ctx
	out, err := rt.serve(c)
	if err != nil {
		return err
	}
	if _, empty := out.(noContent); empty {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return send(w, c.status, "application/json", out)
}

// send writes a JSON answer. If it returns an error, it has written nothing.
func send(w http.ResponseWriter, status int, contentType string, v any) error {
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false) // arguments come back as they were put
	if err := enc.Encode(v); err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // there is nobody left to tell
	return nil
}
