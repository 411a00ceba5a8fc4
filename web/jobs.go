package web

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/spell"
)

const (
	ifMatch     = "If-Match"
	ifNoneMatch = "If-None-Match"
)

type jobList struct {
	Jobs   []belfry.JobInfo `json:"jobs"`
	Cursor string           `json:"cursor"`
}

func (h *server) listJobs(c *call) (jobList, error) {
	q := c.query
	filter := belfry.JobFilter{Task: q.Get("task"), Source: q.Get("source"), Search: q.Get("search"), Only: q.Get("only")}
	jobs, cursor, err := h.jobs(c.ctx, filter).page(c, defaultPage)
	return jobList{jobs, cursor}, err
}

func (h *server) jobs(ctx context.Context, f belfry.JobFilter) listing[belfry.JobInfo] {
	return listing[belfry.JobInfo]{
		from: func(id string) iter.Seq2[belfry.JobInfo, error] {
			f.After = id
			return h.s.Jobs(ctx, f)
		},
		position: func(j belfry.JobInfo) string { return j.ID },
		size:     func(j belfry.JobInfo) int { return sizeOf(&j.Job) + sizeOf(j.Declared) },
	}
}

func sizeOf(j *belfry.Job) int {
	if j == nil {
		return 0
	}
	n := len(j.Args) + len(j.Description)
	for _, arg := range j.ShardArgs {
		n += len(arg)
	}
	return n
}

func (h *server) getJob(c *call) (belfry.JobInfo, error) {
	job, err := h.s.Get(c.ctx, c.path["id"])
	if err == nil {
		c.w.Header().Set("ETag", `"`+job.Revision()+`"`)
	}
	return job, err
}

// written returns a job after a change that has succeeded, and so cannot fail.
func (h *server) written(c *call, known belfry.Job) belfry.JobInfo {
	job, err := h.getJob(c)
	if errors.Is(err, belfry.ErrNotFound) {
		job.Job, job.State = known, "ended"
	} else if err != nil {
		job.Job, job.State = known, "unknown"
	}
	return job
}

var statusFields = spell.Fields(reflect.TypeFor[belfry.JobStatus]())

// decodeJob reads a job, and passes over the status that a GET has added to it.
func decodeJob(data []byte, job *belfry.Job) error {
	err := job.UnmarshalJSON(data)
	if fe, ok := errors.AsType[*belfry.FieldError](err); !ok || !slices.Contains(statusFields, fe.Field) {
		return err
	}
	info := belfry.JobInfo{Job: *job}
	statusErr := info.UnmarshalJSON(data)
	if statusErr != nil && problemOf(statusErr) == nil {
		return err // what has a status field's name is no status
	}
	*job = info.Job
	return statusErr
}

func (h *server) putJob(c *call) (none belfry.JobInfo, _ error) {
	body, err := c.object(maxBody)
	if err != nil {
		return none, err
	}
	id := c.path["id"]
	job := belfry.Job{ID: id}
	if err := decodeJob(body, &job); err != nil {
		return none, err
	}
	if job.ID = cmp.Or(job.ID, id); job.ID != id {
		return none, policy.About(id, policy.Invalid("id", "is %.60q in the body; leave it out, or make it the same as in the path", job.ID))
	}
	if c.r.Header.Get(ifMatch) == "" {
		err = h.put(c, job)
	} else if job, err = h.update(c, id, func(old *belfry.Job) error { *old = job; return nil }); errors.Is(err, belfry.ErrNotFound) {
		err = policy.About(id, errChanged)
	}
	if err != nil {
		return none, err
	}
	return h.written(c, job), nil
}

// put is Put, or Add if the request asks for that.
func (h *server) put(c *call, jobs ...belfry.Job) error {
	for i := range jobs {
		if err := h.allow(jobs[i]); err != nil {
			return err
		}
	}
	switch c.r.Header.Get(ifNoneMatch) {
	case "":
		return h.s.Put(c.ctx, jobs...)
	case "*":
		c.status = http.StatusCreated
		return h.s.Add(c.ctx, jobs...)
	}
	return policy.Invalid(ifNoneMatch, "can only be *, to create without replacing")
}

func (h *server) allow(job belfry.Job) error {
	if h.opts.Allow == nil {
		return nil
	}
	if err := h.opts.Allow(job); err != nil {
		return &problem{Status: http.StatusForbidden, Detail: policy.About(job.ID, err).Error(), Job: job.ID}
	}
	return nil
}

func (h *server) patchJob(c *call) (none belfry.JobInfo, _ error) {
	patch, err := c.object(maxBody)
	if err != nil {
		return none, err
	}
	job, err := h.update(c, c.path["id"], func(job *belfry.Job) error { return job.UnmarshalJSON(patch) })
	if err != nil {
		return none, err
	}
	return h.written(c, job), nil
}

// update is Update, guarded by If-Match and Options.Allow.
func (h *server) update(c *call, id string, edit func(*belfry.Job) error) (edited belfry.Job, _ error) {
	err := h.s.Update(c.ctx, id, func(job *belfry.Job) error {
		if !c.matches(*job) {
			return errChanged
		}
		if err := edit(job); err != nil {
			return err
		}
		edited = *job
		return h.allow(edited)
	})
	return edited, err
}

// matches judges If-Match. A weak tag counts, as proxies that compress make tags weak.
func (c *call) matches(job belfry.Job) bool {
	tags := strings.Join(c.r.Header.Values(ifMatch), ",")
	if tags == "" || tags == "*" {
		return true
	}
	revision := job.Revision()
	return slices.ContainsFunc(strings.Split(tags, ","), func(tag string) bool {
		return strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`) == revision
	})
}

type cancelled struct {
	Outcome belfry.Outcome `json:"outcome" enum:"removed,interrupted"`
}

func (h *server) cancelJob(c *call) (out cancelled, err error) {
	out.Outcome, err = h.s.Cancel(c.ctx, c.path["id"])
	return out, err
}

// jobVerb serves a verb that takes the id in the path.
func (h *server) jobVerb(verb func(context.Context, string) error) func(*call) (belfry.JobInfo, error) {
	return func(c *call) (belfry.JobInfo, error) {
		if err := verb(c.ctx, c.path["id"]); err != nil {
			return belfry.JobInfo{}, err
		}
		return h.written(c, belfry.Job{ID: c.path["id"]}), nil
	}
}
