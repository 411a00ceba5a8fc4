// Package web serves a scheduler's HTTP API and its console.
package web

import (
	"errors"
	"net/http"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
)

// Role is what someone may do. Each role includes those before it.
type Role = access.Role

// The roles, in order.
const (
	Viewer   = access.Viewer
	Operator = access.Operator
	Admin    = access.Admin
)

// Options set up a Handler. Token or Auth is required.
type Options struct {
	Token   string
	Auth    func(*http.Request) (name string, role Role, ok bool)
	Metrics http.Handler
	Allow   func(belfry.Job) error
}

// Handler returns the API and the console of s.
func Handler(s *belfry.Scheduler, opts Options) (http.Handler, error) {
	if opts.Token == "" && opts.Auth == nil {
		return nil, errors.New("web: set Options.Token or Options.Auth")
	}
	return http.NotFoundHandler(), nil
}
