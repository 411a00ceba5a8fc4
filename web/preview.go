package web

import (
	"cmp"
	"errors"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/console"
	"github.com/belfry/belfry/internal/policy"
)

const (
	defaultPreview = 5
	maxPreview     = 1000
)

type preview struct {
	Description string      `json:"description" doc:"For people to read. It may change between releases."`
	Next        []time.Time `json:"next"`
}

func (h *server) preview(c *call) (none preview, _ error) {
	count, err := c.number("count", defaultPreview)
	if err != nil {
		return none, err
	}
	if count > maxPreview {
		return none, policy.Invalid("count", "%d is over the limit of %d", count, maxPreview)
	}
	q := c.query
	const standIn = "(preview)"
	job := belfry.Job{ID: standIn, Task: standIn, Schedule: belfry.Schedule(q.Get("schedule")), Zone: q.Get("zone"), Calendar: q.Get("calendar")}
	times, err := h.s.Preview(c.ctx, job, count)
	if fe, ok := errors.AsType[*belfry.FieldError](err); ok {
		return none, &belfry.FieldError{Field: fe.Field, Err: fe.Err}
	} else if err != nil {
		return none, err
	}
	job.Zone = cmp.Or(job.Zone, h.s.Zone())
	return preview{console.Describe(job, q.Get("lang")), append([]time.Time{}, times...)}, nil
}
