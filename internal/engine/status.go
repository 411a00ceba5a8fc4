package engine

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// The states of a job.
const (
	Scheduled = "scheduled"
	Running   = "running"
	Retrying  = "retrying"
	Paused    = "paused"
	Idle      = "idle"
)

// Status is a job and how it stands.
type Status struct {
	*policy.Job
	State   string
	Problem string
	Next    time.Time
	view    *view
}

// Get returns one job.
func (e *Engine) Get(ctx context.Context, id string) (Status, error) {
	v, err := e.freshView(ctx)
	if err != nil {
		return Status{}, err
	}
	j, err := e.find(id, func() ([]store.Row, error) { return e.store.Rows(ctx, store.RowFilter{ID: id}) })
	if err != nil {
		return Status{}, err
	}
	return e.status(j, v), nil
}

// find returns the job that read fetches, unless users take it to be gone.
func (e *Engine) find(id string, read func() ([]store.Row, error)) (*policy.Job, error) {
	if possibleID(id) {
		rows, err := read()
		if err != nil {
			return nil, err
		}
		if j := new(policy.Job); len(rows) > 0 {
			e.plans.Decode(j, &rows[0])
			if !j.Hidden() {
				return j, nil
			}
		}
	}
	return nil, policy.About(id, policy.ErrNotFound)
}

func (e *Engine) status(j *policy.Job, v *view) Status {
	st := Status{Job: j, State: Scheduled, view: v, Problem: j.Problem(v.days[j.Plan.Calendar], e.Now())}
	if next := st.Upcoming(1); next != nil {
		st.Next = next[0]
	}
	switch cur := j.St.Current; {
	case j.Owner != 0 && !cur.Asking || j.St.Fan != nil:
		st.State = Running
	case j.Plan.Paused:
		st.State = Paused
	case j.Waiting():
		st.State, st.Next = Retrying, policy.Time(j.Wake, j.Plan.Loc)
	case st.Next.IsZero() && j.St.Ask == nil && j.St.Manual == 0:
		st.State = Idle
	}
	if st.Problem == "" && st.State != Paused && (st.State != Idle || j.Plan.When.Kind == policy.Manual) {
		st.Problem = v.obstacle(policy.ParseLane(j.Plan.Lane))
	}
	return st
}

// Upcoming lists up to n of the job's next due times.
func (st Status) Upcoming(n int) []time.Time {
	if st.Plan.Paused {
		return nil
	}
	return st.Plan.Upcoming(st.view.days[st.Plan.Calendar], st.NextDue(), n)
}
