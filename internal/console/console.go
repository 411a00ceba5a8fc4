// Package console serves the web console: pages rendered on the server, one
// stylesheet and one script, all embedded.
//
// Every page is one path segment deep and every link is relative, so the console
// works under any prefix. Ids travel in query parameters.
package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
	"github.com/belfry/belfry/internal/engine"
)

// Options set up a console. With neither Tokens nor Auth, nobody gets in.
type Options struct {
	// Tokens lets people sign in, and admins manage tokens.
	Tokens *access.Tokens
	// Auth is the user's own way to say who a request is from. It is asked first.
	Auth func(*http.Request) (access.Identity, bool)
	// Allow may veto a job that is being made or edited.
	Allow func(belfry.Job) error
}

type console struct {
	Options
	s       *belfry.Scheduler
	e       *engine.Engine
	views   views
	tallies tallies
}

const (
	// StoreTimeout bounds a request's work, so that a stalled store is an answer too.
	StoreTimeout = time.Minute
	// anyone is the role of a route that needs no sign-in.
	anyone access.Role = 0
	// maxBody holds the largest arguments twice over, escaped.
	maxBody = 16 << 20
	// maxOpenBody is the limit for those who have not signed in.
	maxOpenBody = 64 << 10

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// New returns the console of s. Requests must have their prefix stripped.
func New(s *belfry.Scheduler, opts Options) http.Handler {
	c := &console{Options: opts, s: s, e: engine.Of(s)}
	c.views = c.parseViews()
	routes := map[string]route{
		"GET /":           {access.Viewer, c.overview},
		"GET /jobs":       {access.Viewer, c.jobs},
		"GET /job":        {access.Viewer, c.job},
		"GET /runs":       {access.Viewer, c.runs},
		"GET /run":        {access.Viewer, c.run},
		"GET /nodes":      {access.Viewer, c.nodes},
		"GET /tasks":      {access.Viewer, c.tasks},
		"GET /calendars":  {access.Viewer, c.calendars},
		"GET /audit":      {access.Viewer, c.audit},
		"POST /act":       {access.Viewer, c.act}, // each verb has a role of its own
		"GET /edit":       {access.Operator, c.edit},
		"POST /edit":      {access.Operator, c.save},
		"POST /preview":   {access.Operator, c.preview},
		"POST /calendars": {access.Admin, c.loadCalendar},
		"POST /prefer":    {anyone, prefer},
	}
	if opts.Tokens != nil {
		routes["GET /signin"] = route{anyone, signInForm}
		routes["POST /signin"] = route{anyone, c.signIn}
		routes["POST /signout"] = route{anyone, c.signOut}
		routes["GET /tokens"] = route{access.Admin, c.tokens}
		routes["POST /tokens"] = route{access.Admin, c.createToken}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		method := r.Method
		if method == http.MethodHead {
			method = http.MethodGet
		}
		if method == http.MethodGet && serveStatic(w, r) {
			return
		}
		if strings.Count(r.URL.Path, "/") > 1 { // a page's relative links would lead nowhere
			http.NotFound(w, r)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), StoreTimeout)
		defer cancel()
		p := c.newPage(w, r.WithContext(ctx))
		if rt, ok := routes[method+" "+cmp.Or(r.URL.Path, "/")]; !ok {
			p.fail(refusal{http.StatusNotFound, p.T("There is no such page.")})
		} else if err := c.serve(p, rt); err != nil {
			p.fail(err)
		}
	})
}

type route struct {
	role   access.Role
	handle func(*page) error
}

func (c *console) serve(p *page, rt route) error {
	posted, limit := p.r.Method == http.MethodPost, int64(maxOpenBody)
	if posted && !sameOrigin(p.r) {
		return refusal{http.StatusForbidden, p.T("This request did not come from the console's own pages. If a proxy is in front, make it pass on the Host header.")}
	}
	if rt.role != anyone {
		switch err := c.identify(p); {
		case errors.Is(err, access.ErrDenied) && c.Tokens != nil:
			return p.toSignIn()
		case errors.Is(err, access.ErrDenied):
			return refusal{http.StatusUnauthorized, p.T("Sign in to the application that serves this console, then reload.")}
		case err != nil:
			return err
		}
		if err := p.require(rt.role); err != nil {
			return err
		}
		limit = maxBody
		p.ctx = engine.WithActor(p.ctx, engine.Actor{Name: p.Who.Name, Person: true})
	}
	if posted {
		p.r.Body = http.MaxBytesReader(p.w, p.r.Body, limit)
		err := p.r.ParseForm()
		if err == nil {
			err = p.r.ParseMultipartForm(limit)
		}
		if err != nil && !errors.Is(err, http.ErrNotMultipart) {
			return refusal{http.StatusBadRequest, p.T("The form could not be read: %s", err)}
		}
	}
	return rt.handle(p)
}
