package web

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/duration"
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
	schedule, err := policy.ParseSchedule(string(job.Schedule), time.UTC)
	return preview{describe(schedule, q.Get("lang")), append([]time.Time{}, times...)}, err
}

func describe(s policy.Schedule, lang string) string {
	say := func(english, chinese string, args ...any) string {
		if strings.HasPrefix(lang, "zh") {
			return fmt.Sprintf(chinese, args...)
		}
		return fmt.Sprintf(english, args...)
	}
	switch s.Kind {
	case policy.Cron:
		return s.Expr.Describe(lang)
	case policy.Every:
		return say("Every %s", "每隔 %s", duration.Format(s.Period))
	case policy.Delay:
		return say("%s after each run ends", "每次运行结束 %s 后", duration.Format(s.Period))
	case policy.Once:
		return say("Once", "仅一次")
	case policy.Trigger:
		return say("When the trigger %q says", "由触发器 %q 决定", s.Trigger)
	}
	return say("Only when asked", "仅手动运行")
}
