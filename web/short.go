package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/cron"
	"github.com/belfry/belfry/internal/policy"
)

// cronList is the answer of the short route: the job that it changed, or a page of all.
type cronList struct {
	Jobs   []cronEntry `json:"jobs"`
	Cursor string      `json:"cursor"`
}

type cronEntry struct {
	Name   string          `json:"name"`
	Cron   belfry.Schedule `json:"cron"`
	Active bool            `json:"active"`
	Next   time.Time       `json:"next,omitzero"`
}

func cronsOf(jobs ...belfry.JobInfo) cronList {
	list := cronList{Jobs: make([]cronEntry, len(jobs))}
	for i, j := range jobs {
		list.Jobs[i] = cronEntry{j.ID, j.Schedule, !j.Paused, j.Next}
	}
	return list
}

// short serves /schedule/{op}/{name}.
//
// Each change stops the run first: on SQLite, a transactional task holds up
// every other write until it has been interrupted.
func (h *server) short(c *call) (none cronList, _ error) {
	var change func(*call, belfry.JobInfo) error
	switch strings.ToLower(c.path["op"]) {
	case "update":
		change = h.reschedule
	case "cancel", "delete":
		change = h.suspend
	case "restart", "reload":
		change = h.restart
	default:
		jobs, cursor, err := h.jobs(c.ctx, belfry.JobFilter{Only: "recurring"}).page(c, maxPage)
		list := cronsOf(jobs...)
		list.Cursor = cursor
		return list, err
	}
	if err := c.need(Operator); err != nil {
		return none, err
	}
	job, err := h.findFolded(c.ctx, c.path["name"])
	if err != nil {
		return none, err
	}
	// Stopping a one-off ends it, and these operations promise to keep the job.
	if strings.HasPrefix(string(job.Schedule), "@at") && (job.State == "running" || job.State == "retrying") {
		return none, policy.About(job.ID, belfry.ErrStarted)
	}
	if err := change(c, job); err != nil {
		return none, err
	}
	c.path["id"] = job.ID
	return cronsOf(h.written(c, job.Job)), nil
}

func (h *server) reschedule(c *call, job belfry.JobInfo) error {
	text, err := c.formValue("cron")
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return policy.Invalid("cron", `is required, as a form or query field such as "0/5 * * * * ?"`)
	}
	edit := func(j *belfry.Job) error {
		j.Schedule, j.Paused = asSpring(text), false
		return h.allow(*j)
	}
	// Whatever would refuse the edit must do so before the run is disturbed.
	trial := job.Job
	if err := edit(&trial); err != nil {
		return err
	}
	if policy.OwnZone(string(job.Schedule)) != "" {
		trial.Zone = "" // as in Update, it goes with the old cron
	}
	_, err = h.s.Preview(c.ctx, trial, 1)
	if fe, ok := errors.AsType[*belfry.FieldError](err); ok && fe.Field == "schedule" {
		if bad, ok := errors.AsType[*cron.Error](err); ok {
			bad.Expr = strings.TrimPrefix(bad.Expr, spring) // as the caller wrote it
		}
		return &problem{Status: http.StatusBadRequest, Code: "invalid", Job: job.ID, Field: "cron", Detail: fmt.Sprintf("job %q: %v", job.ID, fe.Err)}
	} else if err != nil {
		return err
	}
	if err := h.s.Stop(c.ctx, job.ID); err != nil {
		return err
	}
	return h.s.Update(c.ctx, job.ID, edit)
}

func (h *server) suspend(c *call, job belfry.JobInfo) error {
	// The second Stop is for a run that began before the pause took hold.
	for _, verb := range []func(context.Context, string) error{h.s.Stop, h.s.Pause, h.s.Stop} {
		if err := verb(c.ctx, job.ID); err != nil {
			return err
		}
	}
	return nil
}

func (h *server) restart(c *call, job belfry.JobInfo) error {
	if err := h.s.Stop(c.ctx, job.ID); err != nil {
		return err
	}
	return h.s.Resume(c.ctx, job.ID)
}

// formValue returns a field of the body's form, or else of the query.
func (c *call) formValue(name string) (string, error) {
	r := c.r.Clone(c.ctx)
	r.Body = http.MaxBytesReader(c.w, r.Body, maxBody)
	if r.Header.Get("Content-Type") == "" {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	err := errors.Join(r.ParseForm(), r.ParseMultipartForm(maxBody))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return "", tooLarge("the body", maxBody)
	}
	return r.Form.Get(name), nil
}

const spring = "spring:"

var ownDialect = regexp.MustCompile(`(?i)^\s*@|(quartz|spring|unix)[:：]`)

// asSpring returns text as a schedule that means what it would to Spring. It adds
// the prefix only where the text would not be read so without it.
func asSpring(text string) belfry.Schedule {
	text = strings.TrimSpace(text)
	_, bare := cron.Parse(text)
	_, prefixed := cron.Parse(spring + text)
	if ownDialect.MatchString(text) || bare == nil && prefixed == nil {
		return belfry.Schedule(text)
	}
	return belfry.Schedule(spring + text)
}

// findFolded returns the job with the given id, or else the only one that has it in another case.
func (h *server) findFolded(ctx context.Context, name string) (belfry.JobInfo, error) {
	if err := policy.CheckName("name", name, policy.MaxID); err != nil {
		return belfry.JobInfo{}, err
	}
	job, missing := h.s.Get(ctx, name)
	if !errors.Is(missing, belfry.ErrNotFound) {
		return job, missing
	}
	// A search ignores only ASCII case, so it is given the longest part with no other.
	parts := strings.FieldsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r })
	search := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	last := strings.Map(func(r rune) rune { return max(unicode.ToLower(r), unicode.ToUpper(r)) }, name)
	for other, err := range h.s.Jobs(ctx, belfry.JobFilter{Search: search}) {
		if err != nil {
			return job, err
		}
		if other.ID > last {
			break
		}
		if strings.EqualFold(other.ID, name) {
			if missing == nil {
				return job, &problem{Status: http.StatusConflict, Field: "name", Detail: fmt.Sprintf("name: %q could be %q or %q; give the exact id", name, job.ID, other.ID)}
			}
			job, missing = other, nil
		}
	}
	return job, missing
}
