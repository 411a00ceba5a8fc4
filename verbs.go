package belfry

import (
	"context"
	"encoding/json"

	"github.com/belfry/belfry/internal/engine"
	"github.com/belfry/belfry/internal/policy"
)

// Verbs are the ways to change jobs. A Scheduler has them, and commits each
// durably before it returns; Scheduler.In binds them to a transaction instead.
//
// They work at any moment, mid-run too, and a run that finishes never undoes them.
type Verbs struct {
	e *engine.Engine
	w engine.Writer
}

// Put creates or replaces jobs, all or none.
//
// A recurring job whose schedule is unchanged keeps its next time. On a one-off
// that is running, Put leaves a successor, which waits for that run to return. An
// At time at which this id has already started is ErrDone, so a repeated request
// does not send twice. A declared job is ErrDeclared.
func (v Verbs) Put(ctx context.Context, jobs ...Job) error { return v.put(ctx, jobs, false) }

// Add creates jobs, all or none. It is ErrExists if one of the ids exists or has a
// run in the history.
func (v Verbs) Add(ctx context.Context, jobs ...Job) error { return v.put(ctx, jobs, true) }

func (v Verbs) put(ctx context.Context, jobs []Job, onlyNew bool) error {
	return v.w.Put(ctx, len(jobs), func(i int) (string, policy.Draft, error) {
		d, _, err := jobs[i].draft(v.e, "")
		return jobs[i].ID, d, err
	}, onlyNew)
}

// Update changes a job that exists, and a one-off only before its first attempt:
// otherwise it is ErrNotFound or ErrStarted. A new schedule goes on from now, and a
// run under way is left to finish.
//
// Edit is given the current job, and is called again if someone else changes
// that before the write. An error from it changes nothing.
func (v Verbs) Update(ctx context.Context, id string, edit func(*Job) error) error {
	return v.w.Update(ctx, id, func(def policy.Def) (policy.Draft, error) {
		job := jobOf(v.e, id, def)
		if err := edit(&job); err != nil {
			return policy.Draft{}, err
		}
		if job.ID != id {
			return policy.Draft{}, policy.Invalid("id", "cannot be changed; put a new job and cancel this one")
		}
		// A zone in a cron's own text comes and goes with it.
		if job.Zone == def.Zone && string(job.Schedule) != def.Schedule {
			if own := policy.OwnZone(string(job.Schedule)); own != "" || policy.OwnZone(def.Schedule) != "" {
				job.Zone = own
			}
		}
		if string(job.Args) != def.Args && respelt(job.Args) == respelt([]byte(def.Args)) {
			job.Args = []byte(def.Args)
		}
		job.homebound = def.Homebound
		d, _, err := job.draft(v.e, def.Source)
		return d, err
	})
}

// respelt returns args as a trip through encoding/json leaves them, which is no
// edit. What is not JSON stays as it is.
func respelt(args json.RawMessage) string {
	text, err := json.Marshal(args)
	if err != nil {
		return string(args)
	}
	return string(text)
}

// Outcome is what Cancel found.
type Outcome string

// The outcomes of Cancel.
const (
	// Removed means that no attempt had started, and none will.
	Removed Outcome = "removed"
	// Interrupted means that an attempt had started and may have taken effect. Its
	// context is cancelled, and no other follows.
	Interrupted Outcome = "interrupted"
)

// Cancel deletes a job, and says whether that was in time. A one-off that has
// ended is ErrNotFound, and a declared job is ErrDeclared.
func (v Verbs) Cancel(ctx context.Context, id string) (Outcome, error) {
	switch begun, err := v.w.Cancel(ctx, id); {
	case err != nil:
		return "", err
	case begun:
		return Interrupted, nil
	}
	return Removed, nil
}

// Pause holds back a job's future runs and retries. One under way is left to finish.
func (v Verbs) Pause(ctx context.Context, id string) error { return v.w.SetPaused(ctx, id, true) }

// Resume undoes Pause. The job goes on from now and catches nothing up, but an overdue one-off runs.
func (v Verbs) Resume(ctx context.Context, id string) error { return v.w.SetPaused(ctx, id, false) }

// RunNow asks for a run besides the schedule, even of a paused job. It starts once
// no other is under way. A waiting one-off is brought forward instead, and one
// that has failed runs again with the arguments that it had.
func (v Verbs) RunNow(ctx context.Context, id string) error { return v.w.RunNow(ctx, id) }

// Stop interrupts a job's runs, on whichever node, and drops their retries. The
// schedule goes on. A job that is not running is left as it is.
func (v Verbs) Stop(ctx context.Context, id string) error { return v.w.Stop(ctx, id) }

// Reset drops the edits and the pause of a declared job, leaving what its source says.
func (v Verbs) Reset(ctx context.Context, id string) error { return v.w.Reset(ctx, id) }

// PauseTask holds back every job of a task, on all nodes, present and future.
func (v Verbs) PauseTask(ctx context.Context, name string) error {
	return v.w.SetTaskPaused(ctx, name, true)
}

// ResumeTask undoes PauseTask. Jobs that came due meanwhile are late, and follow
// their Misfire and Expire.
func (v Verbs) ResumeTask(ctx context.Context, name string) error {
	return v.w.SetTaskPaused(ctx, name, false)
}
