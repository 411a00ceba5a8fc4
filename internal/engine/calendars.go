package engine

import (
	"context"
	"fmt"

	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// PutCalendar stores a calendar, with effect on today too.
func (w Writer) PutCalendar(ctx context.Context, c calendar.Calendar) error {
	if err := policy.CheckName("name", c.Name, policy.MaxName); err != nil {
		return err
	}
	if _, err := c.Compile(); err != nil {
		return &policy.FieldError{Field: "calendar", Err: err}
	}
	if err := w.writeSettings(ctx, "put", "calendar "+c.Name, map[string]string{calendarDoc + c.Name: policy.Encode(c)}); err != nil {
		return err
	}
	jobs, err := w.e.jobsOnCalendar(ctx, c.Name)
	for _, j := range jobs {
		if j.St.DayOff && err == nil {
			err = w.do(ctx, &request{ids: []string{j.ID}, hidden: true, edit: func(s *policy.Step, _ int, f *policy.Family) error {
				s.Reconsider(&f.Job)
				return nil
			}})
		}
	}
	return err
}

// DeleteCalendar deletes a calendar that no job follows.
func (w Writer) DeleteCalendar(ctx context.Context, name string) error {
	v, err := w.e.look(ctx)
	if err != nil {
		return err
	}
	if v.days[name] == nil {
		return fmt.Errorf("calendar %q: %w", name, policy.ErrNotFound)
	}
	jobs, err := w.e.jobsOnCalendar(ctx, name)
	if err != nil {
		return err
	}
	if len(jobs) > 0 {
		return policy.Invalid("calendar", "job %q follows %q; change that first, and any other that does", jobs[0].ID, name)
	}
	return w.writeSettings(ctx, "delete", "calendar "+name, map[string]string{calendarDoc + name: ""})
}

func (e *Engine) jobsOnCalendar(ctx context.Context, calendar string) (jobs []*policy.Job, _ error) {
	for j, err := range e.rows(ctx, e.store, store.RowFilter{AnyMark: policy.MarkCalendar, NoMark: policy.MarkHidden}) {
		if err != nil {
			return nil, err
		}
		if j.Plan.Calendar == calendar {
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

// Calendars returns the stored calendars by name.
func (e *Engine) Calendars(ctx context.Context) (map[string]calendar.Calendar, error) {
	v, err := e.look(ctx)
	if err != nil {
		return nil, err
	}
	return v.calendars, nil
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
