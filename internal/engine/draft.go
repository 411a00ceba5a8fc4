package engine

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/policy"
)

// Draft checks a job and fills in its zone. Trusted arguments were made from the task's own type.
func (e *Engine) Draft(id string, def *policy.Def, trusted bool) (policy.Draft, error) {
	if err := policy.CheckName("id", id, policy.MaxID); err != nil {
		return policy.Draft{}, err
	}
	if def.Zone == "" {
		def.Zone = e.ZoneFor(def.Schedule)
	}
	d, err := e.plans.Draft(def)
	if err != nil || trusted && d.Plan.When.Kind != policy.Trigger {
		return d, err
	}
	e.mu.Lock()
	t, trigger, running := e.tasks[def.Task], e.triggers[d.Plan.When.Trigger], e.active
	e.mu.Unlock()
	switch {
	case t == nil: // another node may have it
	case d.Plan.When.Kind == policy.Trigger && trigger == nil && running:
		err = policy.Invalid("schedule", "there is no trigger %q; add it with HandleTrigger", d.Plan.When.Trigger)
	case !trusted:
		if err = protect(func() error { return t.Check(def.Args) }); err != nil {
			err = &policy.FieldError{Field: "args", Err: err}
		}
	}
	return d, err
}

// Preview lists the first n due times that d would have if it were put now.
func (e *Engine) Preview(ctx context.Context, d policy.Draft, n int) ([]time.Time, error) {
	v, err := e.look(ctx)
	if err == nil {
		err = d.CheckFires(e.Now())
	}
	if err == nil {
		err = e.Writer().checkCalendar(ctx, d.Plan.Calendar)
	}
	if err != nil {
		return nil, err
	}
	return d.Preview(v.days[d.Plan.Calendar], e.Now(), n), nil
}
