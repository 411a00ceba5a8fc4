package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/belfry/belfry/calendar"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

// setting changes watched documents, and audits that if they changed.
func (w Writer) setting(ctx context.Context, verb, subject string, values map[string]string) error {
	if err := w.ready(ctx); err != nil {
		return err
	}
	write := func(ctx context.Context, tx store.Tx) error {
		changed := false
		for _, name := range slices.Sorted(maps.Keys(values)) {
			err := changeDoc(ctx, tx, store.Watched, name, func(old string) (string, error) {
				changed = changed || old != values[name]
				return values[name], nil
			})
			if err != nil {
				return err
			}
		}
		if !changed {
			return nil
		}
		return w.e.note(ctx, tx, verb, subject)
	}
	if w.tx != nil {
		return write(ctx, w.tx)
	}
	if err := w.e.persist(ctx, write); err != nil {
		return err
	}
	return w.e.configured(ctx)
}

// SetTaskPaused pauses or resumes every job of a task, on all nodes.
func (w Writer) SetTaskPaused(ctx context.Context, name string, paused bool) error {
	if err := policy.CheckName("task", name, policy.MaxName); err != nil {
		return err
	}
	if paused {
		return w.setting(ctx, "pause", "task "+name, map[string]string{pauseDoc + name: "paused"})
	}
	return w.setting(ctx, "resume", "task "+name, map[string]string{pauseDoc + name: ""})
}

// SetNodes puts the nodes that answer to selector in a state: Active, Draining or Disabled.
func (w Writer) SetNodes(ctx context.Context, selector, state string) error {
	selector = policy.Selector(selector)
	if err := policy.CheckName("node", selector, policy.MaxID); err != nil {
		return err
	}
	v, err := w.e.look(ctx)
	if err != nil {
		return err
	}
	matches := slices.DeleteFunc(slices.Clone(v.nodes), func(n *Node) bool { return !n.answersTo(selector) })
	if _, held := v.holds[selector]; len(matches) == 0 && !held {
		return fmt.Errorf("node %q: %w", selector, policy.ErrNotFound)
	}
	verb, values := "disable", map[string]string{holdDoc + selector: policy.Encode(hold{})}
	switch state {
	case Draining:
		h := hold{Nodes: []int64{0}}
		for _, n := range matches {
			h.Nodes = append(h.Nodes, n.life())
		}
		verb, values[holdDoc+selector] = "drain", policy.Encode(h)
	case Active:
		verb = "enable"
		if values, err = v.release(selector, matches); err != nil {
			return err
		}
	}
	return w.setting(ctx, verb, "node "+selector, values)
}

// release returns the holds to delete so that nodes, which answer to selector,
// take work again. A node that is held by its address can be let go by its name,
// but not if that would let others go with it.
func (v *view) release(selector string, nodes []*Node) (map[string]string, error) {
	values := map[string]string{holdDoc + selector: ""}
	for other, h := range v.holds {
		if other == selector || !slices.ContainsFunc(nodes, func(n *Node) bool { return h.holds(other, n) }) {
			continue
		}
		for _, n := range v.nodes {
			if n.Died == 0 && h.holds(other, n) && !n.answersTo(selector) {
				return nil, policy.Invalid("node", "%s was taken out as %s, along with node %s; enable %[2]s instead", selector, other, n.Name)
			}
		}
		values[holdDoc+other] = ""
	}
	return values, nil
}

// PutCalendar stores a calendar, with effect on today too.
func (w Writer) PutCalendar(ctx context.Context, c calendar.Calendar) error {
	if err := policy.CheckName("name", c.Name, policy.MaxName); err != nil {
		return err
	}
	if _, err := c.Compile(); err != nil {
		return &policy.FieldError{Field: "calendar", Err: err}
	}
	if err := w.setting(ctx, "put", "calendar "+c.Name, map[string]string{calendarDoc + c.Name: policy.Encode(c)}); err != nil {
		return err
	}
	jobs, err := w.e.following(ctx, c.Name)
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
	jobs, err := w.e.following(ctx, name)
	if err != nil {
		return err
	}
	if len(jobs) > 0 {
		return policy.Invalid("calendar", "%d jobs, such as %q, follow %q; change them first", len(jobs), jobs[0].ID, name)
	}
	return w.setting(ctx, "delete", "calendar "+name, map[string]string{calendarDoc + name: ""})
}

func (e *Engine) following(ctx context.Context, calendar string) (jobs []*policy.Job, _ error) {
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
