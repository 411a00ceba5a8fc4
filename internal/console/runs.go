package console

import (
	"context"
	"iter"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/policy"
	"github.com/belfry/belfry/internal/store"
)

func (c *console) runs(p *page) error {
	filter := belfry.RunFilter{Job: p.Query("job"), Task: strings.TrimSpace(p.Query("task")), State: belfry.RunState(p.Query("state")), After: p.Query("after")}
	if filter.State == "trouble" {
		filter.State, filter.Trouble = "", true
	}
	if text := p.Query("until"); text != "" && filter.After == "" {
		until, err := policy.ParseTime(text)
		if err != nil {
			return &belfry.FieldError{Field: "until", Err: err}
		}
		if filter.After, err = c.cursorAt(p.ctx, policy.InZone(until, c.zone())); err != nil {
			return err
		}
	}
	runs, err := take(c.s.Runs(p.ctx, filter), pageSize)
	if err != nil {
		return err
	}
	tasks, err := c.taskNames(p.ctx)
	if err != nil {
		return err
	}
	return p.render(http.StatusOK, "runs", map[string]any{"Runs": runs, "Tasks": tasks, "Filtered": filter != belfry.RunFilter{}})
}

// cursorAt returns the cursor from which history has ended by t. Entries are
// numbered as they are recorded, so it bisects their numbers and scans nothing.
func (c *console) cursorAt(ctx context.Context, t time.Time) (string, error) {
	low, high := int64(1), int64(math.MaxInt64) // entries below low have ended by t, and none from high on
	for low < high {
		middle := high - (high-low)/2
		below, err := take(c.e.Runs(ctx, store.RunFilter{Before: middle, Limit: 2}, ""), 1)
		switch {
		case err != nil:
			return "", err
		case len(below.Items) > 0 && below.Items[0].Ended > policy.Nanos(t):
			high = max(low, below.Items[0].ID)
		default:
			low = middle
		}
	}
	return strconv.FormatInt(low, 10), nil
}

// runLink names a run by its key and attempt, which last from its start into history.
func runLink(r belfry.RunInfo) string {
	return link("run", "job", r.Job, "key", r.Key, "attempt", strconv.Itoa(r.Attempt))
}

func (c *console) run(p *page) error {
	var (
		asked    *belfry.RunInfo
		attempts []belfry.RunInfo // the newest
	)
	for r, err := range Attempts(p.ctx, c.s, p.Query("job"), p.Query("key")) {
		if err != nil {
			return err
		}
		if asked == nil && strconv.Itoa(r.Attempt) == p.Query("attempt") {
			asked = &r
		}
		if len(attempts) < pageSize {
			attempts = append(attempts, r)
		} else if asked != nil {
			break
		}
	}
	if asked == nil {
		return refusal{http.StatusNotFound, p.T("This run is not in the history, or is no longer kept.")}
	}
	last := attempts[0]
	return p.render(http.StatusOK, "run", map[string]any{
		"Run": *asked, "Attempts": attempts,
		"Rerun": last.State != belfry.RunRunning && last.State != belfry.RunSucceeded && last.Retry.IsZero(),
	})
}

// Attempts lists a job's entries that have the given key, newest first.
func Attempts(ctx context.Context, s *belfry.Scheduler, job, key string) iter.Seq2[belfry.RunInfo, error] {
	return func(yield func(belfry.RunInfo, error) bool) {
		due := policy.DueOf(key)
		if job == "" || due <= 0 { // the filter would select all
			return
		}
		for r, err := range s.Runs(ctx, belfry.RunFilter{Job: job, Due: time.Unix(0, due)}) {
			if (err != nil || r.Key == key) && !yield(r, err) {
				return
			}
		}
	}
}
