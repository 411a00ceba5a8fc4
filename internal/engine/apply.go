package engine

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// request is one verb on some jobs. It takes effect on all of them or on none.
type request struct {
	verb  string
	actor Actor
	ids   []string
	// drafts, if set, has the definition of each job, which is made if it is absent.
	drafts []policy.Draft
	state  policy.State // of a job that is made
	// edit changes the i-th job, which exists.
	edit   func(s *policy.Step, i int, f *policy.Family) error
	hidden bool // edit sees hidden jobs too
	// History refuses a job that has ever run if onlyNew is set, and one that has
	// run at the time that at, if set, gives for it.
	onlyNew bool
	at      func(i int) int64

	err   error
	done  chan error
	taken atomic.Bool
}

// clockDoubt is how far apart two processes' idea of the store's time may be.
const clockDoubt = 5 * time.Second

// apply carries out requests on distinct jobs. Each gets its own err; an error
// returned is the store's, and means that the transaction must not commit.
func (e *Engine) apply(ctx context.Context, tx store.Tx, w *edits) error {
	e.begin(&w.Step)
	found, err := e.acquire(ctx, tx, w)
	if err != nil {
		return err
	}
	// History is read only now, when no run of these jobs can slip by.
	if err := e.checkPast(ctx, tx, w); err != nil {
		return err
	}
	for _, r := range w.requests {
		extent := w.Extent()
		for i := 0; i < len(r.ids) && r.err == nil; i++ {
			if err := e.applyOne(ctx, tx, &w.Step, r, i, found[r.ids[i]]); err != nil {
				return err
			}
		}
		if r.err == nil {
			continue
		}
		// A refused request leaves nothing: not its edits, nor the rows that acquire made for it.
		w.Truncate(extent)
		for i := 0; i < len(r.drafts); i++ {
			if id := r.ids[i]; found[id] == nil {
				w.Delete = append(w.Delete, store.Row{ID: id})
			}
		}
	}
	return tx.Apply(ctx, &w.Batch)
}

// acquire makes the jobs that are to be made, and locks and returns those that exist.
func (e *Engine) acquire(ctx context.Context, tx store.Tx, w *edits) (found map[string]*store.Row, err error) {
	var ids []string
	w.created = w.created[:0]
	for _, r := range w.requests {
		r.err = nil
		if r.drafts == nil {
			ids = append(ids, r.ids...)
		}
		w.created = slices.Grow(w.created, len(r.drafts))
		for i, d := range r.drafts {
			w.created = append(w.created, w.New(r.ids[i], d, r.state))
		}
	}
	var existing, locked []store.Row
	if len(w.created) > 0 {
		if !e.traits.OneWriter { // in one order, so that transactions do not deadlock
			slices.SortFunc(w.created, func(a, b store.Row) int { return strings.Compare(a.ID, b.ID) })
		}
		if existing, err = tx.Create(ctx, w.created); err != nil {
			return nil, err
		}
	}
	if len(ids) > 0 {
		if locked, err = tx.Lock(ctx, ids); err != nil {
			return nil, err
		}
	}
	if rows := append(locked, existing...); len(rows) > 0 {
		found = make(map[string]*store.Row, len(rows))
		for i := range rows {
			found[rows[i].ID] = &rows[i]
		}
	}
	return found, nil
}

// checkPast refuses the requests whose jobs history shows to have run already.
func (e *Engine) checkPast(ctx context.Context, tx store.Tx, w *edits) error {
	var (
		probes []store.Probe
		asking []*request
	)
	horizon := e.Now() + int64(clockDoubt)
	for _, r := range w.requests {
		for i := 0; (r.onlyNew || r.at != nil) && i < len(r.ids); i++ {
			probe := store.Probe{Job: r.ids[i]}
			if !r.onlyNew {
				if probe.Due = r.at(i); probe.Due == 0 || probe.Due > horizon {
					continue
				}
			}
			probes, asking = append(probes, probe), append(asking, r)
		}
	}
	if probes == nil {
		return nil
	}
	started, err := tx.Started(ctx, probes)
	for i, yes := range started {
		if r := asking[i]; yes && r.onlyNew {
			r.err = policy.About(probes[i].Job, policy.ErrExists)
		} else if yes {
			r.err = policy.About(probes[i].Job, policy.ErrDone)
		}
	}
	return err
}

// applyOne carries out r on its i-th job. Row is nil if that did not exist: acquire
// has then made it, if r has drafts.
func (e *Engine) applyOne(ctx context.Context, tx store.Tx, s *policy.Step, r *request, i int, row *store.Row) error {
	id := r.ids[i]
	if row == nil {
		if r.drafts == nil {
			r.err = policy.About(id, policy.ErrNotFound)
		} else if r.audits(r.drafts[i].Plan) {
			made := s.New(id, r.drafts[i], r.state)
			var j policy.Job
			e.plans.Decode(&j, &made)
			r.audit(s, id, nil, new(j.Def()))
		}
		return nil
	}
	f := new(policy.Family)
	e.plans.Decode(&f.Job, row)
	if f.Hidden() && !r.hidden {
		r.err = policy.About(id, policy.ErrNotFound)
		return nil
	}
	if f.St.Fan != nil {
		after, below := policy.Under(id)
		parts, err := tx.LockRange(ctx, after, below)
		if err != nil {
			return err
		}
		f = e.family(&f.Job, parts)
	}
	before, audited := r.snapshot(f), r.audits(f.Plan)
	if err := r.edit(s, i, f); err != nil {
		r.err = policy.About(id, err)
		return nil
	}
	if audited || r.audits(f.Plan) {
		r.audit(s, id, before, r.snapshot(f))
	}
	s.SaveAll(f)
	return nil
}

// edits is the requests of one transaction, and what they wrote.
type edits struct {
	policy.Step
	requests []*request
	created  []store.Row
}
