package console

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry/belfry"
)

func (c *console) runs(p *page) error {
	filter := belfry.RunFilter{Job: p.Query("job"), Task: strings.TrimSpace(p.Query("task")), State: belfry.RunState(p.Query("state")), After: p.Query("after")}
	if filter.State == "trouble" {
		filter.State, filter.Trouble = "", true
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

// runLink names a run by its key and attempt, which last from its start into
// history. For one that has ended, it also says where in history to look.
func runLink(r belfry.RunInfo) string {
	var before string
	if id, err := strconv.ParseInt(r.Cursor, 10, 64); err == nil {
		before = strconv.FormatInt(id+1, 10)
	}
	return link("run", "job", r.Job, "key", r.Key, "attempt", strconv.Itoa(r.Attempt), "before", before)
}

// attemptSearch is how many of a job's entries are searched for the attempts at one due time.
const attemptSearch = 1200

func (c *console) run(p *page) error {
	id, key := p.Query("job"), p.Query("key")
	asked := func(r belfry.RunInfo) bool { return strconv.Itoa(r.Attempt) == p.Query("attempt") }
	attempts, err := c.attempts(p.ctx, belfry.RunFilter{Job: id}, key)
	if before := p.Query("before"); err == nil && before != "" && !slices.ContainsFunc(attempts, asked) {
		var older []belfry.RunInfo
		older, err = c.attempts(p.ctx, belfry.RunFilter{Job: id, After: before}, key)
		attempts = append(attempts, older...)
	}
	if err != nil {
		return err
	}
	i := slices.IndexFunc(attempts, asked)
	if i < 0 {
		return refusal{http.StatusNotFound, p.T("This run is not in the history, or is no longer kept.")}
	}
	last := attempts[0]
	return p.render(http.StatusOK, "run", map[string]any{
		"Run": attempts[i], "Attempts": attempts,
		"Rerun": last.State != belfry.RunRunning && last.State != belfry.RunSucceeded && last.Retry.IsZero(),
	})
}

// attempts returns the entries with a key, newest first.
func (c *console) attempts(ctx context.Context, f belfry.RunFilter, key string) (found []belfry.RunInfo, _ error) {
	left := attemptSearch
	for r, err := range c.s.Runs(ctx, f) {
		if left--; err != nil || left < 0 {
			return found, err
		}
		if r.Key == key {
			if found = append(found, r); r.Attempt == 1 {
				break
			}
		}
	}
	return found, nil
}
