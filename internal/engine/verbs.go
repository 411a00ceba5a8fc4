package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// MaxJobs is how many jobs one call may put, or one source declare.
const MaxJobs = 100_000

// Writer has the write verbs. It commits each itself, unless it is in a caller's transaction.
type Writer struct {
	e   *Engine
	tx  store.Tx
	err error // why tx is unusable
}

// Writer returns the verbs.
func (e *Engine) Writer() Writer { return Writer{e: e} }

// In returns the verbs, bound to a caller's transaction.
func (e *Engine) In(tx any) Writer {
	w := Writer{e: e}
	w.tx, w.err = e.store.Join(tx)
	return w
}

// ready refuses misuse, and does what must come before any verb.
func (w Writer) ready(ctx context.Context) error {
	a, _ := ctx.Value(inTaskTx{}).(*Attempt)
	switch {
	case w.err != nil:
		return w.err
	case w.tx != nil:
		if a != nil {
			a.ranVerbs.Store(true)
		}
		// Callers' transactions may hold the whole pool; the last reading will do then.
		brief, cancel := w.e.patience(ctx, 100*time.Millisecond)
		defer cancel()
		_ = w.e.setClock(brief)
		return nil
	case a != nil && a.e == w.e && a.ctx.Err() == nil:
		return errOutsideTx
	}
	return w.e.ready(ctx)
}

// ready lets a call see what was declared before it, and the right time.
func (e *Engine) ready(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := e.setClock(ctx); err != nil || !e.sources.pending.Load() || ctx.Value(inTaskTx{}) != nil {
		return err
	}
	return e.syncSources(ctx)
}

func (w Writer) do(ctx context.Context, r *request) error {
	if err := w.ready(ctx); err != nil {
		return err
	}
	if r.actor = actorOf(ctx); w.tx == nil {
		return w.e.submit(ctx, r)
	}
	if err := w.e.apply(ctx, w.tx, &work{requests: []*request{r}}); err != nil {
		return err
	}
	return r.err
}

// one edits one job that exists.
func (w Writer) one(ctx context.Context, verb, id string, edit func(*policy.Step, *policy.Family) error) error {
	if !possibleID(id) {
		return policy.About(id, policy.ErrNotFound)
	}
	return w.do(ctx, &request{verb: verb, ids: []string{id}, edit: func(s *policy.Step, _ int, f *policy.Family) error { return edit(s, f) }})
}

func possibleID(id string) bool { return policy.CheckName("id", id, policy.MaxID) == nil }

// Put creates or replaces n jobs, which job returns one by one. With onlyNew it only creates.
func (w Writer) Put(ctx context.Context, n int, job func(i int) (string, policy.Draft, error), onlyNew bool) error {
	if n == 0 {
		return nil
	}
	if n > MaxJobs {
		return policy.Invalid("jobs", "a batch of %d is over the limit of %d; split it", n, MaxJobs)
	}
	r := &request{verb: "put", ids: make([]string, n), drafts: make([]policy.Draft, n), onlyNew: onlyNew, hidden: true}
	var seen map[string]bool
	if n > 1 {
		seen = make(map[string]bool, n)
	}
	now := w.e.Now()
	for i := range n {
		id, d, err := job(i)
		if err == nil && seen[id] {
			err = policy.Invalid("id", "appears twice in the batch")
		}
		if err == nil {
			err = errors.Join(d.CheckFires(now), w.checkCalendar(ctx, d.Plan.Calendar))
		}
		if err != nil {
			return policy.About(id, err)
		}
		if r.ids[i], r.drafts[i] = id, d; n > 1 {
			seen[id] = true
		}
	}
	if w.e.cfg.Trace != nil {
		r.state.Trace = w.e.cfg.Trace(ctx)
	}
	r.at = func(i int) int64 { return r.drafts[i].At }
	r.edit = func(s *policy.Step, i int, f *policy.Family) error {
		if onlyNew {
			return s.Add(f, r.drafts[i], r.state.Trace)
		}
		return s.Put(f, r.drafts[i], r.state.Trace)
	}
	return w.do(ctx, r)
}

func (w Writer) checkCalendar(ctx context.Context, name string) error {
	if name == "" || w.e.view.Load().days[name] != nil {
		return nil
	}
	// A caller's transaction may show an old snapshot, or what it will roll back.
	v, err := w.e.loadView(ctx, w.reader(), w.e.view.Load())
	if err == nil && v.days[name] == nil {
		err = policy.Invalid("calendar", "there is no calendar %q; load it first", name)
	}
	return err
}

func (w Writer) reader() store.Reader {
	if w.tx != nil {
		return w.tx
	}
	return w.e.store
}

var errChanged = errors.New("the job changed meanwhile")

// Update edits a job. Change runs outside any lock, and again if the job changed meanwhile.
func (w Writer) Update(ctx context.Context, id string, change func(policy.Def) (policy.Draft, error)) error {
	for {
		j, err := w.read(ctx, id)
		if err != nil {
			return err
		}
		was := j.Def()
		d, err := change(was)
		if err != nil {
			return policy.About(id, err)
		}
		r := &request{verb: "update", ids: []string{id}}
		if p, old := d.Plan, j.Plan; p.Schedule != old.Schedule || p.Start != old.Start || p.End != old.End || d.At != 0 && d.At != j.Due {
			r.at = func(int) int64 { return d.At }
			err = d.CheckFires(w.e.Now())
		}
		if err == nil && d.Plan.Calendar != was.Calendar {
			err = w.checkCalendar(ctx, d.Plan.Calendar)
		}
		if err != nil {
			return policy.About(id, err)
		}
		r.edit = func(s *policy.Step, _ int, f *policy.Family) error {
			if f.Plan.Spec != j.Plan.Spec || f.Args != j.Args || f.Plan.When.Kind == policy.Once && f.Due != j.Due {
				return errChanged
			}
			return s.Edit(f, d)
		}
		if err := w.do(ctx, r); !errors.Is(err, errChanged) {
			return err
		}
	}
}

// read returns a job for editing. A caller's transaction may read from an old
// snapshot, so there it takes the lock.
func (w Writer) read(ctx context.Context, id string) (*policy.Job, error) {
	if err := w.ready(ctx); err != nil {
		return nil, err
	}
	return w.e.find(id, func() ([]store.Row, error) {
		if w.tx != nil {
			return w.tx.Lock(ctx, []string{id})
		}
		return w.e.store.Rows(ctx, store.RowFilter{ID: id})
	})
}

// Cancel ends a job, and reports whether an attempt had started.
func (w Writer) Cancel(ctx context.Context, id string) (bool, error) {
	preempted := w.preempt(ctx, id, "cancelled")
	var begun bool
	err := w.one(ctx, "cancel", id, func(s *policy.Step, f *policy.Family) (err error) {
		begun, err = s.Cancel(f)
		return err
	})
	if preempted && (err == nil || errors.Is(err, policy.ErrNotFound)) {
		return true, nil
	}
	return err == nil && begun, err
}

// Stop interrupts a job's runs.
func (w Writer) Stop(ctx context.Context, id string) error {
	preempted := w.preempt(ctx, id, "stopped")
	err := w.one(ctx, "stop", id, func(s *policy.Step, f *policy.Family) error { s.Stop(f); return nil })
	if preempted && errors.Is(err, policy.ErrNotFound) {
		return nil
	}
	return err
}

func (w Writer) preempt(ctx context.Context, id, why string) bool {
	return w.tx == nil && w.err == nil && ctx.Err() == nil && ctx.Value(inTaskTx{}) == nil && w.e.preempt(id, why)
}

// SetPaused pauses or resumes a job.
func (w Writer) SetPaused(ctx context.Context, id string, paused bool) error {
	verb := "resume"
	if paused {
		verb = "pause"
	}
	return w.one(ctx, verb, id, func(s *policy.Step, f *policy.Family) error { return s.SetPaused(f, &w.e.plans, paused) })
}

// Reset drops an operator's edits to a declared job.
func (w Writer) Reset(ctx context.Context, id string) error {
	return w.one(ctx, "reset", id, func(s *policy.Step, f *policy.Family) error { return s.Revert(f, &w.e.plans) })
}

// RunNow asks for a run. A one-off that ended without success is made anew from history.
func (w Writer) RunNow(ctx context.Context, id string) error {
	missing := w.one(ctx, "run", id, (*policy.Step).RunNow)
	if !errors.Is(missing, policy.ErrNotFound) || !possibleID(id) {
		return missing
	}
	def, err := w.e.keepsake(ctx, id)
	if err != nil || def == nil {
		return errors.Join(missing, err)
	}
	def.Schedule, def.Paused, def.InitialDelay, def.End = "@now", false, 0, 0
	d, err := w.e.plans.Draft(def)
	if err != nil {
		return policy.About(id, err)
	}
	return w.do(ctx, &request{
		verb: "run", ids: []string{id}, drafts: []policy.Draft{d}, hidden: true,
		edit: func(s *policy.Step, _ int, f *policy.Family) error {
			if !f.Hidden() {
				return fmt.Errorf("it has just been put or run again: %w", policy.ErrStarted)
			}
			return s.Put(f, d, "")
		},
	})
}

// keepsake returns the definition that a one-off's last incarnation left in history, if any.
func (e *Engine) keepsake(ctx context.Context, id string) (*policy.Def, error) {
	runs, err := e.store.Runs(ctx, store.RunFilter{Job: id, Limit: policy.MaxShards})
	for i := 0; i < len(runs) && runs[i].Born == runs[0].Born; i++ {
		if runs[i].Class == store.Kept {
			return policy.DetailOf(&runs[i]).Job, nil
		}
	}
	return nil, err
}
