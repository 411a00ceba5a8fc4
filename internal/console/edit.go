package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/belfry/belfry"
)

func (c *console) edit(p *page) error {
	ed := &editor{ID: p.Query("id"), now: form{}, Errors: form{}}
	if id := cmp.Or(ed.ID, p.Query("from")); id != "" {
		j, err := c.s.Get(p.ctx, id)
		if err != nil {
			return err
		}
		if ed.now = formOf(j.Job); ed.ID == "" {
			ed.now["id"] = ""
		} else {
			ed.was, ed.Revision = formOf(j.Job), j.Revision()
		}
	}
	return c.showEditor(p, http.StatusOK, ed)
}

func (c *console) showEditor(p *page, status int, ed *editor) error {
	tasks, err := c.taskNames(p.ctx)
	if err != nil {
		return err
	}
	calendars, err := c.s.Calendars(p.ctx)
	if err != nil {
		return err
	}
	ed.NoNode = ed.now["task"] != "" && !slices.Contains(tasks, ed.now["task"])
	ed.Suggestions = map[string][]string{"task": tasks, "zone": {c.s.Zone()}}
	for _, cal := range calendars {
		ed.Suggestions["calendar"] = append(ed.Suggestions["calendar"], cal.Name)
	}
	if err := c.forecast(p, ed); err != nil {
		return err
	}
	return p.render(status, "edit", ed)
}

// preview answers with the whole editor, of which the script takes the forecast and the errors.
func (c *console) preview(p *page) error { return c.showEditor(p, http.StatusOK, p.postedEditor()) }

// forecast checks what has been typed so far, and fills in the schedule's words and next times.
func (c *console) forecast(p *page, ed *editor) error {
	old, exists, err := c.find(p.ctx, ed.ID)
	if err != nil {
		return err
	}
	j := old.Job
	ed.Source, ed.Overwrite = old.Source, old.Overwrite
	if _ = ed.apply(&j); j.Schedule == "" { // its errors are at their fields
		return nil
	}
	j.Zone = cmp.Or(j.Zone, c.e.ZoneFor(string(j.Schedule)))
	ed.Words, ed.Zone = p.words(j), j.Zone
	when := timing(j)
	if exists && !old.Paused && when.Revision() == timing(old.Job).Revision() {
		ed.Times, err = c.nextTimes(p.ctx, old) // it keeps its place
	} else {
		ed.Times, err = c.s.Preview(p.ctx, when, previewSize)
	}
	if err == nil && len(ed.Errors) == 0 {
		// Fields that are still empty are not yet mistakes.
		j.ID, j.Task, j.Start, j.End = cmp.Or(j.ID, when.ID), cmp.Or(j.Task, when.Task), time.Time{}, time.Time{}
		_, err = c.s.Preview(p.ctx, j, 0)
		if fe, ok := errors.AsType[*belfry.FieldError](err); ok && (ed.now[fe.Field] == "" || fe.Field == "schedule") {
			err = nil
		}
	}
	if _, invalid := errors.AsType[*belfry.FieldError](err); invalid {
		ed.blame(err)
		return nil
	}
	return err
}

// timing returns a job with only the fields of j that decide its times.
func timing(j belfry.Job) belfry.Job {
	return belfry.Job{ID: "-", Task: "-", Schedule: j.Schedule, Zone: j.Zone, Calendar: j.Calendar, Start: j.Start, End: j.End, InitialDelay: j.InitialDelay}
}

var errConflict = errors.New("the job has changed")

func (c *console) save(p *page) error {
	ed := p.postedEditor()
	finish := func(j *belfry.Job) error {
		if err := ed.apply(j); err != nil || c.Allow == nil {
			return err
		}
		return c.Allow(*j)
	}
	var err error
	if ed.ID == "" {
		err = c.create(p, ed, finish)
	} else {
		err = c.s.Update(p.ctx, ed.ID, func(j *belfry.Job) error {
			if j.Revision() != ed.Revision {
				ed.rebase(*j)
				return errConflict
			}
			return finish(j)
		})
	}
	switch {
	case err == nil:
		return p.tell(link("job", "id", ed.now["id"]), note{Tone: "good", Title: p.T("Saved: %s", ed.now["id"])})
	case ed.Conflict:
		return c.showEditor(p, http.StatusConflict, ed)
	}
	ed.blame(err)
	return c.showEditor(p, http.StatusUnprocessableEntity, ed)
}

// create makes a new job. It takes an id that has a history only when asked twice,
// so that a form sent again does not run a one-off again.
func (c *console) create(p *page, ed *editor, finish func(*belfry.Job) error) error {
	var j belfry.Job
	if err := finish(&j); err != nil {
		return err
	}
	if err := c.s.Add(p.ctx, j); !errors.Is(err, belfry.ErrExists) {
		return err
	}
	switch _, exists, err := c.find(p.ctx, j.ID); {
	case err != nil:
		return err
	case exists:
		return &belfry.FieldError{Field: "id", Err: errors.New(p.T("A job with this id exists. Choose another, or edit that one."))}
	case ed.Reuse:
		return c.s.Put(p.ctx, j)
	}
	ed.Reuse = true
	return &belfry.FieldError{Field: "id", Err: errors.New(p.T("A job with this id has already run. Save again to use the id anew."))}
}
