package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// MaxJobs is how many jobs one call may put, or one source declare.
const MaxJobs = 100_000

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
		r.ids[i], r.drafts[i] = id, d
		if n > 1 {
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

// Cancel ends a job, and reports whether an attempt had started.
func (w Writer) Cancel(ctx context.Context, id string) (bool, error) {
	preempted := w.preempt(ctx, id, "cancelled")
	var begun bool
	err := w.editOne(ctx, "cancel", id, func(s *policy.Step, f *policy.Family) (err error) {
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
	err := w.editOne(ctx, "stop", id, func(s *policy.Step, f *policy.Family) error { s.Stop(f); return nil })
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
	return w.editOne(ctx, verb, id, func(s *policy.Step, f *policy.Family) error { return s.SetPaused(f, &w.e.plans, paused) })
}

// Reset drops an operator's edits to a declared job.
func (w Writer) Reset(ctx context.Context, id string) error {
	return w.editOne(ctx, "reset", id, func(s *policy.Step, f *policy.Family) error { return s.Revert(f, &w.e.plans) })
}

// RunNow asks for a run. A one-off that ended without success is made anew from history.
func (w Writer) RunNow(ctx context.Context, id string) error {
	missing := w.editOne(ctx, "run", id, (*policy.Step).RunNow)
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
