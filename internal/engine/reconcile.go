package engine

import (
	"context"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// reconcile brings the store in line with a set. Self is zero for a process
// that is not a node: it may add and change jobs, but drops none. It reports
// whether it is done, or must wait to hear whether another source gives a job up.
func (e *Engine) reconcile(ctx context.Context, s *set, self int64, starting bool) (done bool, err error) {
	var w edits
	err = e.persist(ctx, func(ctx context.Context, tx store.Tx) error {
		var err error
		if w.requests, done, err = e.differences(ctx, tx, s, self, starting); err != nil {
			return err
		}
		for _, r := range w.requests {
			r.verb, r.actor = "declare", Actor{Name: s.source}
		}
		return e.apply(ctx, tx, &w)
	})
	if err != nil {
		return false, err
	}
	e.committed(&w.Step, w.created, false)
	for _, r := range w.requests {
		if r.err != nil {
			e.cfg.Logger.Error("a declaration could not be applied", "source", s.source, "error", r.err)
		}
	}
	return done, nil
}

// differences registers a set, and returns the requests that make the store agree with it.
func (e *Engine) differences(ctx context.Context, tx store.Tx, s *set, self int64, starting bool) (requests []*request, done bool, _ error) {
	v, own, err := e.register(ctx, tx, s, self)
	if err != nil {
		return nil, false, err
	}
	stored := map[string]*policy.Job{}
	for j, err := range e.rows(ctx, tx, store.RowFilter{AnyMark: policy.MarkDeclared}) {
		if err != nil {
			return nil, false, err
		}
		stored[j.ID] = j
	}
	done = true
	others := map[string]rivals{}
	for i := range s.jobs {
		d := &s.jobs[i]
		j := stored[d.ID]
		if own.newer[d.ID] || j != nil && j.Settled(d, starting) {
			continue
		}
		if j != nil && j.Plan.Source != s.source && !j.Hidden() {
			other, known := others[j.Plan.Source]
			if !known {
				versions, _, err := readVersions(ctx, tx, j.Plan.Source)
				if err != nil {
					return nil, false, err
				}
				other = v.rivals(j.Plan.Source, versions, -1, 0)
				others[j.Plan.Source] = other
			}
			if other.declared[d.ID] {
				e.cfg.Logger.Error("two sources declare one job; the first keeps it", "job", d.ID, "first", j.Plan.Source, "second", s.source)
				continue
			}
			done = done && other.complete
			if !other.complete {
				continue
			}
		}
		requests = append(requests, e.declaration(d, own))
		delete(stored, d.ID)
	}
	for id, j := range stored {
		stale := j.St.Retired == 0 || e.Now()-j.St.Retired > int64(policy.KeepRetired)
		if self != 0 && own.complete && j.Plan.Source == s.source && !own.declared[id] && stale {
			requests = append(requests, &request{ids: []string{id}, hidden: true, edit: retire})
		} else if j.Plan.Source == s.source && !j.Hidden() && j.St.Versions != own.versions(id, j.Def()) {
			requests = append(requests, &request{ids: []string{id}, hidden: true, edit: own.place})
		}
	}
	return requests, done, nil
}

func retire(s *policy.Step, _ int, f *policy.Family) error {
	s.Retire(f)
	return nil
}

func (e *Engine) declaration(d *policy.Declaration, own rivals) *request {
	draft, _ := e.plans.Draft(&d.Def) // checked when it was declared
	return &request{
		ids: []string{d.ID}, drafts: []policy.Draft{draft}, hidden: true,
		state: policy.State{Problem: d.Problem, Versions: own.versions(d.ID, d.Def)},
		edit: func(s *policy.Step, i int, f *policy.Family) error {
			if err := s.Declare(f, &e.plans, d); err != nil {
				return err
			}
			return own.place(s, i, f)
		},
	}
}
