package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/access"
)

// verb is something that a button does to a named thing. One entry decides both
// who sees the button and who may press it.
type verb struct {
	role  access.Role
	Label string
	done  string
	// Warning, if there is one, must be confirmed first.
	Warning string
	do      func(s *belfry.Scheduler, ctx context.Context, name string) error
}

// verb returns the named verb. Cancel counts in interrupted the jobs that had started.
func (c *console) verb(name string, interrupted *int) (verb, bool) {
	type scheduler = *belfry.Scheduler
	const operator, admin = access.Operator, access.Admin
	cancel := func(s scheduler, ctx context.Context, id string) error {
		outcome, err := s.Cancel(ctx, id)
		if outcome == belfry.Interrupted {
			*interrupted++
		}
		return err
	}
	revoke := func(_ scheduler, ctx context.Context, name string) error { return c.Tokens.Revoke(ctx, name) }
	v, ok := map[string]verb{
		"run":         {operator, "Run now", "Asked for a run: %s", "", scheduler.RunNow},
		"retry":       {operator, "Run again", "Asked for a run: %s", "", scheduler.RunNow},
		"pause":       {operator, "Pause", "Paused: %s", "", scheduler.Pause},
		"resume":      {operator, "Resume", "Resumed: %s", "", scheduler.Resume},
		"stop":        {operator, "Stop", "Stopped: %s", "", scheduler.Stop},
		"reset":       {operator, "Reset to source", "Reset: %s", "The edits and any pause are dropped, leaving what the source says.", scheduler.Reset},
		"cancel":      {operator, "Cancel job", "Cancelled: %s", "A cancelled job is deleted, and any run under way is interrupted. This cannot be undone.", cancel},
		"pause-task":  {operator, "Pause", "Paused: %s", "", scheduler.PauseTask},
		"resume-task": {operator, "Resume", "Resumed: %s", "", scheduler.ResumeTask},
		"drain":       {admin, "Drain", "Draining: %s", "", scheduler.DrainNode},
		"disable":     {admin, "Disable", "Disabled: %s", "", scheduler.DisableNode},
		"enable":      {admin, "Enable", "Enabled: %s", "", scheduler.EnableNode},
		"delete":      {admin, "Delete calendar", "Deleted: %s", "The calendar is deleted, unless a job follows it.", scheduler.DeleteCalendar},
		"revoke":      {admin, "Revoke", "Revoked: %s", "The token stops working, and those who signed in with it are signed out.", revoke},
	}[name]
	return v, ok && (name != "revoke" || c.Tokens != nil)
}

type button struct{ Verb, Label, URL, Form string }

// Act returns the button for a verb, or nil if the person may not use it. Without
// an id, it acts on the rows that are ticked.
func (p *page) Act(name, id string) *button {
	v, ok := p.c.verb(name, nil)
	if !ok || p.Who.Role < v.role {
		return nil
	}
	back := p.Here()
	if name == "retry" { // the new run is on the job's page, not on the old run's
		back = link("job", "id", id)
	}
	b := &button{name, v.Label, link("act", "verb", name, "id", id, "back", back), "post"}
	if id == "" {
		b.Form = "bulk"
	}
	return b
}

func (c *console) act(p *page) error {
	var interrupted int
	v, ok := c.verb(p.Query("verb"), &interrupted)
	if !ok {
		return refusal{http.StatusBadRequest, p.T("There is no such action.")}
	}
	if err := p.require(v.role); err != nil {
		return err
	}
	ids, err := p.picked()
	switch {
	case err != nil:
		return err
	case len(ids) == 0:
		return p.tell(p.back(), note{Tone: "warn", Title: p.T("Select at least one job first.")})
	case v.Warning != "" && p.r.PostFormValue("confirmed") == "":
		return p.render(http.StatusOK, "confirm", map[string]any{"Verb": v, "IDs": ids, "Back": p.back()})
	}
	var failures []error
	for _, id := range ids {
		if err := v.do(c.s, p.ctx, id); err != nil {
			failures = append(failures, err)
		}
	}
	n := note{Tone: "good", Title: p.T(v.done, ids[0])}
	if len(ids) > 1 {
		n.Title = p.T(v.done, p.T("%d of %d jobs", len(ids)-len(failures), len(ids)))
	}
	if interrupted > 0 {
		n.Tone, n.Detail = "warn", p.T("%d had already started, and may have taken effect.", interrupted)+" "
	}
	if len(failures) > 0 {
		n.Tone, n.Detail = "bad", n.Detail+p.Reason(failures[0].Error())
	}
	if len(failures) == len(ids) {
		n.Title = p.T("That did not work")
	}
	return p.tell(p.back(), n)
}

// picked returns what a verb is for. Ids in a form are escaped once more, as browsers rewrite line breaks.
func (p *page) picked() ([]string, error) {
	ids := p.r.URL.Query()["id"]
	if len(ids)+len(p.r.PostForm["pick"]) > pageSize {
		return nil, refusal{http.StatusBadRequest, p.T("Select at most %d jobs.", pageSize)}
	}
	for _, escaped := range p.r.PostForm["pick"] {
		id, err := url.QueryUnescape(escaped)
		if err != nil {
			return nil, refusal{http.StatusBadRequest, p.T("The form could not be read: %s", err)}
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
