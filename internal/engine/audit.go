package engine

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// Actor is who is behind a write.
type Actor struct {
	Name string
	// Person puts even changes to one-offs in the audit trail.
	Person bool
}

type actorKey struct{}

// WithActor returns a context whose writes are audited under a's name.
func WithActor(ctx context.Context, a Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, a)
}

func actorOf(ctx context.Context) Actor {
	a, _ := ctx.Value(actorKey{}).(Actor)
	return a
}

// Change is an entry of the audit trail.
type Change struct {
	ID      int64       `json:"-"`
	At      int64       `json:"-"`
	Job     string      `json:"-"`
	Actor   string      `json:"actor"`
	Verb    string      `json:"verb"`
	Subject string      `json:"subject,omitempty"` // if it is not a job
	Before  *policy.Def `json:"before,omitempty"`
	After   *policy.Def `json:"after,omitempty"`
}

// audits reports whether r, on a job with plan p, goes into the audit trail.
func (r *request) audits(p *policy.Plan) bool {
	return r.actor.Name != "" && (r.actor.Person || p.When.Kind != policy.Once || p.Source != "")
}

func (r *request) snapshot(f *policy.Family) *policy.Def {
	if r.actor.Name == "" || f.Hidden() {
		return nil
	}
	return new(f.Def())
}

func (r *request) audit(s *policy.Step, id string, before, after *policy.Def) {
	if r.verb == "run" || r.verb == "stop" {
		before, after = nil, nil
	} else if before == after || before != nil && after != nil && *before == *after {
		return
	}
	body := policy.Encode(Change{Actor: r.actor.Name, Verb: r.verb, Before: before, After: after})
	s.Events = append(s.Events, store.Event{At: s.Now, Job: id, Body: body})
}

// Note audits a change to something other than a job, if ctx has an actor.
func (e *Engine) Note(ctx context.Context, verb, subject string) error {
	return e.persist(ctx, func(ctx context.Context, tx store.Tx) error { return e.auditSubject(ctx, tx, verb, subject) })
}

func (e *Engine) auditSubject(ctx context.Context, tx store.Tx, verb, subject string) error {
	actor := actorOf(ctx)
	if actor.Name == "" {
		return nil
	}
	body := policy.Encode(Change{Actor: actor.Name, Verb: verb, Subject: subject})
	return tx.Apply(ctx, &store.Batch{Events: []store.Event{{At: e.Now(), Body: body}}})
}

// Changes lists the audit trail, newest first.
func (e *Engine) Changes(ctx context.Context, f store.EventFilter) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for f.Limit = firstPage; ; f.Limit = nextPage(f.Limit) {
			events, err := e.store.Events(ctx, f)
			if err != nil {
				yield(Change{}, err)
				return
			}
			for _, ev := range events {
				c := Change{ID: ev.ID, At: ev.At, Job: ev.Job}
				if err := json.Unmarshal([]byte(ev.Body), &c); !yield(c, err) || err != nil {
					return
				}
				f.Before = ev.ID
			}
			if len(events) < f.Limit {
				return
			}
		}
	}
}
