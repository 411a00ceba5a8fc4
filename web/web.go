// Package web serves a scheduler's HTTP API and its console, as one http.Handler.
//
// The routes are described in docs/api.md, and by the handler itself at
// api/v1/openapi.json.
package web

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
	"github.com/belfry/belfry/internal/console"
)

// Role is what someone may do. Each role includes those before it.
type Role = access.Role

// The roles, in order.
const (
	// Viewer reads everything but the list of tokens.
	Viewer = access.Viewer
	// Operator also puts, edits, pauses, runs, stops, resets and cancels jobs, and pauses tasks.
	Operator = access.Operator
	// Admin also manages nodes, calendars and tokens.
	Admin = access.Admin
)

// Options set up a Handler. Token or Auth is required; with both, Auth is asked first.
type Options struct {
	// Token is an admin's bearer token. With it come named tokens, which are kept
	// in the store, and the console's sign-in page.
	Token string
	// Auth is the application's own check of a request. The name goes into the
	// audit trail. It may rely on cookies: writes from other sites are refused.
	Auth func(*http.Request) (name string, role Role, ok bool)
	// Metrics, if set, is served at /metrics to viewers.
	Metrics http.Handler
	// Allow, if set, is given each job as a put or an edit would leave it. Its error
	// refuses the change, and is shown to the caller.
	Allow func(belfry.Job) error
}

type server struct {
	s       *belfry.Scheduler
	opts    Options
	tokens  *access.Tokens // nil without Options.Token
	origins http.CrossOriginProtection
	routes  []*route
	console http.Handler
	outage  rate.Sometimes // logs the store's errors
}

// Handler returns the API and the console of s.
//
// It works under any prefix. Give it to a ServeMux as it is, with a pattern such
// as "/belfry/"; with another router, wrap it in http.StripPrefix.
func Handler(s *belfry.Scheduler, opts Options) (_ http.Handler, err error) {
	if opts.Token == "" && opts.Auth == nil {
		return nil, errors.New("web: nobody could be let in; set Options.Token to a secret, or Options.Auth to your own check")
	}
	h := &server{s: s, opts: opts, outage: rate.Sometimes{Interval: time.Minute}}
	if opts.Token != "" {
		if h.tokens, err = access.NewTokens(s, opts.Token); err != nil {
			return nil, fmt.Errorf("web: Options.Token: %w", err)
		}
	}
	h.routes = h.table()
	pages := console.Options{Tokens: h.tokens, Allow: opts.Allow}
	if opts.Auth != nil {
		pages.Auth = h.ownAuth
	}
	h.console = console.New(s, pages)
	return h, nil
}

func (h *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, ok := localPath(r)
	switch {
	case !ok:
		addSlash(w, r)
	case inAPI(path):
		h.serveAPI(w, r, path)
	default:
		h.console.ServeHTTP(w, withPath(r, path))
	}
}
