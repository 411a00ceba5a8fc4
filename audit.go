package belfry

import (
	"context"
	"iter"
	"time"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/store"
)

// WithActor returns a context whose verbs go into the audit trail under the given
// name. Changes to one-offs are left out, so that they do not drown the rest.
func WithActor(ctx context.Context, name string) context.Context {
	return engine.WithActor(ctx, engine.Actor{Name: name})
}

// Change is an entry of the audit trail.
type Change struct {
	ID    int64     `json:"id"`
	Time  time.Time `json:"time"`
	Actor string    `json:"actor"`
	Verb  string    `json:"verb"`
	// Job is the id of the job that was changed. If it is empty, Subject says what was.
	Job     string `json:"job,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Before is nil for a job that was made, and After for one that was removed.
	Before *Job `json:"before,omitempty"`
	After  *Job `json:"after,omitempty"`
}

// ChangeFilter selects changes. The zero value selects all.
type ChangeFilter struct {
	Job string
	// Before is the ID of the last change of the page before.
	Before int64
}

// Changes lists the audit trail, newest first: what sources and actors have
// changed. It keeps the last 100,000 entries, for up to 400 days.
func (s *Scheduler) Changes(ctx context.Context, f ChangeFilter) iter.Seq2[Change, error] {
	return convert(s.e.Changes(ctx, store.EventFilter{Job: f.Job, Before: f.Before}), func(c engine.Change) Change {
		change := Change{ID: c.ID, Time: utc(c.At), Actor: c.Actor, Verb: c.Verb, Job: c.Job, Subject: c.Subject}
		if c.Before != nil {
			change.Before = new(jobOf(s.e, c.Job, *c.Before))
		}
		if c.After != nil {
			change.After = new(jobOf(s.e, c.Job, *c.After))
		}
		return change
	})
}
