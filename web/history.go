package web

import (
	"cmp"
	"fmt"
	"iter"
	"strconv"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/console"
	"github.com/belfry/belfry/internal/policy"
)

type runList struct {
	Runs   []belfry.RunInfo `json:"runs"`
	Cursor string           `json:"cursor"`
}

func (h *server) listRuns(c *call) (runList, error) {
	q := c.query
	trouble, err := strconv.ParseBool(cmp.Or(q.Get("trouble"), "false"))
	if err != nil {
		return runList{}, policy.Invalid("trouble", "must be true or false")
	}
	runs, cursor, err := listing[belfry.RunInfo]{
		from: func(after string) iter.Seq2[belfry.RunInfo, error] {
			return h.s.Runs(c.ctx, belfry.RunFilter{
				Job: q.Get("job"), Task: q.Get("task"), State: belfry.RunState(q.Get("state")), Trouble: trouble, After: after,
			})
		},
		position: func(r belfry.RunInfo) string { return r.Cursor },
		size:     func(r belfry.RunInfo) int { return len(r.Log) + len(r.Args) + len(r.Error) },
	}.page(c, defaultPage)
	return runList{runs, cursor}, err
}

func (h *server) getRun(c *call) (none belfry.RunInfo, _ error) {
	attempt, err := c.number("attempt", 0)
	if err != nil {
		return none, err
	}
	id, key := c.path["id"], c.path["key"]
	for run, err := range console.Attempts(c.ctx, h.s, id, key) {
		if err != nil || attempt == 0 || run.Attempt == attempt {
			return run, err
		}
	}
	return none, fmt.Errorf("run %.100q of job %.255q: %w", key, id, belfry.ErrNotFound)
}

type changeList struct {
	Changes []belfry.Change `json:"changes"`
	Cursor  string          `json:"cursor"`
}

func (h *server) listChanges(c *call) (changeList, error) {
	job := c.query.Get("job")
	if err := policy.CheckText("job", job, policy.MaxID); err != nil {
		return changeList{}, err
	}
	changes, cursor, err := listing[belfry.Change]{
		from: func(id string) iter.Seq2[belfry.Change, error] {
			before, err := strconv.ParseInt(cmp.Or(id, "0"), 10, 64)
			if err != nil {
				return func(yield func(belfry.Change, error) bool) { yield(belfry.Change{}, errCursor) }
			}
			return h.s.Changes(c.ctx, belfry.ChangeFilter{Job: job, Before: before})
		},
		position: func(ch belfry.Change) string { return strconv.FormatInt(ch.ID, 10) },
		size:     func(ch belfry.Change) int { return sizeOf(ch.Before) + sizeOf(ch.After) },
	}.page(c, defaultPage)
	return changeList{changes, cursor}, err
}
