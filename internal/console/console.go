// Package console serves the web console.
package console

import (
	"net/http"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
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

// New returns the console of s.
func New(*belfry.Scheduler, Options) http.Handler { return http.NotFoundHandler() }
